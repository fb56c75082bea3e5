/* What is known of each distinct instruction that ran, and the trace file that lists it. */
#pragma once

#include "machine.h"
#include "modules.h"

/* The bits below these stand for machine.preserved. */
enum {
	FAULT_CFA = 1 << MAX_PRESERVED,
	FAULT_RETURN_ADDRESS = FAULT_CFA << 1,
};

/* The best that any visit could do, so later ones outrank earlier ones. */
enum comparison {
	NEVER_RAN,
	NO_ROW,
	NO_CALLER,
	UNSUPPORTED,
	COMPARED,
};

enum branch_kind {
	BRANCH_CALL,
	BRANCH_JUMP,
	BRANCH_LEAVE, /* it ends frames, and is no plain return: longjmp, an exception or a retpoline */
};

struct branch {
	struct branch *next;
	const struct site *target;
	enum branch_kind kind;
};

struct site {
	struct site *next;
	uint64_t pc;
	struct location location;
	struct instruction instruction;
	Dwarf_Frame *row; /* NULL if there is none */

	enum comparison comparison;
	uint32_t faults;            /* of all visits */
	const struct site *entry;   /* where the call went that led to the first fault */
	bool is_wrong_for_outer;    /* some fault is not explained by the row describing the next frame out */
	bool saw_signed, saw_plain; /* the return address that the row gave */
	uint32_t handed_back_changed; /* at the target of a call: the registers that it did not preserve */
	struct branch *branches;
};

/* NULL if it was not added yet. */
struct site *sites_find(uint64_t pc);
struct site *sites_add(uint64_t pc, struct location location, struct instruction instruction);
void site_add_branch(struct site *site, const struct site *target, enum branch_kind kind);
/* trace.py reads the file, and describes its lines. */
void sites_write(const char *path);
