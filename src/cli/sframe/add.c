/* `sframe add`, for a file and for a directory. */
#include "cli/directories.h"
#include "cli/elf_file.h"
#include "cli/output.h"
#include "cli/sframe/commands.h"
#include "cli/tree_copy.h"

#include <inttypes.h>

static const struct option_spec option_version = {
	.name = "sframe-version",
	.argument = "2|3",
	.help = "the version to write (default 3; glibc 2.42 reads only 2)",
};

static void warn_about_copy(const struct appender *copy, const char *path)
{
	uint64_t payload_size = append_payload_size(copy->image);

	if (copy->placement == HEADERS_AT_END && copy->image->sections.count)
		cli_warn("%s: the program headers had to move to the end; strip the input, and not this copy",
			 path);
	if (payload_size)
		cli_warn("%s: %" PRIu64
			 " bytes follow the ELF contents of the input, but do not end this copy; "
			 "a signature or archive there may no longer be found",
			 path, payload_size);
}

static enum exit_code add_to_file(const struct invocation *invocation, const char *path, unsigned version)
{
	CLEANUP(elf_file_close) struct elf_file file = {0};
	CLEANUP(append_deinit) struct appender copy = {0};
	CLEANUP(sframe_addition_deinit) struct sframe_addition added = {0};
	CLEANUP(symbols_deinit) struct symbols symbols = {0};
	struct output output;
	struct error error;

	if (!elf_file_open(&file, invocation->operands[0]))
		return EXIT_TROUBLE;
	if (!sframe_add(&copy, &file.image, version, &added, &error))
		return cli_fail("%s: %s", file.path, error.message);
	if (!output_write_file(invocation, path, file.mapping.mode, buffer_span(&copy.file)) ||
	    !output_open_report(&output, invocation))
		return EXIT_TROUBLE;
	warn_about_copy(&copy, path);

	struct sframe_report report = sframe_report_to(&output, invocation);

	if (added.omissions.count)
		symbols_load(&symbols, &file.image);
	sframe_report_add(&report, &symbols, path, &added);
	return output_commit(&output, EXIT_CLEAN);
}

struct directory_run {
	const struct invocation *invocation;
	unsigned version;
	struct sframe_tree tree;
	struct arena texts;
};

static void directory_run_deinit(struct directory_run *run)
{
	vector_deinit(&run->tree.files);
	arena_deinit(&run->texts);
}

static bool is_linked(const struct image *image)
{
	return (image->header.e_type == ET_EXEC || image->header.e_type == ET_DYN) && !image->debug_only;
}

/* What cannot be given a table is copied as it is, so that the tree stays whole. */
static bool write_member(void *context, const char *from, const char *to, const char *shown)
{
	struct directory_run *run = context;
	CLEANUP(mapping_close) struct mapping mapping = {0};
	CLEANUP(image_close) struct image image = {0};
	CLEANUP(append_deinit) struct appender copy = {0};
	CLEANUP(sframe_addition_deinit) struct sframe_addition added = {0};
	struct error error;

	if (!mapping_open(&mapping, from, &error)) {
		cli_fail("%s: %s", from, error.message);
		return false;
	}

	bool is_elf = image_is_elf(mapping.bytes);
	bool is_open = is_elf && image_open(&image, mapping.bytes, &error);

	if (!is_elf || (is_open && !is_linked(&image))) {
		run->tree.other_count++;
		return output_write_file(run->invocation, to, mapping.mode, mapping.bytes);
	}

	bool is_added = is_open && sframe_add(&copy, &image, run->version, &added, &error);

	vector_push(&run->tree.files,
		    (struct sframe_tree_file){
			    .path = arena_string(&run->texts, from),
			    .output = arena_string(&run->texts, shown),
			    .refusal = is_added ? NULL : arena_string(&run->texts, error.message),
			    .table = added.table,
			    .omission_count = added.omissions.count,
		    });
	run->tree.refused_count += !is_added;
	if (is_added)
		warn_about_copy(&copy, shown);
	return output_write_file(run->invocation, to, mapping.mode,
				 is_added ? buffer_span(&copy.file) : mapping.bytes);
}

static enum exit_code add_to_directory(const struct invocation *invocation, const char *path,
				       unsigned version)
{
	CLEANUP(directory_run_deinit)
	struct directory_run run = {.invocation = invocation, .version = version};
	struct output output;

	if (!tree_copy(invocation->operands[0], path, write_member, NULL, &run) ||
	    !output_open_report(&output, invocation))
		return EXIT_TROUBLE;

	struct sframe_report report = sframe_report_to(&output, invocation);

	if (!run.tree.files.count)
		cli_warn("%s: holds no program or library", invocation->operands[0]);
	sframe_report_add_tree(&report, path, &run.tree);
	return output_commit(&output,
			     run.tree.refused_count || !run.tree.files.count ? EXIT_FINDINGS : EXIT_CLEAN);
}

static enum exit_code run_add(const struct invocation *invocation)
{
	const char *path = invocation_value(invocation, &option_output_file);
	uint64_t version = SFRAME_LATEST_VERSION;

	if (!invocation_number(invocation, &option_version, 2, 3, &version))
		return EXIT_TROUBLE;
	return is_directory(invocation->operands[0]) ? add_to_directory(invocation, path, version)
						     : add_to_file(invocation, path, version);
}

const struct command sframe_add_command = {
	.name = "sframe add",
	.operands = "FILE|DIR -o OUT",
	.summary = "write a copy with an SFrame table built from .eh_frame",
	.details = "Functions that the format cannot express are listed, and get no rows.\n"
		   "A directory is copied whole, with a table in each program and library.",
	.min_operands = 1,
	.max_operands = 1,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_output_file, &option_version, NULL},
	.run = run_add,
};
