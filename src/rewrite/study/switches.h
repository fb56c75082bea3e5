/*
 * The jumps through a table for which a copy may have a table of its own. The copy tests the index, reads
 * its own table, and leaves any other index to the old code. So a table's length need not be known; its
 * address must be.
 *
 *	movslq (%rdx,%rax,4), %rax	load		cmp $count, %rax
 *							jae OLD_LOAD
 *							movslq NEW-OLD(%rdx,%rax,4), %rax
 *	add %rdx, %rax			sum		lea (%rdx,%rax), %rax
 *	jmp *%rax			jump		jmp *%rax
 */
#pragma once

#include "discover/program.h"
#include "rewrite/study/binary.h"

enum switch_form {
	SWITCH_OFFSETS,  /* as above. New entries have 4 bytes, and are neither scaled nor narrow. */
	SWITCH_POINTERS, /* the loader relocates them. New entries are offsets from the load's base. */
	SWITCH_FIXED,    /* plain addresses, in both tables */
};

struct switch_case {
	uint64_t target;
	bool may_move; /* its code does not read the register that the jump went through */
};

struct table_switch {
	uint64_t load; /* may be the jump */
	uint64_t sum;  /* 0 unless the entries are offsets */
	uint64_t jump;
	enum switch_form form;
	uint64_t base;   /* the value of the load's base register, or 0 */
	uint64_t anchor; /* what new entries are added to */
	uint8_t anchor_register;
	uint8_t entry_register;
	uint32_t case_count;
	const struct switch_case *cases;
};

/* What is known of one function's indirect jumps. */
struct function_switches {
	const struct table_switch *switches; /* by address */
	size_t count;
	const uint64_t *targets; /* sorted; also those of the jumps that are no such switch */
	size_t target_count;
};

/* Starts zeroed but for `binary`, and must then not be moved. The results hold as long as it does. */
struct switch_finder {
	const struct binary *binary;
	struct object object;
	struct program program;
	struct tracer *tracer;
	struct map found; /* by function */
	struct arena arena;
};

const struct function_switches *switches_find(struct switch_finder *finder, const struct cfi_fde *fde);
void switch_finder_deinit(struct switch_finder *finder);

static inline unsigned switch_entry_size(const struct table_switch *choice)
{
	return choice->form == SWITCH_FIXED ? sizeof(uint64_t) : sizeof(int32_t);
}
