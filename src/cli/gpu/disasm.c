#include "cli/gpu/run.h"

struct disassembly {
	struct gpu_run *run;
	struct disassembler disassembler;

	/* Of the current file. */
	const char *path;
	size_t unreadable;
};

static bool show_functions(struct disassembly *disassembly, const struct gpu_shown_object *object,
			   struct error *error)
{
	CLEANUP(gpu_links_deinit) struct gpu_links links = {0};

	gpu_links_load(&links, object->functions);
	vector_for_each (function, &object->functions->by_address) {
		CLEANUP(gpu_listing_deinit) struct gpu_listing listing = {0};

		if (!kernel_filter_wants(&disassembly->run->kernel_filter, function->name))
			continue;

		bool done = gpu_listing_make(&listing, &links, function, &disassembly->disassembler, error);

		gpu_report_function(&disassembly->run->report, object, function, &listing);
		if (!done)
			return false;
	}
	return true;
}

static bool disassemble_entry(void *context, const struct gpu_code *code, struct error *error)
{
	struct disassembly *disassembly = context;
	CLEANUP(gpu_functions_deinit) struct gpu_functions functions = {0};
	struct gpu_shown_object object = {disassembly->path, code, &functions, NULL};

	if (code->kind != GPU_CODE_AMDGPU) {
		disassembly->unreadable += code->bytes.size != 0;
		return true;
	}
	if (!gpu_functions_load(&functions, code, error))
		return false;
	if (image_find_section(&functions.image, ".debug_line"))
		object.debug = debug_create(&functions.image, NULL, (struct debug_folders){0}, NULL);

	bool done = show_functions(disassembly, &object, error);

	if (object.debug && debug_warning(object.debug))
		cli_warn("%s: %s: %s", disassembly->path, code->entry->id, debug_warning(object.debug));
	debug_destroy(object.debug);
	return done;
}

static bool disassemble_file(struct gpu_run *run, const struct walk_item *item, const struct gpu_file *file,
			     struct error *error)
{
	struct disassembly *disassembly = run->context;

	disassembly->path = item->path;
	disassembly->unreadable = 0;
	return gpu_visit_code(file, &run->devices, disassemble_entry, disassembly, error) &&
	       gpu_run_check_unreadable(run, item->path, file, disassembly->unreadable, false, error);
}

static enum exit_code run_disasm(const struct invocation *invocation)
{
	struct gpu_run run;
	struct disassembly disassembly = {.run = &run};
	struct error error;

	if (!disasm_start(&disassembly.disassembler, &error))
		return cli_fail("%s", error.message);
	if (!gpu_run_start(&run, invocation, invocation->output_path)) {
		disasm_stop(&disassembly.disassembler);
		return EXIT_TROUBLE;
	}
	run.array = "functions";
	run.context = &disassembly;
	gpu_run_report_files(&run, disassemble_file);
	gpu_run_check_kernel_names(&run);
	disasm_stop(&disassembly.disassembler);
	return gpu_run_finish(&run);
}

const struct command gpu_disasm_command = {
	.name = "gpu disasm",
	.operands = "PATH",
	.summary = "disassemble GPU code",
	.details = "Calls are named, and code that was built with -g gets its source lines.\n"
		   "This needs libLLVM. The newest release installed is used, unless ELFVET_LIBLLVM names "
		   "one.",
	.min_operands = 1,
	.max_operands = 1,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_arch, &option_kernel, &option_output, NULL},
	.run = run_disasm,
};
