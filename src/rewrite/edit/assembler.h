/*
 * Turns lists of edits, which know no machine, into code. The caller fills `edits` for one function at a
 * time; the assembler gives each branch the shortest form that reaches, and notes where all bytes came from.
 */
#pragma once

#include "isa/mover.h"
#include "rewrite/edit/copies.h"

#define NO_LABEL UINT32_MAX

enum __attribute__((packed)) edit_kind {
	EDIT_COPY,   /* of the old instruction `bytes`, which may stand anywhere */
	EDIT_MOVE,   /* the same, for one with a pc-relative operand */
	EDIT_INSERT, /* `bytes` are new instructions that may stand anywhere */
	EDIT_CALL,   /* like the old call `bytes` */
	EDIT_BRANCH, /* with the test of the conditional branch `bytes`; with none, a jump */
	EDIT_COUNT,  /* adds 1 to the counter at `target` */
};

/* In the order in which they are tried. */
enum __attribute__((packed)) branch_form {
	BRANCH_SHORT,
	BRANCH_NEAR,
	BRANCH_TO_STUB,   /* a jump that waits for the next place that control does not fall into */
	BRANCH_OVER_JUMP, /* with the opposite test */
};

struct edit {
	enum edit_kind kind;
	bool inverts;     /* the test */
	bool keeps_flags; /* of a counter */
	bool ends_path;   /* control does not go on to the next edit */
	bool stays_old;   /* `target` is meant as it is, though it may have a copy */
	bool is_late;     /* `target` is an old address, whose copy has no place yet */
	uint32_t label;   /* of a branch or call: the edit that it leads to, or NO_LABEL for `target` */
	uint64_t target;
	uint64_t origin; /* the old instruction before which the program is in this state */
	struct span bytes;

	/* Set by the assembler. */
	enum branch_form form;
	uint64_t address;
	uint64_t far_jump; /* the address of the jump, in the last two forms */
};

/* Starts zeroed but for the first three. */
struct assembler {
	const struct mover *mover;
	uint64_t address; /* of the code */
	uint64_t limit;   /* that it will not reach */
	VECTOR(struct edit) edits;

	struct buffer code;
	struct copies copies;

	VECTOR(uint32_t) stubs;   /* the edits that wait for one */
	VECTOR(struct edit) late; /* each a single branch or call */
};

/* Appends the code of `edits`, the last of which ends a path. They then hold their addresses. */
void assembler_add_function(struct assembler *assembler, uint64_t old_start, uint64_t old_end);
/* Once all functions are added: fills in the targets that came late. */
void assembler_finish(struct assembler *assembler, uint64_t (*copy_of)(const void *context, uint64_t old),
		      const void *context);
void assembler_deinit(struct assembler *assembler);
