/*
 * Opens an image's DWARF with libdw, for source lines. For use inside this folder.
 *
 * libdw applies no relocations, reads zstd sections only in newer releases, and opens whatever other
 * files a section names. So it is shown a stand-in ELF file with just the sections that lines need,
 * already decompressed and relocated.
 */
#pragma once

#include "base/buffer.h"
#include "elf/image.h"

#include <elfutils/libdw.h>

struct debug_sections {
	Dwarf *dwarf;
	Elf *stand_in;
	struct hold *hold;
	struct buffer file; /* the bytes of the stand-in */
};

bool debug_sections_present(const struct image *image);

/* `sections` starts zeroed and is not on the stack. It must be closed even after a failure. */
bool debug_sections_open(struct debug_sections *sections, const struct image *image, struct error *error);
void debug_sections_close(struct debug_sections *sections);

/*
 * Call it before libdw reads a new unit. libdw crashes if one of its small allocations fails, so this
 * abandons the job unless there is room for them. It also clears errno, for memory_check_errno().
 */
void debug_sections_make_room(void);
