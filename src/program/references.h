/* The addresses within the code that a function computes, and what it does with them. */
#pragma once

#include "program/function.h"

enum reference_kind {
	REFERENCE_DATA,    /* it is read through */
	REFERENCE_ESCAPES, /* it is stored, passed on or returned */
	REFERENCE_BRANCH,  /* an indirect call or jump goes there */
};

struct reference {
	uint64_t target;
	uint64_t source; /* the instruction that computes it; for REFERENCE_BRANCH, the branch */
	enum reference_kind kind;
	uint32_t size; /* of data, if the code shows it; else 0 */
};

static inline bool insn_reads_fixed_address(const struct insn *insn)
{
	return (insn->memory.kind & ACCESS_READ) && insn->memory.base == REG_NONE;
}

/* The part of references_may_start_at() that looks at no address. */
static inline bool references_form_is_relevant(const struct program *program, const struct insn *insn)
{
	uint32_t number_ops =
		program->takes_addresses_as_numbers ? OP_BIT(OP_CONSTANT) | OP_BIT(OP_STORE) : 0;

	return insn_reads_fixed_address(insn) | (bool)(OP_BIT(insn->op) & (OP_BIT(OP_ADDRESS) | number_ops));
}

/* A quick test that holds for few instructions, and for all that references_find() would start from. */
static inline bool references_may_start_at(const struct program *program, const struct insn *insn)
{
	struct address_range pages = program->code.pages;

	return references_form_is_relevant(program, insn) &&
	       (insn_reads_fixed_address(insn) || insn_target(insn) - pages.start < pages.end - pages.start);
}

typedef void reference_visitor(void *context, const struct reference *reference);

void references_find(const struct program *program, const struct graph *graph, struct arena *scratch,
		     reference_visitor *visit, void *context);

/*
 * Whether the adrp at `page` is used up, before `end`, to make the address of a known function. The
 * instructions follow one another in memory.
 */
bool references_page_makes_entry(const struct program *program, const struct insn *page,
				 const struct insn *end);
