/*
 * Makes room for a longer table of program headers.
 *
 * The obvious place, the end of the file, is the last resort. QEMU and Linux before 5.18 take the
 * table's address to be the load address plus its file offset, and GNU strip repacks the file so that
 * this no longer holds. Both are content when the table follows the ELF header.
 */
#pragma once

#include "elf/append/append.h"

enum {
	SMALLEST_PAGE = 4096
};

/* Sets `placement`, e_phoff and PT_PHDR. No segment may be added afterwards. */
bool room_for_headers(struct appender *copy, struct error *error);

/*
 * Linux 6.1 clears and maps an interpreter's .bss only if no segment follows it. So before any is added,
 * this puts the zeros into the file. They go on to the end of the page, which glibc's loader takes for its
 * first heap.
 */
void room_store_interpreter_bss(struct appender *copy);

/* Puts bytes into the last segment, or a new one, and sets the address and offset in `header`. */
void append_load(struct appender *copy, GElf_Shdr *header, struct span bytes);
/* Adds a loaded segment after the others. */
void append_segment(struct appender *copy, GElf_Phdr segment);
