#include "checks/process/protections.h"

#include "elf/note.h"

const char *const protection_state_names[] = {"on", "partial", "off"};

/* How far one module's lack of a protection reaches. */
enum reach {
	REACH_OWN_CODE,
	REACH_MARKED_FILE,    /* the same, but the file's mark decides */
	REACH_MARKED_PROCESS, /* one unmarked file turns it off, unless that is the interpreter */
	REACH_STACK,
};

static enum reach reach_of(unsigned check)
{
	static const struct {
		const char *name;
		enum reach reach;
	} reaches[] = {
		{"bti", REACH_MARKED_FILE},      {"gcs", REACH_MARKED_PROCESS}, {"ibt", REACH_MARKED_PROCESS},
		{"shstk", REACH_MARKED_PROCESS}, {"nx", REACH_STACK},
	};

	for (size_t i = 0; i < ARRAY_LENGTH(reaches); i++)
		if (strcmp(reaches[i].name, checks[check]->name) == 0)
			return reaches[i].reach;
	return REACH_OWN_CODE;
}

static bool is_judged_by_mark(unsigned check)
{
	return reach_of(check) == REACH_MARKED_FILE || reach_of(check) == REACH_MARKED_PROCESS;
}

check_set process_wide_checks(void)
{
	check_set set = 0;

	for (unsigned i = 0; i < check_count; i++)
		set |= (check_set)(reach_of(i) != REACH_OWN_CODE) << i;
	return set;
}

static enum check_status judge_mark(const struct image *image, enum protection protection)
{
	const struct machine *machine = machine_find(image->header.e_machine);

	if (!machine || !machine->marks[protection].property)
		return CHECK_NOT_APPLICABLE;

	const struct protection_mark *mark = &machine->marks[protection];
	bool is_seen = !mark->needs_header || image_find_segment(image, PT_GNU_PROPERTY);

	return is_seen && note_property_bits(image, mark->property) & mark->bits ? CHECK_CLEAN : CHECK_ABSENT;
}

static void keep_faults(struct file_protections *file, const struct audit_result *result)
{
	vector_for_each (finding, &result->findings)
		for (size_t i = 0; i < check_count; i++)
			if (!file->faults[i] && !finding->rule->is_absence &&
			    check_has_rule(checks[i], finding->rule))
				file->faults[i] = finding->rule;
}

static void judge_file(const struct process_judge *judge, const struct image *image,
		       struct file_protections *file)
{
	CLEANUP(audit_result_deinit) struct audit_result result = {0};
	struct audit_options options = judge->options;
	check_set by_mark = 0;

	for (unsigned i = 0; i < check_count; i++)
		by_mark |= (check_set)is_judged_by_mark(i) << i;
	options.selected = (options.selected | checks_with_scope(SCOPE_FILE)) & ~by_mark;
	options.required &= ~by_mark;
	audit_image(image, &options, &result);
	keep_faults(file, &result);
	for (unsigned i = 0; i < check_count; i++)
		file->statuses[i] =
			by_mark >> i & 1 ? judge_mark(image, checks[i]->protection) : result.statuses[i];
	file->is_known = true;
}

static void judge_new_files(struct process_judge *judge, const struct process *process)
{
	vector_for_each (module, &process->modules) {
		while (judge->files.count <= module->file->number)
			vector_push(&judge->files, (struct file_protections){0});

		struct file_protections *file = &judge->files.items[module->file->number];

		if (!file->is_known)
			judge_file(judge, &module->file->image, file);
	}
}

/* Only glibc heeds a library's request, and nothing heeds the interpreter's. */
static bool makes_stack_executable(const struct process *process, const struct module *module)
{
	bool is_program = module == process->modules.items;

	if (!is_program && (module->is_interpreter || process->c_library != C_LIBRARY_GLIBC))
		return false;

	enum stack_request request =
		linkage_stack_request(&module->file->image, is_program, process->c_library);

	return request == REQUEST_EXECUTABLE_BY_HEADER || request == REQUEST_EXECUTABLE_BY_DEFAULT;
}

/* The module's status as a part of this process. */
static enum check_status status_in(const struct process_judge *judge, const struct process *process,
				   const struct module *module, unsigned check)
{
	const struct file_protections *file = process_judge_file(judge, module);

	if (reach_of(check) == REACH_MARKED_PROCESS && module->is_interpreter)
		return CHECK_NOT_APPLICABLE;
	if (reach_of(check) == REACH_STACK && makes_stack_executable(process, module))
		return CHECK_ABSENT;
	if (reach_of(check) == REACH_STACK && file->statuses[check] == CHECK_ABSENT)
		return file->faults[check] ? CHECK_FINDINGS : CHECK_CLEAN;
	return file->statuses[check];
}

static void judge_protection(const struct process_judge *judge, const struct process *process, unsigned check,
			     struct process_verdict *verdict)
{
	struct process_protection protection = {.check = check};
	enum reach reach = reach_of(check);
	size_t judged = 0;
	size_t absent = 0;

	for (size_t i = 0; i < process->modules.count; i++) {
		enum check_status status = status_in(judge, process, &process->modules.items[i], check);

		judged += status != CHECK_NOT_RUN && status != CHECK_NOT_APPLICABLE;
		absent += status == CHECK_ABSENT;
		if (status == CHECK_ABSENT || status == CHECK_FINDINGS)
			vector_push(&protection.spoilers, i);
		if (status == CHECK_INCOMPLETE)
			vector_push(&protection.unjudged, i);
	}
	if (!judged)
		return;
	protection.awaits_missing = process->missing.count && !protection.spoilers.count;
	if (absent == judged || (reach == REACH_STACK && absent) ||
	    (reach == REACH_MARKED_PROCESS && (absent || protection.awaits_missing)))
		protection.state = STATE_OFF;
	else if (protection.spoilers.count || protection.awaits_missing)
		protection.state = STATE_PARTIAL;
	vector_push(&verdict->protections, protection);
}

void process_judge(struct process_judge *judge, const struct process *process,
		   struct process_verdict *verdict)
{
	*verdict = (struct process_verdict){0};
	judge_new_files(judge, process);
	for (unsigned check = 0; check < check_count; check++)
		judge_protection(judge, process, check, verdict);
}

void process_verdict_deinit(struct process_verdict *verdict)
{
	vector_for_each (protection, &verdict->protections) {
		vector_deinit(&protection->spoilers);
		vector_deinit(&protection->unjudged);
	}
	vector_deinit(&verdict->protections);
}

void process_judge_deinit(struct process_judge *judge)
{
	vector_deinit(&judge->files);
}
