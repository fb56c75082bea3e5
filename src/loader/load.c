/* Loads breadth first, and takes each name and each file once. */
#include "loader/search.h"

#include <limits.h>

enum {
	MOST_NAMES = 4096 /* that one program and its libraries may ask for */
};

struct loading_run {
	struct process *process;
	struct library_search search;
	const struct system_file *interpreter; /* or NULL */
	path_list names;                       /* that need no search, as they are loaded */
	int64_t requests_left;
};

static void add_name(struct loading_run *run, const char *name)
{
	if (name)
		vector_push(&run->names, name);
}

static bool is_same_name(const char *left, const char *right)
{
	return strncmp(left, right, PATH_MAX) == 0;
}

/* musl's loader is its C library too, and stands in for the parts that glibc keeps apart. */
static bool is_part_of_musl(const char *name)
{
	static const char *const prefixes[] = {"libc.",  "libpthread.", "librt.",  "libm.",
					       "libdl.", "libutil.",    "libxnet."};

	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
		if (string_starts_with(name, prefixes[i]))
			return true;
	return false;
}

static bool is_name_loaded(const struct loading_run *run, const char *name)
{
	vector_for_each (known, &run->names)
		if (is_same_name(*known, name))
			return true;
	return run->process->c_library == C_LIBRARY_MUSL && is_part_of_musl(name);
}

static bool is_file_loaded(const struct loading_run *run, const struct system_file *file)
{
	vector_for_each (module, &run->process->modules)
		if (module->file == file)
			return true;
	return file == run->interpreter;
}

static void add_missing(struct process *process, struct missing_module missing)
{
	for (size_t i = 0; i < process->missing.count; i++)
		if (is_same_name(process->missing.items[i].name, missing.name))
			return;
	vector_push(&process->missing, missing);
}

static bool can_be_library(const struct system_file *file)
{
	return !file->failure && file->image.header.e_type == ET_DYN && !(file->linkage.flags_1 & DF_1_PIE);
}

static void load_library(struct loading_run *run, size_t needer, struct dependency dependency)
{
	struct process *process = run->process;

	if (--run->search.attempts_left < 0 || is_name_loaded(run, dependency.name) ||
	    --run->requests_left < 0)
		return;
	library_search_run(&run->search, needer, dependency.name);

	const struct system_file *file = run->search.found;

	if (!file || !can_be_library(file)) {
		if (!dependency.is_optional)
			add_missing(process, (struct missing_module){dependency.name, needer, file});
		return;
	}
	/* A name with $ORIGIN means another file to each module. */
	if (!strchr(dependency.name, '$'))
		add_name(run, dependency.name);
	if (is_file_loaded(run, file))
		return;
	add_name(run, file->linkage.soname);
	vector_push(&process->modules,
		    (struct module){file, needer, path_folder(&process->arena, run->search.found_at), false});
}

static void load_interpreter(struct loading_run *run, const char *path)
{
	library_search_run(&run->search, 0,
			   path[0] == '/' ? path : arena_format(&run->process->arena, "./%s", path));

	const struct system_file *file = run->search.found;

	if (!file || file->failure) {
		add_missing(run->process, (struct missing_module){path, 0, file});
		return;
	}
	run->interpreter = file;
	add_name(run, path);
	add_name(run, file->linkage.soname);
}

static void load_libraries(struct loading_run *run, const struct system *system)
{
	struct process *process = run->process;
	const struct linkage *program = &process->modules.items[0].file->linkage;

	add_name(run, program->soname);
	if (program->interpreter)
		load_interpreter(run, program->interpreter);
	if (process->c_library == C_LIBRARY_GLIBC)
		vector_for_each (name, &system->preloads)
			load_library(run, 0, (struct dependency){*name, .is_optional = true});
	for (size_t i = 0; i < process->modules.count; i++) {
		const struct linkage *linkage = &process->modules.items[i].file->linkage;

		vector_for_each (dependency, &linkage->dependencies)
			load_library(run, i, *dependency);
	}
	if (run->interpreter && run->interpreter != process->modules.items[0].file)
		vector_push(&process->modules, (struct module){run->interpreter, 0, "", true});
}

bool process_load(struct process *process, struct system *system, const char *path, struct error *error)
{
	struct loading_run run = {.process = process, .requests_left = MOST_NAMES};

	*process = (struct process){0};

	const struct system_file *program = system_file_at(system, path);

	if (!program)
		return error_set(error, "%m");
	if (program->failure)
		return error_set(error, "%s", program->failure);
	vector_push(&process->modules,
		    (struct module){program, NO_MODULE, path_folder(&process->arena, program->path), false});
	process->c_library = program->linkage.c_library;
	/* The kernel maps nothing else for a program that names no interpreter. */
	if (program->linkage.is_program && !program->linkage.interpreter)
		return true;
	if (!process->c_library)
		process->c_library = C_LIBRARY_GLIBC;
	library_search_init(&run.search, system, process);
	load_libraries(&run, system);
	library_search_deinit(&run.search);
	vector_deinit(&run.names);
	return (run.requests_left >= 0 && run.search.attempts_left >= 0) ||
	       error_set(error, "it asks for too many libraries, or for too many places to be searched");
}

void process_deinit(struct process *process)
{
	vector_deinit(&process->modules);
	vector_deinit(&process->missing);
	vector_deinit(&process->assumptions);
	arena_deinit(&process->arena);
}
