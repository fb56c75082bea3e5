/* Recognises a jump through a table, and reads its entries. For use inside this folder. */
#pragma once

#include "discover/resolvers/values.h"

enum {
	MOST_ENTRY_CONVERSIONS = 4
};

/* The target is `anchor` plus or minus the entry, after its conversions. */
struct jump_table {
	uint64_t address;
	uint64_t anchor;
	uint8_t entry_size;  /* 0 when there is no table: the index is the entry, into rows of code */
	bool holds_pointers; /* no anchor: the entries are the targets */
	bool subtracts;
	struct index_bound bound;

	/* From the last that the code applies to the first. */
	struct conversion {
		enum insn_extend extend;
		uint8_t shift;
		uint8_t width;
	} conversions[MOST_ENTRY_CONVERSIONS];
	unsigned conversion_count;
};

/* `definition` is an instruction that gives `jump` its target, or the jump itself if it reads memory. */
bool jump_table_match(struct jump_table *table, struct values *values, const struct insn *jump,
		      const struct insn *definition);

/* The same, where a compiler has moved the reading of the table into a routine that is called just before. */
bool jump_table_match_outlined(struct jump_table *table, const struct values *values, const struct insn *jump,
			       struct arena *arena);

bool jump_table_target(const struct jump_table *table, const struct object *object, uint64_t index,
		       uint64_t *target);
