#include "base/memory.h"
#include "base/sorted.h"
#include "cli/addresses.h"
#include "cli/command.h"
#include "cli/elf_file.h"
#include "cli/output.h"
#include "elf/object.h"
#include "report/pattern.h"
#include "report/unwind/reports.h"

#include <inttypes.h>

enum {
	MOST_DAMAGE_SHOWN = 20
};

static const struct option_spec option_function = {
	.name = "function",
	.argument = "NAME",
	.help = "only this function: a name, mangled or not, with * and ? as wildcards, or a 0x address",
};

static const struct option_spec option_only = {
	.name = "only",
	.argument = "LIST",
	.help = "list and fail on only these changes: signing-lost, signing-gained, table-lost, table-gained",
};

struct input {
	struct elf_file elf;
	struct unwind_file file;
};

/* One run of a command: the report, and where it goes. */
struct report {
	struct output output;
	struct unwind_writer writer;
};

/* A table with such a relocation would describe the wrong code. */
static bool knows_relocations(const struct elf_file *elf, enum cfi_format format)
{
	uint32_t unknown = object_unknown_relocation(&elf->image, cfi_format_name(format));

	if (unknown)
		cli_fail("%s: %s has a relocation that elfvet does not know (type %" PRIu32
			 " of machine %u); read the linked file",
			 elf->path, cfi_format_name(format), unknown, elf->image.header.e_machine);
	return !unknown;
}

static bool input_open(struct input *input, const char *path)
{
	if (!elf_file_open(&input->elf, path) || !knows_relocations(&input->elf, CFI_EH_FRAME) ||
	    !knows_relocations(&input->elf, CFI_DEBUG_FRAME))
		return false;
	unwind_file_load(&input->file, path, &input->elf.image);
	return true;
}

static void input_close(struct input *input)
{
	unwind_file_deinit(&input->file);
	elf_file_close(&input->elf);
}

static bool has_tables(const struct input *input)
{
	return input->file.table.fdes.count || input->file.table.damage.count;
}

static enum exit_code fail_without_tables(const struct input *input)
{
	return cli_fail("%s: %s", input->elf.path,
			input->elf.image.debug_only
				? "debug information only, with no unwind tables"
				: "no unwind tables: neither .eh_frame nor .debug_frame describes any code");
}

static enum exit_code report_damage(struct unwind_file *file)
{
	size_t count;

	unwind_file_sort_damage(file);
	count = file->table.damage.count;
	for (size_t i = 0; i < MIN(count, MOST_DAMAGE_SHOWN); i++) {
		const struct cfi_damage *damage = &file->table.damage.items[i];

		cli_fail("%s: damaged record at %s+0x%" PRIx64 ": %s", file->path, damage->section,
			 damage->offset, damage->cause);
	}
	if (count > MOST_DAMAGE_SHOWN)
		cli_fail("%s: %zu more; --format json lists all", file->path, count - MOST_DAMAGE_SHOWN);
	return count ? EXIT_TROUBLE : EXIT_CLEAN;
}

static bool report_open(struct report *report, const struct invocation *invocation, const struct input *input)
{
	if (!output_open_report(&report->output, invocation))
		return false;
	unwind_writer_init(&report->writer, report->output.stream, invocation->format == FORMAT_JSON,
			   invocation->colored, &input->file);
	return true;
}

static enum exit_code report_close(struct report *report, bool is_clean, struct input *input)
{
	unwind_writer_finish(&report->writer);

	enum exit_code code = output_commit(&report->output, is_clean ? EXIT_CLEAN : EXIT_FINDINGS);

	return exit_worst(code, report_damage(&input->file));
}

/* Flags the FDEs that describe any of `size` bytes at `address`. Gives whether there is one. */
static bool select_range(bool *selected, const struct cfi_table *table, uint64_t address, uint64_t size)
{
	const struct cfi_fde *covering = cfi_table_find(table, address);
	size_t next = sorted_count_below(SORTED(&table->fdes), address);
	bool found = covering != NULL;

	if (covering)
		selected[covering - table->fdes.items] = true;
	for (; next < table->fdes.count && table->fdes.items[next].start - address < size; next++)
		found = selected[next] = true;
	return found;
}

static enum exit_code select_function(bool *selected, const struct unwind_file *file, const char *name)
{
	struct error error;
	uint64_t address;
	bool exists = strstr(name, "0x") && address_parse(file->image, name, &address, &error);
	bool described = exists && select_range(selected, &file->table, address, 0);

	vector_for_each (symbol, &file->symbols.by_address) {
		if (pattern_matches_symbol(name, symbol->name)) {
			exists = true;
			described |= select_range(selected, &file->table, symbol->address, symbol->size);
		}
	}
	if (!exists)
		return cli_fail("%s: no function is named '%s'", file->path, name);
	if (!described)
		cli_warn("%s: no unwind table describes '%s'", file->path, name);
	return described ? EXIT_CLEAN : EXIT_FINDINGS;
}

