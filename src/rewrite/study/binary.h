/* A linked file with its unwind table, as both the rewriter and the verifier read it. */
#pragma once

#include "cfi/encode/handlers.h"
#include "cfi/encode/timeline.h"
#include "elf/copy_map.h"
#include "isa/machine.h"
#include "isa/matcher.h"

/* The sections that hold added code and exception tables. */
#define LAYOUT_TABLES_SECTION ".rodata.elfvet"
#define COUNTING_CODE_SECTION ".text.counting"
#define REPAIR_CODE_SECTION ".text.repair"
#define REPAIR_EXCEPTIONS_SECTION ".gcc_except_table.repair"

struct binary {
	const struct image *image;
	const struct machine *machine;
	const struct matcher *matcher;
	const struct recognizer *recognizer; /* NULL on a machine whose code `repair` cannot change */
	struct cfi_table table;              /* .eh_frame alone: that is what running programs unwind with */
	struct cfi_rows *scratch;
	struct code_study *study; /* see study.h */
};

/*
 * Fails unless the image is a little-endian executable or shared object, for a machine whose code can be
 * read, whose unwind table is sound and agrees with its index. Call binary_close() whatever the result.
 */
bool binary_open(struct binary *binary, const struct image *image, struct error *error);
void binary_close(struct binary *binary);

/* .eh_frame, if the program hands it to the unwinder itself, and so would not see a new one; else NULL. */
const struct cfi_section *binary_registered_table(const struct binary *binary);

/* Whether no loader changes the pointers that are stored at this address. */
bool binary_is_fixed_at(const struct binary *binary, uint64_t address);

/* From `address` to the end of its executable segment; empty if no instruction can start there. */
struct span binary_code_at(const struct binary *binary, uint64_t address);
/* The bytes of an FDE's code; none unless they are all in one executable segment, and aligned. */
struct span binary_code_of(const struct binary *binary, const struct cfi_fde *fde);
/* The four bytes at `address`; 0 if no executable segment has them. */
uint32_t binary_word(const struct binary *binary, uint64_t address);
/* Gives the instruction's bytes. Where there is no code, it is a trap or unknown, and its bytes are zeros. */
struct span binary_decode(const struct binary *binary, uint64_t address, struct insn *insn);
/* Whether a call may end at `address`. */
bool binary_follows_call(const struct binary *binary, uint64_t address);

/* A nop, or a landing pad that does nothing else. Copies leave both out. */
static inline bool insn_is_idle(const struct insn *insn)
{
	return insn->op == OP_NOP || insn->op == OP_PAD;
}

/* If the instruction at `address` is idle or a plain jump, moves `address` to where control goes. */
bool binary_step_silently(const struct binary *binary, uint64_t *address, struct insn *insn);

/* The rows and the exception table of one FDE. Starts zeroed, and can be loaded again and again. */
struct unwinding {
	struct cfi_timeline timeline;
	struct cfi_handlers handlers; /* no sites if the FDE has no LSDA */
};

/* False if either cannot be read, or would not mean the same for a copy of the code. */
bool unwinding_load(struct unwinding *unwinding, const struct binary *binary, const struct cfi_fde *fde);
void unwinding_deinit(struct unwinding *unwinding);
