#include "checks/process/ranking.h"

static struct ranked_library *library_of(struct ranking *ranking, const struct system_file *file)
{
	uint64_t *position = map_insert(&ranking->positions, file->number);

	if (!*position) {
		vector_push(&ranking->libraries, (struct ranked_library){.file = file});
		*position = ranking->libraries.count;
	}
	return &ranking->libraries.items[*position - 1];
}

static void blame(struct ranking *ranking, const struct system_file *file,
		  const struct process_protection *protection)
{
	struct ranked_library *library = library_of(ranking, file);

	library->by_check[protection->check]++;
	library->programs += library->last_spoilt != ranking->programs;
	library->last_spoilt = ranking->programs;
	if (protection->spoilers.count == 1) {
		library->alone += library->last_alone != ranking->programs;
		library->last_alone = ranking->programs;
	}
}

void ranking_add(struct ranking *ranking, const struct process *process,
		 const struct process_verdict *verdict)
{
	ranking->programs++;
	vector_for_each (protection, &verdict->protections)
		vector_for_each (spoiler, &protection->spoilers)
			if (ranking->counted >> protection->check & 1 && *spoiler != 0)
				blame(ranking, process->modules.items[*spoiler].file, protection);
}

static int compare_libraries(const void *left_item, const void *right_item)
{
	const struct ranked_library *left = left_item;
	const struct ranked_library *right = right_item;

	if (left->programs != right->programs)
		return compare_u64(right->programs, left->programs);
	return left->alone != right->alone ? compare_u64(right->alone, left->alone)
					   : strcmp(left->file->path, right->file->path);
}

void ranking_sort(struct ranking *ranking)
{
	vector_sort(&ranking->libraries, compare_libraries);
}

void ranking_deinit(struct ranking *ranking)
{
	vector_deinit(&ranking->libraries);
	map_deinit(&ranking->positions);
}
