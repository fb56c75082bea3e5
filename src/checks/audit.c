#include "checks/audit.h"

#include "base/memory.h"
#include "checks/verdict.h"

struct audit_run {
	struct audit audit;
	struct audit_result *result;
	struct audit_log *logs; /* one for each thread */
	unsigned threads;
	check_set function_checks; /* those that look at each function */
};

static bool holds_code(const struct image *image, const struct machine *machine)
{
	struct code code;

	code_init(&code, image, machine, NULL, NULL);

	bool found = code.areas.count > 0;

	code_deinit(&code);
	return found;
}

static bool holds_lto_sections(const struct image *image)
{
	vector_for_each (section, &image->sections)
		if (string_starts_with(section->name, ".gnu.lto_"))
			return true;
	return false;
}

bool audit_accepts(const struct image *image, struct error *error)
{
	const struct machine *machine = machine_find(image->header.e_machine);

	if (image->header.e_type == ET_CORE)
		return error_set(error, "a core dump, not a program or library");
	if (!machine)
		return error_set(
			error,
			"code for another machine (%s, number %u): only AArch64 and x86-64 code can be read",
			image_machine_name(image), image->header.e_machine);
	if (image->pointer_size != sizeof(uint64_t))
		return error_set(error, "a 32-bit %s file (ILP32): only 64-bit code can be read",
				 machine->name);
	if (image->debug_only)
		return error_set(error,
				 "debug information only: the code is in the file that this was split from");
	if (holds_code(image, machine))
		return true;
	if (holds_lto_sections(image))
		return error_set(error, "GCC LTO bytecode with no machine code: audit the linked file");
	return error_set(error, "an ELF file with no machine code");
}

bool audit_accepts_file(const struct image *image, const struct audit_options *options, struct error *error)
{
	check_set named = options->selected | options->required;
	/* A gate that asks only about code passes over other files, and fails if there is nothing else. */
	bool asks_about_headers = !named || named & checks_with_scope(SCOPE_FILE) || options->page_size;
	bool is_loadable = (image->header.e_type == ET_EXEC || image->header.e_type == ET_DYN) &&
			   image->regions.count && !image->debug_only &&
			   !image_abi(image)->loading.has_own_loader;

	return (asks_about_headers && is_loadable) || audit_accepts(image, error);
}

static bool fits_file(const struct audit *audit, const struct check *check)
{
	if (!audit->machine)
		return check->scope == SCOPE_FILE;
	return !check->protection || audit->machine->marks[check->protection].property;
}

static void select_checks(struct audit *audit, struct audit_result *result)
{
	const struct audit_options *options = audit->options;

	for (size_t i = 0; i < check_count; i++) {
		if (options->selected && !((options->selected | options->required) >> i & 1))
			continue;
		result->statuses[i] = CHECK_NOT_APPLICABLE;
		audit->running |= (check_set)fits_file(audit, checks[i]) << i;
	}
}

static void drop_checks_without_mark(struct audit *audit)
{
	check_set named = audit->options->selected | audit->options->required;

	for (size_t i = 0; i < check_count; i++)
		if (!(named >> i & 1) && checks[i]->needs_mark &&
		    !audit->object.is_marked[checks[i]->protection])
			audit->running &= ~(1U << i);
}

static check_set find_function_checks(const struct audit *audit)
{
	check_set found = audit->running & checks_with_scope(SCOPE_FUNCTION);
	check_set may_join = found ? audit->running : audit->options->required;

	for (size_t i = 0; audit->machine && i < check_count; i++)
		if (may_join >> i & 1 && checks[i]->needs_code && checks[i]->needs_code(audit))
			found |= 1U << i;
	return found;
}

static void skip_function(struct function_audit *audit, struct skip skip)
{
	vector_for_each (run, &audit->function->runs) {
		skip.hole.start = run->start;
		skip.hole.end = run->end;
		vector_push(&audit->log->skips, skip);
	}
}

static struct outcome run_check(struct function_audit *audit)
{
	const struct check *check = checks[audit->check];
	const struct function *function = audit->function;
	size_t first_skip = audit->log->skips.count;
	struct outcome outcome = JUDGED;

	if (audit->audit->options->no_shortcuts || !check->passes_at_a_glance ||
	    !check->passes_at_a_glance(audit)) {
		audit->graph = function_graph(function);
		outcome = check->check_function(audit);
	}
	if (outcome.kind == OUTCOME_SKIPPED)
		skip_function(audit, (struct skip){{.reason = outcome.reason},
						   function->address,
						   1U << audit->check,
						   false});
	if (outcome.kind != OUTCOME_JUDGED)
		return outcome;
	/* No check can judge a path that discovery may have missed. */
	if (function->incomplete || function->holes.count)
		return SKIPPED(function->incomplete ? function->incomplete : function->holes.items[0].reason);
	return audit->log->skips.count > first_skip ? SKIPPED(audit->log->skips.items[first_skip].hole.reason)
						    : JUDGED;
}

static void record_coverage(struct function_audit *audit, check_set applied)
{
	const struct function *function = audit->function;

	audit->log->applied |= applied;
	vector_for_each (run, &function->runs)
		address_set_add_range(&audit->audit->read, *run);
	vector_for_each (hole, &function->holes)
		vector_push(&audit->log->skips, (struct skip){*hole, function->address, applied, true});
	if (function->incomplete)
		skip_function(
			audit,
			(struct skip){{.reason = function->incomplete}, function->address, applied, true});
}

static bool observes_functions(const struct audit_options *options)
{
	return options->observer && options->observer->on_function;
}

