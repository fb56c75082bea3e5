/*
 * Libraries such as rocBLAS keep loose files for every target side by side, each with its processor in its
 * name, and load those that fit. Such a folder is judged as a whole. Files whose names differ only in the
 * target are of one *kind*.
 */
#pragma once

#include "base/text_index.h"
#include "gpu/flaw.h"
#include "gpu/support.h"

enum gpu_content {
	GPU_HOLDS_CODE,
	GPU_HOLDS_NOTHING,
	GPU_HOLDS_DATA,
	GPU_HOLDS_LINK, /* to a file that is judged under its own name */
};

struct gpu_folder_file {
	const char *name;
	size_t kind; /* its index; SIZE_MAX if the name has no target */
	struct gpu_target target;
	enum gpu_content content;
	const char *description; /* of data */
	bool is_repeat;          /* the same file as the one before, for another of its targets */
};

struct gpu_kind {
	const char *pattern; /* the name, with `*` for the target */
	bool is_code;
	bool has_bytes; /* for some target */
	VECTOR(size_t) files;
};

/* A zeroed folder is empty and ready. */
struct gpu_folder {
	VECTOR(struct gpu_folder_file) files;
	VECTOR(struct gpu_kind) kinds;
	struct gpu_flaws flaws;
	size_t code_files;
	struct text_index patterns; /* numbered as `kinds` are */
};

/* A kind of file that the folder has, but not for the device. */
struct gpu_lack {
	const char *pattern;
	const char *example; /* the name of such a file */
	bool is_needed;
};

struct gpu_folder_support {
	struct gpu_support verdict; /* without gaps */
	size_t fitting;             /* files of code */
	VECTOR(struct gpu_lack) lacks;
};

/* Whether the file holds only GPU code, and its name has all of its processors. */
bool gpu_folder_takes_code(const char *name, const struct gpu_file *file);
/* Adds such a file, and the flaws of its code for the devices. */
void gpu_folder_add_code(struct gpu_folder *folder, const char *name, const struct gpu_file *file,
			 const struct gpu_targets *devices);
/* Whether the name has a target, or a code object's suffix. */
bool gpu_folder_takes_other(const char *name);
/* Adds a file in which no GPU code was found. `description` says what it is instead. */
void gpu_folder_add_other(struct gpu_folder *folder, const char *name, enum gpu_content content,
			  const char *description);
/* Call it after the last file. Returns whether this is a folder of GPU code at all. */
bool gpu_folder_finish(struct gpu_folder *folder);
void gpu_folder_deinit(struct gpu_folder *folder);

void gpu_folder_check(struct gpu_folder_support *support, const struct gpu_folder *folder,
		      const struct gpu_target *device);
void gpu_folder_support_deinit(struct gpu_folder_support *support);
