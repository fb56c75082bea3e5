/*
 * One ELF file of either class and byte order, of any machine. Opening reads the headers only;
 * symbols.h, pointers.h and note.h read more. Threads may share an open image, except through its
 * `elf` handle, which the loaders of those tables use.
 *
 * A relocatable file is made to look linked: each allocated section gets an address of its own, and
 * relocations are applied to private copies of the sections. image_locate() turns such an address
 * back into the section and offset that users know.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vector.h"
#include "isa/abi.h"

#include <gelf.h>

struct segment {
	GElf_Phdr header;
	struct span bytes; /* its part of the file */
};

struct section {
	const char *name;  /* never NULL */
	GElf_Shdr header;  /* sh_addr is the assigned address in a relocatable file */
	struct span bytes; /* empty for SHT_NOBITS; still compressed for SHF_COMPRESSED */
};

/* Bytes that have an address: a loaded segment, or a section of a relocatable file. */
struct region {
	uint64_t address;
	struct span bytes;
	const struct section *section; /* in a relocatable file, else NULL */
	bool executable;
	bool writable;
};

struct image {
	struct span bytes; /* the whole file, which must outlive the image */
	GElf_Ehdr header;
	bool big_endian;
	uint8_t pointer_size;
	bool debug_only; /* a separate debug file: its code is described, but not there */

	VECTOR(struct segment) segments;
	VECTOR(struct section) sections; /* by index; none if the headers were stripped */
	VECTOR(struct region) regions;   /* by address */
	VECTOR(GElf_Dyn) dynamic;
	const struct segment *relro; /* or NULL */

	/* In a relocatable file, where undefined symbols and GOT slots stand; see object.h. */
	uint64_t imports_address;
	uint64_t got_address;

	Elf *elf;
	struct hold *elf_hold;
	struct arena arena;
};

bool image_is_elf(struct span bytes);

/* On failure the image is left zeroed. */
bool image_open(struct image *image, struct span bytes, struct error *error);
/* Safe on a zeroed image. */
void image_close(struct image *image);

static inline bool image_is_relocatable(const struct image *image)
{
	return image->header.e_type == ET_REL;
}

static inline struct cursor image_cursor(const struct image *image, struct span bytes)
{
	return cursor_over(bytes, image->big_endian);
}

/* The first of its name or type, or NULL. */
const struct section *image_find_section(const struct image *image, const char *name);
const struct section *image_find_section_of_type(const struct image *image, uint32_t type);
const struct segment *image_find_segment(const struct image *image, uint32_t type);

/* The value of a dynamic tag, or 0. */
uint64_t image_dynamic_value(const struct image *image, int64_t tag);

const struct region *image_region_at(const struct image *image, uint64_t address);
/* The file's bytes from `address` to the end of their region; empty if it has none there. */
struct span image_bytes_at(const struct image *image, uint64_t address);
/* Reads an integer of 1, 2, 4 or 8 bytes as stored, before any dynamic relocation. */
bool image_read(const struct image *image, uint64_t address, size_t size, uint64_t *value);
/* Whether the running program cannot change this address; RELRO counts. */
bool image_is_read_only(const struct image *image, uint64_t address);

/* An address as users see it. `section` is NULL unless the file is relocatable. */
struct location {
	const char *section;
	uint64_t address;
};

struct location image_locate(const struct image *image, uint64_t address);

static inline const struct abi *image_abi(const struct image *image)
{
	return abi_find(image->header.e_machine);
}

/* "aarch64", "x86-64", "riscv", ...; "unknown" for a machine that has no name here. */
const char *image_machine_name(const struct image *image);
