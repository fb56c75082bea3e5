/* The readers behind gpu_file_open(), one for each format. For use inside this folder. */
#pragma once

#include "gpu/file.h"

#define OFFLOAD_BINARY_MAGIC "\x10\xff\x10\xad"

static inline bool has_magic(struct span bytes, const char *magic)
{
	return span_starts_with(bytes, magic, strlen(magic));
}

/* The pointer holds until the next bundle is added. */
struct gpu_bundle *file_add_bundle(struct gpu_file *file, enum gpu_container container, struct span stored);
/* Adds to the last bundle. `id` is KIND-TRIPLE-TARGET. */
bool file_add_entry(struct gpu_file *file, struct span id, uint64_t offset, uint64_t size,
		    struct error *error);
/* Reads a section of a host file if its name says that it holds GPU code. */
bool file_read_section(struct gpu_file *file, const char *name, struct span bytes, struct error *error);

/* These read the one container at the start of `bytes`, and give its size. */
bool file_read_container(struct gpu_file *file, struct span bytes, size_t *size, struct error *error);
bool read_plain_bundle(struct gpu_file *file, struct span bytes, size_t *size, struct error *error);
bool read_compressed_bundle(struct gpu_file *file, struct span bytes, size_t *size, struct error *error);
bool read_offload_binary(struct gpu_file *file, struct span bytes, size_t *size, struct error *error);

/* Says that the code was moved to .kpack archives. Returns false. */
bool fail_external_code(struct error *error);

/* Adds to the last bundle a code object that has no id but its header. */
bool file_add_code_object(struct gpu_file *file, const struct image *image, uint64_t offset,
			  struct error *error);
/* Searches what the bundles so far leave of a host. `host` is NULL unless that is an ELF file. */
bool read_embedded(struct gpu_file *file, const struct image *host, struct error *error);

bool read_elf(struct gpu_file *file, struct error *error);
bool is_coff(struct span head);
bool read_coff(struct gpu_file *file, struct error *error);
