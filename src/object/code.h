/* Where an image's instructions can be. */
#pragma once

#include "base/sorted.h"
#include "cfi/table.h"
#include "isa/machine.h"

struct image;
struct symbols;

/* An executable section, or an executable segment of a file that has no section headers. */
struct code_area {
	uint64_t address;
	struct span bytes;
	size_t first_position;
};

struct address_range {
	uint64_t start;
	uint64_t end;
};

static inline bool address_range_has(struct address_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

/*
 * The largest area with its close neighbours, such as .plt. Positions run on through the gaps between them,
 * so that the position of an address there takes no search.
 */
struct code_core {
	uint64_t address;
	uint64_t size;
	size_t first_position;
};

struct code {
	VECTOR(struct code_area) areas;  /* by address, never overlapping */
	const struct code_area *largest; /* tried first: nearly every address is in .text */
	struct code_core core;
	struct address_range pages; /* from the first area's page to the last area's end */
	size_t position_count;      /* places where an instruction can start, and the core's gaps */
	const struct machine *machine;
	unsigned alignment_shift;
	bool from_segments; /* headers and read-only data may then lie in the areas too */
};

/* The last two may both be NULL. They add the functions that assembly left in a data section of an executable
 * segment.
 */
void code_init(struct code *code, const struct image *image, const struct machine *machine,
	       const struct cfi_table *unwind, const struct symbols *symbols);
void code_deinit(struct code *code);

static inline uint64_t code_area_end(const struct code_area *area)
{
	return area->address + area->bytes.size;
}

static inline bool code_is_aligned(const struct code *code, uint64_t address)
{
	return (address & ((1U << code->alignment_shift) - 1)) == 0;
}

/* For code_area_at() alone. */
const struct code_area *code_search_areas(const struct code *code, uint64_t address);

static inline const struct code_area *code_area_at(const struct code *code, uint64_t address)
{
	const struct code_area *area = code->largest;

	return area && address - area->address < area->bytes.size ? area : code_search_areas(code, address);
}

/* From `address` to the end of its area; empty if no instruction can start there. */
static inline struct span code_at(const struct code *code, uint64_t address)
{
	const struct code_area *area = code_area_at(code, address);

	if (!area || !code_is_aligned(code, address))
		return (struct span){0};
	return (struct span){area->bytes.data + (address - area->address), code_area_end(area) - address};
}

/* The first address from `address` on that is not padding, or `limit`. */
uint64_t code_skip_padding(const struct code *code, uint64_t address, uint64_t limit);

/* Decodes one instruction; false if none can start at `address`. */
bool code_decode(const struct code *code, uint64_t address, struct insn *insn);
/* The same, for its length and flow alone. FLOW_UNKNOWN where there is no code. */
struct insn_outline code_outline(const struct code *code, uint64_t address);

/*
 * Where the code goes on if `address` holds a branch over one trap, as after an authentication; else
 * `address`. Such a pair changes no register, and leaves one path.
 */
uint64_t code_skip_assertion(const struct code *code, uint64_t address);
/* The LANDS_* kinds that the instruction at `address` accepts. */
unsigned code_pad_at(const struct code *code, uint64_t address);
