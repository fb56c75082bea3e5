/* Reads the dynamic relocations that linkers pack for Android ("APS2"). */
#pragma once

#include "elf/image.h"

/* <elf.h> lacks these. */
enum {
	TAG_ANDROID_RELA = 0x60000011,
	TAG_ANDROID_RELASZ = 0x60000012,
	TAG_ANDROID_RELR = 0x6fffe000,
	TAG_ANDROID_RELRSZ = 0x6fffe001,
};

struct android_relocations {
	struct cursor cursor;
	uint64_t remaining;
	uint64_t remaining_in_group;
	uint64_t group_flags;
	uint64_t group_step;
	GElf_Rela entry; /* the one that was read last */
};

/* A file without the table gives an empty one. */
struct android_relocations android_relocations_open(const struct image *image);
bool android_relocations_next(struct android_relocations *table);
