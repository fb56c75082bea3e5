#include "report/process/process.h"
#include "cli/audit/check_options.h"
#include "cli/audit/commands.h"
#include "cli/output.h"

static const struct option_spec option_root = {
	.name = "root", .argument = "DIR", .help = "take DIR as /, and never look outside it"};
static const struct option_spec option_library_path = {
	.name = "library-path", .argument = "PATHS", .help = "search as if LD_LIBRARY_PATH had this value"};
static const struct option_spec option_more_checks = {
	.name = "checks", .argument = "LIST", .help = "also audit the code of each module with these checks"};
static const struct option_spec option_every_spoiler = {
	.name = "all", .help = "list every module that spoils a protection in text"};

struct process_run {
	struct system system;
	struct process_judge judge;
	struct ranking ranking;
	struct process_report report;
	const struct process_writer *writer;
	enum exit_code code;
	struct arena arena;
};

static void process_run_deinit(struct process_run *run)
{
	ranking_deinit(&run->ranking);
	process_judge_deinit(&run->judge);
	system_close(&run->system);
	arena_deinit(&run->arena);
}

static void fail(struct process_run *run, const char *path, const char *message)
{
	run->code = cli_fail("%s: %s", path, message);
	if (run->writer->failure)
		run->writer->failure(&run->report, path, message);
}

static const char *describe_unmet(struct process *process, const struct process_verdict *verdict,
				  check_set required)
{
	bool applies = !required || required & checks_with_scope(SCOPE_FILE);
	const char *names = "";

	vector_for_each (protection, &verdict->protections) {
		if (!(required >> protection->check & 1))
			continue;
		applies = true;
		if (protection->state != STATE_ON)
			names = arena_format(&process->arena, "%s%s%s", names, names[0] ? ", " : "",
					     checks[protection->check]->name);
	}
	if (!applies)
		return arena_format(&process->arena, "none of the required protections applies to %s",
				    image_machine_name(process_image(process)));
	return names[0] ? arena_format(&process->arena, "required, but not on: %s", names) : NULL;
}

static void show_program(struct process_run *run, const char *path)
{
	CLEANUP(process_deinit) struct process process = {0};
	CLEANUP(process_verdict_deinit) struct process_verdict verdict = {0};
	struct judged_program program = {.path = path, .process = &process, .verdict = &verdict};
	struct error error;

	if (!process_load(&process, &run->system, path, &error)) {
		fail(run, path, error.message);
		return;
	}
	process_judge(&run->judge, &process, &verdict);
	program.unmet = describe_unmet(&process, &verdict, run->judge.options.required);
	if (program.unmet || process.missing.count)
		run->code = exit_worst(run->code, EXIT_FINDINGS);
	ranking_add(&run->ranking, &process, &verdict);
	run->writer->program(&run->report, &program);
}

/* A damaged ELF file counts, so that it gets its error. */
static bool may_be_program(const struct system_file *file)
{
	if (!file || !image_is_elf(file->mapping.bytes))
		return false;
	return file->linkage.is_program || !file->image.pointer_size || file->linkage.is_damaged;
}

/* A shell cannot expand a pattern inside another root. A program with several names is shown once. */
static void show_folder(struct process_run *run, const char *folder)
{
	CLEANUP(map_deinit) struct map shown = {0};
	path_list paths = {0};

	root_list(&run->system.root, folder, "*", &run->arena, &paths);
	vector_for_each (path, &paths) {
		const struct system_file *file = system_file_at(&run->system, *path);

		if (may_be_program(file) && (*map_insert(&shown, file->number))++ == 0)
			show_program(run, *path);
	}
	vector_deinit(&paths);
	if (!shown.count)
		fail(run, folder, "the directory holds no program");
}

static bool read_options(const struct invocation *invocation, struct process_run *run)
{
	struct audit_options *options = &run->judge.options;
	const char *root = invocation_value(invocation, &option_root);
	struct error error;

	if (!check_options_read(invocation, options) ||
	    !check_options_read_list(invocation, &option_more_checks, &options->selected))
		return false;
	options->threads = invocation->jobs;
	run->ranking.counted =
		options->required ? options->required : process_wide_checks() | options->selected;
	if (!system_open(&run->system, root, &error)) {
		cli_fail("%s: %s", root ? root : "/", error.message);
		return false;
	}
	run->system.library_path = invocation_value(invocation, &option_library_path);
	return true;
}

static enum exit_code run_process(const struct invocation *invocation)
{
	CLEANUP(process_run_deinit)
	struct process_run run = {.writer = invocation->format == FORMAT_JSON ? &process_json_writer
									      : &process_text_writer};
	struct output output;

	if (!read_options(invocation, &run) || !output_open_report(&output, invocation))
		return EXIT_TROUBLE;
	run.report = (struct process_report){
		.stream = output.stream,
		.palette = palette_get(invocation->colored),
		.show_all = invocation_has(invocation, &option_every_spoiler),
		.judge = &run.judge,
	};
	if (run.writer->begin)
		run.writer->begin(&run.report);
	for (size_t i = 0; i < invocation->operand_count; i++) {
		if (root_has_folder(&run.system.root, invocation->operands[i]))
			show_folder(&run, invocation->operands[i]);
		else
			show_program(&run, invocation->operands[i]);
	}
	ranking_sort(&run.ranking);
	run.writer->end(&run.report, &run.ranking);
	return output_commit(&output, run.code);
}

const struct command command_process = {
	.name = "process",
	.operands = "PROGRAM...",
	.summary = "find a program's libraries as the loader would, and judge the whole process",
	.details = "A PROGRAM is a path inside the root, or a directory of programs. Nothing is run.\n"
		   "Exits with 1 when a library is missing or a required protection is not on.",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_root, &option_require, &option_more_checks,
						       &option_library_path, &option_every_spoiler,
						       &option_output, NULL},
	.run = run_process,
};
