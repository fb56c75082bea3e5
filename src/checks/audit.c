#include "checks/audit.h"

#include "base/memory.h"
#include "checks/verdict.h"

struct audit_run {
	struct audit audit;
	struct audit_result *result;
	struct audit_log *logs; /* one for each thread */
	unsigned threads;
};

static bool holds_code(const struct image *image, const struct machine *machine)
{
	struct code code;

	code_init(&code, image, machine, NULL);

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
			"code for another machine (%s, number %u): only AArch64 and x86-64 can be audited",
			image_machine_name(image), image->header.e_machine);
	if (image->pointer_size != sizeof(uint64_t))
		return error_set(error, "a 32-bit %s file (ILP32): only 64-bit files can be audited",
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

static void select_checks(struct audit *audit, struct audit_result *result)
{
	const struct audit_options *options = audit->options;

	for (size_t i = 0; i < check_count; i++) {
		const struct check *check = checks[i];
		bool is_named = (options->selected | options->required) >> i & 1;
		bool fits_machine =
			check->elf_machine == EM_NONE || check->elf_machine == audit->machine->elf_machine;

		if (options->selected && !is_named)
			result->statuses[i] = CHECK_NOT_RUN;
		else if (!fits_machine || (!is_named && check->wanted && !check->wanted(audit)))
			result->statuses[i] = CHECK_NOT_APPLICABLE;
		else
			audit->running |= 1U << i;
	}
}

static const char *check_function(void *context, unsigned worker, const struct function *function,
				  struct arena *scratch)
{
	struct audit_run *run = context;
	const char *incomplete = NULL;
	struct function_audit audit = {
		.audit = &run->audit,
		.machine = run->audit.machine,
		.program = &run->audit.program,
		.function = function,
		.scratch = scratch,
		.log = &run->logs[worker],
	};

	for (check_set left = run->audit.running; left; left &= left - 1) {
		audit.check = (unsigned)__builtin_ctz(left);

		const struct check *check = checks[audit.check];

		if (check->passes_at_a_glance && check->passes_at_a_glance(&audit))
			continue;
		audit.graph = function_graph(function);
		check->check_function(&audit);
		if (audit.incomplete) {
			audit.log->incomplete_checks |= 1U << audit.check;
			incomplete = incomplete ? incomplete : audit.incomplete;
			audit.incomplete = NULL;
		}
	}
	return incomplete;
}

static void merge_log(struct audit_log *into, struct audit_log *from)
{
	vector_for_each (finding, &from->findings)
		vector_push(&into->findings, *finding);
	vector_deinit(&from->findings);
	for (size_t i = 0; i < check_count; i++)
		into->observed[i] |= from->observed[i];
	into->incomplete_checks |= from->incomplete_checks;
	arena_adopt(&into->arena, &from->arena);
}

static bool needs_references(const struct audit *audit)
{
	for (size_t i = 0; i < check_count; i++)
		if (audit->running >> i & 1 && checks[i]->uses_references)
			return true;
	return false;
}

static void run_audit(void *context)
{
	struct audit_run *run = context;
	struct audit *audit = &run->audit;

	program_init(&audit->program, audit->image, audit->machine);
	select_checks(audit, run->result);
	explore(&audit->exploration, &audit->program, run->threads, needs_references(audit), check_function,
		run);
	if (!audit->exploration.abandoned) {
		for (unsigned i = 0; i < run->threads; i++)
			merge_log(&audit->log, &run->logs[i]);
		for (size_t i = 0; i < check_count; i++)
			if (audit->running >> i & 1 && checks[i]->check_file)
				checks[i]->check_file(audit);
	}
	verdict_reach(audit, run->result);
	arena_adopt(&run->result->arena, &audit->log.arena);
}

static void log_deinit(struct audit_log *log)
{
	vector_deinit(&log->findings);
	arena_deinit(&log->arena);
}

void audit_image(const struct image *image, const struct audit_options *options, struct audit_result *result)
{
	const struct machine *machine = machine_find(image->header.e_machine);
	struct audit_run run = {
		.audit = {.options = options, .machine = machine, .image = image},
		.result = result,
		.threads = MAX(options->threads, 1),
	};

	*result = (struct audit_result){.machine = machine};
	run.audit.guard_size = options->guard_size ? options->guard_size : machine->default_guard_size;
	run.logs = memory_zeroed(run.threads, sizeof *run.logs);

	run_audit(&run);
	for (unsigned i = 0; i < run.threads; i++)
		log_deinit(&run.logs[i]);
	memory_free(run.logs);
	log_deinit(&run.audit.log);
	exploration_deinit(&run.audit.exploration);
	program_deinit(&run.audit.program);
}

void audit_result_deinit(struct audit_result *result)
{
	vector_deinit(&result->findings);
	vector_deinit(&result->unchecked);
	arena_deinit(&result->arena);
}
