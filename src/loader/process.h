/* The files that the kernel and the dynamic loader would map to start one program. Nothing is run. */
#pragma once

#include "loader/system.h"

#define NO_MODULE SIZE_MAX

struct module {
	const struct system_file *file;
	size_t needed_by; /* the position of the first module that asked for it; NO_MODULE for the program */
	const char *origin; /* what $ORIGIN means in it */
	bool is_interpreter;
};

struct missing_module {
	const char *name;
	size_t needed_by;
	const struct system_file *unusable; /* what was found in its place, or NULL */
};

struct process {
	VECTOR(struct module) modules; /* in the order of loading, with the interpreter last */
	VECTOR(struct missing_module) missing;
	VECTOR(const char *) assumptions; /* constant sentences about what the root does not tell */
	enum c_library c_library;
	struct arena arena;
};

/* Fails if the path is no program. The system must outlive the process. Deinit it after a failure too. */
bool process_load(struct process *process, struct system *system, const char *path, struct error *error);
void process_deinit(struct process *process);

static inline const struct image *process_image(const struct process *process)
{
	return &process->modules.items[0].file->image;
}