static void check_function(void *context, unsigned worker, const struct function *function)
{
	struct audit_run *run = context;
	const struct audit_observer *observer = run->audit.options->observer;
	struct outcome outcomes[MOST_CHECKS];
	check_set applied = 0;
	struct function_audit audit = {
		.audit = &run->audit,
		.machine = run->audit.machine,
		.object = &run->audit.object,
		.function = function,
		.scratch = function->arena,
		.log = &run->logs[worker],
	};

	for (check_set left = run->function_checks; left; left &= left - 1) {
		audit.check = (unsigned)__builtin_ctz(left);
		outcomes[audit.check] = run_check(&audit);
		applied |= (check_set)(outcomes[audit.check].kind != OUTCOME_NOT_APPLICABLE) << audit.check;
	}
	if (applied)
		record_coverage(&audit, applied);
	if (observes_functions(run->audit.options))
		observer->on_function(observer->context, &audit, outcomes);
}

static void merge_log(struct audit_log *into, struct audit_log *from)
{
	vector_for_each (finding, &from->findings)
		vector_push(&into->findings, *finding);
	vector_deinit(&from->findings);
	vector_for_each (skip, &from->skips)
		vector_push(&into->skips, *skip);
	vector_for_each (memo, &from->memos)
		vector_push(&into->memos, *memo);
	for (size_t i = 0; i < check_count; i++)
		into->observed[i] |= from->observed[i];
	into->applied |= from->applied;
	into->canaries.present += from->canaries.present;
	into->canaries.lacking += from->canaries.lacking;
	arena_adopt(&into->arena, &from->arena);
}

static void check_functions(struct audit_run *run)
{
	struct audit *audit = &run->audit;
	bool needs_references = observes_functions(audit->options);

	run->function_checks = find_function_checks(audit);
	/* Symbols and unwind tables cost far more than all the checks of headers. */
	if (!audit->machine || (!run->function_checks && !observes_functions(audit->options)))
		return;
	object_load(&audit->object, audit->image, audit->machine);
	drop_checks_without_mark(audit);
	run->function_checks &= audit->running;
	if (!run->function_checks)
		return;
	for (size_t i = 0; i < check_count; i++)
		needs_references |= run->function_checks >> i & 1 && checks[i]->uses_references;
	program_init(&audit->program, &audit->object, !audit->options->no_shortcuts);
	address_set_init(&audit->read, &audit->object.code);
	explore(&audit->exploration, &audit->program, run->threads, needs_references, check_function, run);
	for (unsigned i = 0; i < run->threads && !audit->exploration.abandoned; i++)
		merge_log(&audit->log, &run->logs[i]);
	vector_sort(&audit->log.memos, memo_compare);

	/* Code that was not explored may hold anything. */
	check_set in_doubt = run->function_checks & checks_with_scope(SCOPE_FUNCTION);

	vector_for_each (hole, &audit->exploration.holes)
		vector_push(&audit->log.skips, (struct skip){*hole, NO_FUNCTION, in_doubt, true});
	if (audit->exploration.holes.count)
		audit->log.applied |= in_doubt;
}

static void check_file(struct audit *audit)
{
	const struct check *check = checks[audit->check];

	if (!check->check_file || (check->scope == SCOPE_FUNCTION && audit->exploration.abandoned))
		return;

	struct outcome outcome = check->check_file(audit);

	if (outcome.kind == OUTCOME_SKIPPED)
		vector_push(
			&audit->log.skips,
			(struct skip){{.reason = outcome.reason}, NO_FUNCTION, 1U << audit->check, false});
	if (check->scope == SCOPE_FILE && outcome.kind != OUTCOME_NOT_APPLICABLE)
		audit->log.applied |= 1U << audit->check;
}

static void run_audit(struct audit_run *run)
{
	struct audit *audit = &run->audit;

	linkage_read(&audit->linkage, audit->image);
	select_checks(audit, run->result);
	check_functions(run);
	for (audit->check = 0; audit->check < check_count; audit->check++)
		if (audit->running >> audit->check & 1)
			check_file(audit);
	verdict_reach(audit, run->result);
	coverage_count(audit, run->result);
	if (audit->options->observer)
		audit->options->observer->on_end(audit->options->observer->context, audit);
	arena_adopt(&run->result->arena, &audit->log.arena);
}

static void log_deinit(struct audit_log *log)
{
	vector_deinit(&log->findings);
	vector_deinit(&log->skips);
	vector_deinit(&log->memos);
	arena_deinit(&log->arena);
}

void audit_image(const struct image *image, const struct audit_options *options, struct audit_result *result)
{
	struct error unread;
	const struct machine *machine =
		audit_accepts(image, &unread) ? machine_find(image->header.e_machine) : NULL;
	struct audit_run run = {
		.audit = {.options = options, .machine = machine, .image = image},
		.result = result,
		.threads = MAX(options->threads, 1),
	};

	*result = (struct audit_result){.machine = machine};
	if (machine)
		run.audit.guard_size =
			options->guard_size ? options->guard_size : machine->default_guard_size;
	run.logs = memory_zeroed(run.threads, sizeof *run.logs);

	run_audit(&run);
	for (unsigned i = 0; i < run.threads; i++)
		log_deinit(&run.logs[i]);
	memory_free(run.logs);
	log_deinit(&run.audit.log);
	exploration_deinit(&run.audit.exploration);
	address_set_deinit(&run.audit.read);
	program_deinit(&run.audit.program);
	object_deinit(&run.audit.object);
	linkage_deinit(&run.audit.linkage);
}

void audit_result_deinit(struct audit_result *result)
{
	vector_deinit(&result->findings);
	vector_deinit(&result->unchecked);
	arena_deinit(&result->arena);
}
