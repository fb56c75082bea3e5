#include "report/audit/run.h"

#include "report/audit/identity.h"

static void add_once(struct run *run, string_list *list, const char *text)
{
	uint64_t *times =
		map_insert(&run->seen, identity_combine(identity_of_text(text), list == &run->inputs));

	if ((*times)++ == 0)
		vector_push(list, arena_string(&run->arena, text));
}

void run_add_input(struct run *run, const char *input)
{
	add_once(run, &run->inputs, input);
}

void run_add_option(struct run *run, const char *option)
{
	add_once(run, &run->options, option);
}

static int compare_strings(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void run_finish(struct run *run)
{
	vector_sort(&run->options, compare_strings);
}

void run_deinit(struct run *run)
{
	vector_deinit(&run->inputs);
	vector_deinit(&run->options);
	map_deinit(&run->seen);
	arena_deinit(&run->arena);
}
