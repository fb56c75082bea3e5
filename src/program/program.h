/*
 * What is known about an image's code as a whole. Threads share one: after loading, only its
 * address sets change. function.h builds one function from it, and explore.h all of them.
 */
#pragma once

#include "base/map.h"
#include "cfi/table.h"
#include "elf/pointers.h"
#include "elf/symbols.h"
#include "program/address_set.h"

enum {
	START_DECLARED = 1 << 0,     /* a function symbol, an unwind entry or a runtime table says so */
	START_FRAGMENT = 1 << 1,     /* it runs inside another function's frame: a cold part, a veneer */
	START_STARTUP = 1 << 2,      /* the entry point, or an init or fini function */
	START_GO = 1 << 3,           /* from the Go runtime's table; it follows Go's conventions */
	START_SPECULATIVE = 1 << 4,  /* only the look of the code says that it is a function */
	START_HAS_HANDLERS = 1 << 5, /* its unwind entry has an exception table */
};

/* Where the file itself says that code begins. */
struct start {
	uint64_t address;
	uint64_t end; /* 0 when nothing gives the size */
	const struct cfi_fde *fde;
	const char *name; /* only from a runtime table; symbols have the others */
	unsigned flags;
};

/* A code address that stands in the file's data. */
struct stored_address {
	uint64_t target;
	uint64_t slot;
	bool relocated; /* else it is a word that merely looks like one, in a file with fixed addresses */
};

/* A nop that the Linux kernel may turn into a jump at run time, or the other way round: a static key. */
struct patched_jump {
	uint64_t site;
	uint64_t target;
};

struct program {
	const struct image *image;
	const struct machine *machine;
	struct code code;
	struct symbols symbols;
	struct pointers pointers;
	struct cfi_table unwind;

	VECTOR(struct start) starts;          /* by address */
	VECTOR(struct stored_address) stored; /* by target */
	VECTOR(struct address_range) data;    /* within the code, as symbols mark it; by address */
	struct sorted_index start_index;

	/* The callees and GOT slots that some function ends by calling, so a compiler knew that call not to
	 * return. */
	struct map final_callees;

	bool takes_addresses_as_numbers; /* as x86-64 code does at a fixed address */
	bool names_setjmp; /* some symbol or import does; else no call needs to be looked at for it */

	VECTOR(struct patched_jump) patched_jumps; /* by site */

	/* A jump to one of these is a tail call. Exploring adds to it, but only between its rounds. */
	struct address_set entries;

	/* Callees that will be entries after this round, so that no more functions need to list them. */
	struct address_set listed_callees;

	/* What callees.h has found out so far. */
	struct address_set returning;
	struct address_set not_returning;
	struct address_set returning_twice;

	/* Entries and listed callees that return once, and that no function ends by calling: most callees, in
	 * one test. */
	struct address_set ordinary_callees;
};

/* The image must outlive the program, which must not move. Damaged tables are used as far as they go. */
void program_init(struct program *program, const struct image *image, const struct machine *machine);
void program_deinit(struct program *program);

const struct start *program_start_at(const struct program *program, uint64_t address);
/* The start whose size covers `address`, or NULL. */
const struct start *program_start_covering(const struct program *program, uint64_t address);

/* What the starts say about an address. */
struct extent {
	const struct start *start;    /* exactly there, or NULL */
	const struct start *covering; /* as program_start_covering() gives */
	uint64_t limit;               /* the next start, the covering one's end or the area's end */
};

struct extent program_extent(const struct program *program, uint64_t address);

/* The name of the function that starts at `address`, or NULL. */
const char *program_name_at(const struct program *program, uint64_t address);

bool program_is_marked_data(const struct program *program, uint64_t address);
/* Decodes one instruction; false if none can start at `address`. */
bool program_decode(const struct program *program, uint64_t address, struct insn *insn);
/* The LANDS_* kinds that the instruction at `address` accepts. */
unsigned program_pad_at(const struct program *program, uint64_t address);
