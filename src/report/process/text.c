/* A tree of modules with a column for each protection, then the verdicts and the way to each spoiler. */
#include "base/text.h"
#include "report/check_table.h"
#include "report/diagnostic.h"
#include "report/process/process.h"

enum {
	MOST_CHAINS = 5,
	MOST_RANKED = 20,
	MOST_LEVELS = 32, /* of indentation, and of a chain */
};

static void write_row(const struct process_report *report, const struct module *module, check_set columns,
		      unsigned depth)
{
	const struct file_protections *file = process_judge_file(report->judge, module);
	struct check_cell cells[MOST_CHECKS];

	for (size_t i = 0; i < check_count; i++)
		cells[i] = (struct check_cell){file->statuses[i], file->faults[i]};
	check_table_write_cells(report->stream, report->palette, columns, cells);
	fprintf(report->stream, "%*s", 2 * (int)MIN(depth, MOST_LEVELS), "");
	text_write(report->stream, module->file->path);
	fputs(module->is_interpreter ? " (interpreter)\n" : "\n", report->stream);
}

struct branch {
	size_t module;
	unsigned depth;
};

static void write_tree(const struct process_report *report, const struct judged_program *program)
{
	const struct process *process = program->process;
	VECTOR(struct branch) pending = {0};
	check_set columns = 0;

	vector_for_each (protection, &program->verdict->protections)
		columns |= 1U << protection->check;
	check_table_write_header(report->stream, report->palette, columns, "module");
	vector_push(&pending, (struct branch){0});
	while (pending.count) {
		struct branch branch = vector_pop(&pending);

		write_row(report, &process->modules.items[branch.module], columns, branch.depth);
		for (size_t i = process->modules.count - 1; i > branch.module; i--)
			if (process->modules.items[i].needed_by == branch.module)
				vector_push(&pending, (struct branch){i, branch.depth + 1});
	}
	vector_deinit(&pending);
}

/* "app -> libmid.so -> /opt/libleaf.so" */
static void write_chain(FILE *stream, const struct process *process, size_t last)
{
	const struct module *modules = process->modules.items;
	size_t chain[MOST_LEVELS];
	size_t count = 0;
	size_t next = modules[last].needed_by;

	for (; next != NO_MODULE && count < MOST_LEVELS; next = modules[next].needed_by)
		chain[count++] = next;
	fputs(next == NO_MODULE ? "  " : "  ... -> ", stream);
	while (count) {
		text_write(stream, basename(modules[chain[--count]].file->path));
		fputs(" -> ", stream);
	}
	text_write(stream, modules[last].file->path);
	fputc('\n', stream);
}

static void write_protection(const struct process_report *report, const struct process *process,
			     const struct process_protection *protection)
{
	const struct palette *palette = report->palette;
	const char *const colors[] = {palette->good, palette->warning, palette->error};
	size_t spoilers = protection->spoilers.count;
	size_t shown = report->show_all ? spoilers : MIN(spoilers, MOST_CHAINS);
	FILE *stream = report->stream;

	fprintf(stream, "%s: %s%s%s", checks[protection->check]->name, colors[protection->state],
		protection_state_names[protection->state], palette->reset);
	if (protection->awaits_missing)
		fputs(", because a library is missing", stream);
	if (spoilers)
		fprintf(stream, ", because of %zu module%s", spoilers, plural(spoilers));
	if (protection->unjudged.count)
		fprintf(stream, "; %zu module%s could not be checked in full", protection->unjudged.count,
			plural(protection->unjudged.count));
	fputc('\n', stream);
	for (size_t i = 0; i < shown; i++)
		write_chain(stream, process, protection->spoilers.items[i]);
	if (shown < spoilers)
		fprintf(stream, "  and %zu more; --all lists them\n", spoilers - shown);
}

static void write_message(const struct process_report *report, const struct judged_program *program,
			  enum severity severity, const char *message)
{
	diagnostic_begin(report->stream, report->palette, program->path, NULL);
	diagnostic_write_severity(report->stream, report->palette, severity);
	text_write(report->stream, message);
	fputc('\n', report->stream);
}

static void write_missing(const struct process_report *report, const struct judged_program *program,
			  const struct missing_module *missing)
{
	const struct system_file *unusable = missing->unusable;
	const char *needer = program->process->modules.items[missing->needed_by].file->path;
	AUTO_FREE char *reason =
		unusable ? memory_format("cannot be loaded from %s: %s", unusable->path,
					 unusable->failure ? unusable->failure : "it is a program")
			 : memory_string("was not found");
	AUTO_FREE char *message = memory_format("%s, which %s needs, %s", missing->name, needer, reason);

	write_message(report, program, SEVERITY_ERROR, message);
}

static void write_program(struct process_report *report, const struct judged_program *program)
{
	/* The columns say enough about the others, whose gaps stay within a file. */
	check_set explained = report->show_all ? ~(check_set)0
					       : process_wide_checks() | report->judge->options.required |
							 report->judge->options.selected;

	if (report->programs_written++)
		fputc('\n', report->stream);
	write_tree(report, program);
	vector_for_each (protection, &program->verdict->protections)
		if (explained >> protection->check & 1)
			write_protection(report, program->process, protection);
	vector_for_each (assumption, &program->process->assumptions)
		write_message(report, program, SEVERITY_NOTE, *assumption);
	vector_for_each (missing, &program->process->missing)
		write_missing(report, program, missing);
	if (program->unmet)
		write_message(report, program, SEVERITY_ERROR, program->unmet);
}

static void write_ranked(FILE *stream, const struct ranked_library *library)
{
	const char *separator = " (";

	fprintf(stream, "%8zu %5zu  ", library->programs, library->alone);
	text_write(stream, library->file->path);
	for (size_t i = 0; i < check_count; i++) {
		if (!library->by_check[i])
			continue;
		fprintf(stream, "%s%s", separator, checks[i]->name);
		separator = ", ";
	}
	fputs(")\n", stream);
}

static void end(struct process_report *report, const struct ranking *ranking)
{
	size_t count = ranking->libraries.count;
	size_t shown = report->show_all ? count : MIN(count, MOST_RANKED);
	FILE *stream = report->stream;

	if (ranking->programs < 2 || !count)
		return;
	fprintf(stream, "\nLibraries that spoil a protection, in %zu programs:\n", ranking->programs);
	fprintf(stream, "%sprograms alone  library%s\n", report->palette->bold, report->palette->reset);
	for (size_t i = 0; i < shown; i++)
		write_ranked(stream, &ranking->libraries.items[i]);
	if (shown < count)
		fprintf(stream, "and %zu more; --all lists them\n", count - shown);
}

const struct process_writer process_text_writer = {.program = write_program, .end = end};
