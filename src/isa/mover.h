/*
 * Writes what `optimize` and `instrument` need of a machine's code, in instructions of any length. Each
 * function appends to `code`, whose end will be loaded at `address`. The verifier must not use this: it has
 * isa/matcher.h.
 */
#pragma once

#include "base/buffer.h"
#include "isa/insn.h"

/* A direct jump, or a conditional branch. */
struct branch {
	struct span test; /* a conditional branch that tests the same; empty for a jump */
	bool inverts;
	bool is_short; /* where there is a form that takes fewer bytes */
};

enum {
	MOST_COUNTER_PARTS = 4
};

/* Instructions of a counter during which sp is equally far below the program's. */
struct counter_part {
	uint8_t size;
	uint8_t stack_use;
};

struct mover {
	int64_t reach; /* of a jump or a call that is not short */
	struct span nop;
	uint8_t filler; /* a trap, for the rest of an instruction that a jump has overwritten */

	/* Whether this INSN_PC_RELATIVE instruction can be made again in code that starts at `address`. */
	bool (*can_move)(const struct insn *insn, struct span bytes, uint64_t address);
	/* Does what the instruction, which is no direct transfer, did at `origin`. */
	void (*copy)(struct buffer *code, uint64_t address, struct span bytes, uint64_t origin);
	void (*call)(struct buffer *code, uint64_t address, struct span call, uint64_t target);
	void (*branch)(struct buffer *code, uint64_t address, struct branch branch, uint64_t target);
	bool (*reaches)(uint64_t address, struct branch branch, uint64_t target);
	/* Whether an erratum forbids this instruction right after that code. May be NULL. */
	bool (*must_separate)(struct span code, struct span next);

	/* For a jump table that `load`, with these bytes, reads. */
	void (*compare_index)(struct buffer *code, const struct insn *load, uint32_t count);
	struct span test_above_or_equal;
	/* Like `load`, but from a table at `offset` from its base. Entries of 4 bytes have a sign. */
	void (*load_entry)(struct buffer *code, const struct insn *load, unsigned entry_size, int64_t offset);
	/* It keeps the flags. */
	void (*add)(struct buffer *code, unsigned sum, unsigned left, unsigned right);

	/* Adds 1, atomically, to the 8 bytes at `counter`. Gives the number of parts. */
	size_t (*count)(struct buffer *code, uint64_t address, uint64_t counter, bool keeps_flags,
			struct counter_part parts[MOST_COUNTER_PARTS]);
	bool counting_changes_flags;  /* unless it is told to keep them, which is slower */
	struct span counting_startup; /* see rewrite/instrument/startup.c */
};
