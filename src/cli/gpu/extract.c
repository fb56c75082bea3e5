#include "base/memory.h"
#include "cli/directories.h"
#include "cli/gpu/run.h"

#include <ctype.h>

/* With the numbers and the suffix, a name stays within the 255 bytes that file systems allow. */
enum {
	LONGEST_NAME_PART = 100
};

static const struct option_spec option_output_folder = {
	.name = "output",
	.letter = 'o',
	.argument = "DIR",
	.help = "write the files into this folder, which is made if need be",
};

struct extraction {
	struct gpu_run *run;
	const char *folder;
	const struct walk_item *item;
	struct map uses; /* by the hash of a name */
};

/* Keeps only what is harmless in a file name and in a shell command. */
static void make_harmless(char *name)
{
	for (char *letter = name; *letter; letter++)
		if (!isalnum((unsigned char)*letter) && (letter == name || !strchr("._+-", *letter)))
			*letter = '_';
}

static const char *suffix_of(enum gpu_code_kind kind)
{
	static const char *const suffixes[] = {
		[GPU_CODE_AMDGPU] = "co", [GPU_CODE_OTHER_ELF] = "elf", [GPU_CODE_BITCODE] = "bc",
		[GPU_CODE_SPIRV] = "spv", [GPU_CODE_OTHER] = "bin",
	};

	return suffixes[kind];
}

/* FILE.BUNDLE.ID.SUFFIX, with a number before the suffix if this run has used the name. Free it. */
static char *output_path(struct extraction *extraction, const struct gpu_code *code)
{
	AUTO_FREE char *stem =
		memory_format("%.*s.%zu.%.*s", LONGEST_NAME_PART, basename(extraction->item->path),
			      code->bundle, LONGEST_NAME_PART, code->entry->id);

	make_harmless(stem);

	/* No stem holds a tilde, so a numbered name cannot be another's. */
	size_t uses = ++*map_insert(&extraction->uses, hash_string(stem));

	if (uses == 1)
		return memory_format("%s/%s.%s", extraction->folder, stem, suffix_of(code->kind));
	return memory_format("%s/%s~%zu.%s", extraction->folder, stem, uses, suffix_of(code->kind));
}

static bool write_entry(void *context, const struct gpu_code *code, struct error *error)
{
	struct extraction *extraction = context;
	AUTO_FREE char *path = output_path(extraction, code);
	struct stat existing;

	/* Writing through a symbolic link could leave the folder. */
	if (lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
		return error_set(error, "%s exists, and is not a regular file", path);
	if (!directory_make(extraction->folder, error))
		return false;
	if (!output_write_file(extraction->run->invocation, path, OUTPUT_PLAIN_MODE, code->bytes))
		return error_set(error, "not extracted");
	gpu_report_extracted(&extraction->run->report, code, path);
	return true;
}

static bool extract_file(struct gpu_run *run, const struct walk_item *item, const struct gpu_file *file,
			 struct error *error)
{
	struct extraction *extraction = run->context;

	extraction->item = item;
	return gpu_visit_code(file, &run->devices, write_entry, extraction, error);
}

static enum exit_code run_extract(const struct invocation *invocation)
{
	struct gpu_run run;
	struct extraction extraction = {.run = &run,
					.folder = invocation_value(invocation, &option_output_folder)};

	if (!extraction.folder || !extraction.folder[0] || strcmp(extraction.folder, "-") == 0)
		return cli_usage_error(invocation->command, "-o DIR is needed: the folder for the files");
	if (!gpu_run_start(&run, invocation, NULL))
		return EXIT_TROUBLE;
	run.array = "entries";
	run.context = &extraction;
	gpu_run_report_files(&run, extract_file);
	map_deinit(&extraction.uses);
	return gpu_run_finish(&run);
}

const struct command gpu_extract_command = {
	.name = "gpu extract",
	.operands = "PATH... -o DIR",
	.summary = "write each GPU code object to a file of its own",
	.details = "The files are named FILE.BUNDLE.ID, and end in .co, or .bc for bitcode.",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_arch, &option_output_folder, NULL},
	.run = run_extract,
};