static enum exit_code run_dump(const struct invocation *invocation)
{
	CLEANUP(input_close) struct input input = {0};
	AUTO_FREE bool *selected = NULL;
	enum exit_code code = EXIT_CLEAN;
	struct report report;

	if (!input_open(&input, invocation->operands[0]))
		return EXIT_TROUBLE;
	if (!has_tables(&input))
		return fail_without_tables(&input);
	vector_for_each (option, &invocation->options) {
		if (option->spec != &option_function)
			continue;
		if (!selected)
			selected = memory_zeroed(input.file.table.fdes.count + 1, sizeof *selected);
		code = exit_worst(code, select_function(selected, &input.file, option->value));
	}
	if (code == EXIT_TROUBLE || !report_open(&report, invocation, &input))
		return EXIT_TROUBLE;
	unwind_report_dump(&report.writer, &input.file, selected);
	return report_close(&report, code == EXIT_CLEAN, &input);
}

static enum exit_code run_lookup(const struct invocation *invocation)
{
	CLEANUP(input_close) struct input input = {0};
	enum exit_code code = EXIT_TROUBLE;
	struct addresses addresses;
	struct report report;

	if (!input_open(&input, invocation->operands[0]))
		return EXIT_TROUBLE;
	if (!has_tables(&input))
		return fail_without_tables(&input);
	if (addresses_read(&addresses, invocation, &input.elf.image) &&
	    report_open(&report, invocation, &input)) {
		bool all_found = unwind_report_lookup(&report.writer, &input.file, addresses.list.items,
						      addresses.list.count);

		code = report_close(&report, all_found, &input);
	}
	vector_deinit(&addresses.list);
	return code;
}

/* Adds a bit to `only` for each word of the list. */
static bool read_changes(const struct invocation *invocation, const char *list, unsigned *only)
{
	AUTO_FREE char *copy = memory_string(list);
	char *rest = copy;
	bool has_word = false;

	for (const char *word; (word = strsep(&rest, ", "));) {
		enum protection_change change = PROTECTION_SIGNING_LOST;

		if (!*word)
			continue;
		while (change < PROTECTION_CHANGE_COUNT &&
		       strcasecmp(word, protection_change_id(change)) != 0)
			change++;
		has_word = change < PROTECTION_CHANGE_COUNT;
		if (!has_word)
			break;
		*only |= 1U << change;
	}
	if (!has_word)
		cli_usage_error(
			invocation->command,
			"--only takes signing-lost, signing-gained, table-lost and table-gained, not '%s'",
			list);
	return has_word;
}

static enum exit_code run_diff(const struct invocation *invocation)
{
	CLEANUP(input_close) struct input old = {0};
	CLEANUP(input_close) struct input new = {0};
	struct report report;
	unsigned only = 0;

	vector_for_each (option, &invocation->options)
		if (option->spec == &option_only && !read_changes(invocation, option->value, &only))
			return EXIT_TROUBLE;
	if (!input_open(&old, invocation->operands[0]) || !input_open(&new, invocation->operands[1]))
		return EXIT_TROUBLE;
	if (old.elf.image.header.e_machine != new.elf.image.header.e_machine)
		return cli_fail("%s is for %s, but %s is for %s", old.elf.path,
				image_machine_name(&old.elf.image), new.elf.path,
				image_machine_name(&new.elf.image));
	/* That one build lost all its tables is a difference, and no error. */
	if (!has_tables(&old) && (!has_tables(&new) || old.elf.image.debug_only))
		return fail_without_tables(&old);
	if (!has_tables(&new) && new.elf.image.debug_only)
		return fail_without_tables(&new);
	if (!report_open(&report, invocation, &old))
		return EXIT_TROUBLE;

	enum exit_code code =
		report_close(&report, unwind_report_diff(&report.writer, &old.file, &new.file, only), &old);

	return exit_worst(code, report_damage(&new.file));
}

static const struct command dump_command = {
	.name = "unwind dump",
	.operands = "FILE",
	.summary = "show the DWARF unwind rows of each function",
	.min_operands = 1,
	.max_operands = 1,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_function, &option_output, NULL},
	.run = run_dump,
};

static const struct command lookup_command = {
	.name = "unwind lookup",
	.operands = "FILE ADDRESS...",
	.summary = "show the DWARF unwind row at each address",
	.details = ADDRESSES_HELP,
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_output, NULL},
	.run = run_lookup,
};

static const struct command diff_command = {
	.name = "unwind diff",
	.operands = "OLD NEW",
	.summary = "compare the DWARF unwind rows of two builds",
	.details = "Functions are paired by name, or by their code if they have none. Rows are\n"
		   "compared by offset, so a function that merely moved is equal.\n"
		   "Signing or a table that was lost or gained is named also where the code differs.",
	.min_operands = 2,
	.max_operands = 2,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_only, &option_output, NULL},
	.run = run_diff,
};

const struct command *const unwind_commands[] = {&dump_command, &lookup_command, &diff_command, NULL};
