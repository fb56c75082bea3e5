/*
 * What the registers and the stack hold before each instruction of a function, on every path: stack
 * addresses, and the values that the caller wants back (its registers and the return address).
 *
 * Frames are immutable and shared. Most instructions change nothing here, and then the next one has
 * the same frame, so a client can skip its work while the pointer stays the same.
 */
#pragma once

#include "discover/function.h"

/* What a value is counted from. */
enum {
	FRAME_UNKNOWN,
	FRAME_CONSTANT, /* zero; only tracked in functions that move sp by a register */

	/* Stack addresses. Two with the same base, FRAME_MIXED aside, are a known distance apart. */
	FRAME_CFA,     /* the caller's sp before its call */
	FRAME_ALIGNED, /* the result of rounding a FRAME_CFA address down */
	FRAME_MOVED,   /* where sp was after it last moved by a run-time amount */
	FRAME_MIXED,   /* somewhere on the stack: paths disagree, as they do in a probe loop */

	FRAME_RETURN_ADDRESS,
	FRAME_ENTRY_VALUE, /* plus the number of a callee-saved register other than sp */
};

enum {
	FRAME_UNSIGNED,
	FRAME_SIGNED,
	FRAME_SIGNED_WITH_PC,
	FRAME_MAYBE_SIGNED, /* paths disagree */
};

/* base + offset + scaled * (vector length in bytes / 16). Fields that do not apply are zero. */
struct frame_value {
	union {
		struct {
			int32_t offset;
			int16_t scaled;
			uint8_t base;
			uint8_t signing; /* of FRAME_RETURN_ADDRESS */
		};
		uint64_t bits; /* all of those, which lets the compiler keep them in one register */
	};
};

/* Eight bytes of the stack; of a vector register, its low eight. */
struct frame_slot {
	struct frame_value address;
	struct frame_value value;
};

struct frame {
	regset known;  /* registers that are not FRAME_UNKNOWN; a vector one then has its entry value */
	regset intact; /* the callee-saved registers, but for sp, that have their entry values */
	/*
	 * Registers whose entry value went, on some path, where the analysis cannot follow it, such as
	 * memory at an unknown address. The link register stands for the return address.
	 */
	regset untraced;
	const struct frame_slot *slots; /* they stay after a pop, until a store or a call overwrites them */
	uint32_t slot_count;
	int32_t lowest_slot; /* bounds on the offsets of their addresses */
	int32_t highest_slot;
	struct frame_value registers[REG_GENERAL_COUNT];
};

struct frame_analysis {
	const struct function *function;
	const struct graph *graph;
	const struct frame *entry;
	const struct frame **before; /* by instruction; never NULL */
	regset kept; /* callee-saved registers whose entry value goes to the stack, or may be swapped back */
	bool is_fixed;         /* sp is surely always FRAME_CFA plus a plain offset */
	int32_t lowest_offset; /* if so, no sp and no access at a known address lies below this */

	/* These may count frames that a later round has replaced. */
	uint32_t sp_bits;       /* those that are set in any offset of sp */
	bool reads_below_stack; /* frame_depth_below_stack() is positive for some read */
};

/* The frame just after a call. */
struct frame *frame_at_call(const struct machine *machine, struct arena *arena);

/* The result lies in the function's arena; it is NULL if that is past the budget of steps or memory. */
struct frame_analysis *frame_analyse(const struct function *function, const struct frame *entry);

/*
 * The same again, but a slot is gone once it is popped. A table may go on naming such a slot for a while, but
 * one that is being written must not come back to it when the stack grows again.
 */
struct frame_analysis *frame_analyse_strictly(const struct frame_analysis *lenient);

static inline const struct frame *frame_before(const struct frame_analysis *analysis, const struct insn *insn)
{
	return analysis->before[insn - analysis->graph->insns];
}

static inline struct frame_value frame_entry_value(unsigned reg)
{
	return (struct frame_value){.base = (uint8_t)(FRAME_ENTRY_VALUE + reg)};
}

/* Any register number will do, REG_NONE too. */
static inline struct frame_value frame_register(const struct frame *frame, unsigned reg)
{
	if (reg < REG_GENERAL_COUNT)
		return frame->registers[reg];
	return regset_has(frame->known, reg) ? frame_entry_value(reg) : (struct frame_value){0};
}

static inline bool frame_value_equal(struct frame_value left, struct frame_value right)
{
	return left.bits == right.bits;
}

static inline bool frame_value_is_stack(struct frame_value value)
{
	return value.base >= FRAME_CFA && value.base <= FRAME_MIXED;
}

/* Whether it names one place on the stack, so that it can be the address of a slot. */
static inline bool frame_value_is_place(struct frame_value value)
{
	return value.base >= FRAME_CFA && value.base < FRAME_MIXED;
}

/* What the stack holds at `address`. */
static inline struct frame_value frame_load(const struct frame *frame, struct frame_value address)
{
	if (address.offset < frame->lowest_slot || address.offset > frame->highest_slot)
		return (struct frame_value){0};
	for (uint32_t i = 0; i < frame->slot_count; i++) {
		if (frame_value_equal(frame->slots[i].address, address))
			return frame->slots[i].value;
	}
	return (struct frame_value){0};
}

/* The sum of a constant or a stack address and a distance; FRAME_UNKNOWN for other values. */
static inline struct frame_value frame_value_add(struct frame_value value, int64_t offset, int64_t scaled)
{
	if (value.base == FRAME_MIXED || (offset == 0 && scaled == 0))
		return value;
	if (value.base == FRAME_UNKNOWN || value.base > FRAME_MIXED)
		return (struct frame_value){0};
	if (__builtin_add_overflow(value.offset, offset, &value.offset) ||
	    __builtin_add_overflow(value.scaled, scaled, &value.scaled))
		return (struct frame_value){.base = value.base == FRAME_CONSTANT ? FRAME_UNKNOWN
										 : FRAME_MIXED};
	return value;
}

/* The address that an instruction accesses, given the frame before it. */
struct frame_value frame_address(const struct frame *frame, const struct insn *insn);

/* How far below the red zone the instruction's memory starts. Not positive if it does not, or for a push. */
int64_t frame_depth_below_stack(const struct machine *machine, const struct frame *frame,
				const struct insn *insn);

/*
 * Some runtimes call a routine to probe a large frame, with the size in a register that they then
 * take from sp. Returns that register if this is such a call, else REG_NONE.
 */
unsigned frame_probed_size_register(const struct machine *machine, const struct graph *graph,
				    const struct insn *call);

/* `or $0, (%rsp)` and the like write back what they read. */
static inline bool insn_is_probe(const struct insn *insn)
{
	return (insn->op == OP_OR || insn->op == OP_XOR || insn->op == OP_ADD || insn->op == OP_SUB) &&
	       insn->dst == REG_MEMORY && insn->src2 == REG_NONE && insn->immediate == 0;
}
