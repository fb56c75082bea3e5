/*
 * One decoded instruction, in a form that is the same for every machine.
 *
 * `reads` and `writes` are exact for the general registers. An analysis that does not know an
 * operation is therefore always safe if it forgets what it knew about the registers in `writes`.
 * Register fields that an instruction does not use hold REG_NONE; other unused fields are zero.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* General registers carry their DWARF numbers, all below REG_GENERAL_COUNT. */
enum {
	REG_GENERAL_COUNT = 32,
	REG_VECTOR_0 = 32, /* v0 to v31 (and z0 to z31) on AArch64; not tracked on x86-64 */
	REG_COUNT = 64,
	REG_THREAD = 0xfc, /* as a memory base: the thread pointer (%fs) */
	REG_MEMORY = 0xfd, /* as an operand: the value that `memory` addresses (x86-64) */
	REG_ZERO = 0xfe,   /* as stored data: xzr */
	REG_NONE = 0xff,
};

typedef uint64_t regset;

#define REGSET_GENERAL ((regset)0xffffffff)

/* The set that holds just `reg`; empty for REG_NONE and the other pseudo-registers. */
static inline regset regset_of(unsigned reg)
{
	return (regset)(reg < REG_COUNT) << reg % REG_COUNT;
}

static inline bool regset_has(regset set, unsigned reg)
{
	return (set & regset_of(reg)) != 0;
}

/* Declares `reg` and runs the next statement for each member of `set`, lowest first. */
#define regset_for_each(reg, set)                                                                            \
	for (regset reg##_rest = (set), reg; reg##_rest && ((reg) = __builtin_ctzll(reg##_rest), true);      \
	     reg##_rest &= reg##_rest - 1)

enum __attribute__((packed)) insn_flow {
	FLOW_NEXT,
	FLOW_JUMP,          /* to `immediate` */
	FLOW_BRANCH,        /* to `immediate` if `condition` holds */
	FLOW_CALL,          /* to `immediate` */
	FLOW_INDIRECT_JUMP, /* to `target_reg` */
	FLOW_INDIRECT_CALL, /* to `target_reg` */
	FLOW_RETURN,        /* to `target_reg` */
	FLOW_TRAP,          /* brk, udf, hlt, ud2, int3 (code in `immediate`); eret, iret and the like */
	FLOW_UNKNOWN,       /* the bytes are no instruction */
};

/*
 * "operand" below is (extend(src2) << shift) + immediate, where a missing src2 counts as zero.
 * Results are `width` bytes wide and zero-extended. A write that keeps part of the old value
 * (%al, %ax) is OP_OTHER. `dst` is REG_NONE when only the flags are kept: cmp is OP_SUB, cmn is
 * OP_ADD, and tst and test are OP_AND. An immediate that is added, subtracted or multiplied by keeps
 * its sign; a constant, a mask or a compared value is what `width` bytes hold. On x86-64 `dst` may be
 * REG_MEMORY. For a load or store `width` counts the memory's bytes, and `memory.writeback` applies
 * whatever the operation is.
 */
enum __attribute__((packed)) insn_op {
	OP_OTHER,
	OP_NOP,          /* only the forms used as padding; other hints are OP_OTHER */
	OP_COPY,         /* dst = extend(src) << shift: mov, uxtb, sxtw, movzx, lsl, ubfiz of a whole part */
	OP_CONSTANT,     /* dst = immediate; also `xor %eax, %eax` */
	OP_ADDRESS,      /* dst = immediate, computed from the pc: adr, adrp, lea from %rip */
	OP_INSERT,       /* dst = src with the 16 bits at `shift` replaced by immediate: movk */
	OP_ADD,          /* dst = src + operand (src may be REG_NONE); also lea and inc */
	OP_SUB,          /* dst = src - operand (src is REG_NONE for neg) */
	OP_AND,          /* dst = src & operand */
	OP_OR,           /* dst = src | operand */
	OP_XOR,          /* dst = src ^ operand */
	OP_MULTIPLY,     /* dst = src * operand */
	OP_SHIFT_RIGHT,  /* dst = (src >> shift) & immediate, unsigned: lsr, ubfx, shr */
	OP_SELECT,       /* dst = condition ? src : src2, where REG_NONE is zero: csel, cmov */
	OP_ADD_SCALED,   /* dst = src + immediate * (vector length in bytes / 16): addvl, rdvl, cntb, incb */
	OP_LOAD,         /* dst, then dst2 = extend(memory); each `width` bytes of it */
	OP_STORE,        /* memory = src, then src2; each `width` bytes. src is REG_NONE for a constant. */
	OP_SIGN,         /* dst = dst signed with `key` and the modifier src2 (REG_NONE: zero) */
	OP_AUTHENTICATE, /* dst = dst authenticated likewise */
	OP_STRIP,        /* dst = dst without its signature */
	OP_PAD,          /* bti, endbr64 */
	OP_SYSTEM_CALL,  /* svc, syscall; `writes` has the registers that Linux changes */
	OP_DIVIDE,       /* dst = src / src2, unsigned; x86-64 divides dst2:src, leaving the rest in dst2 */
	OP_SHADOW_STACK, /* pushes, pops or switches the processor's shadow stack: gcspopm, incssp, rstorssp
			  */
};

enum __attribute__((packed)) insn_extend {
	EXTEND_NONE,
	EXTEND_U8,
	EXTEND_U16,
	EXTEND_U32,
	EXTEND_S8,
	EXTEND_S16,
	EXTEND_S32,
	EXTEND_S8_TO_32, /* loads only, whose `width` is the memory's: ldrsb w0, movsbl */
	EXTEND_S16_TO_32,
};

/*
 * With INSN_READS_FLAGS a condition relates the two sides of the last OP_SUB that wrote the flags.
 * Without it (cbz, tbz, cb<cc>, jrcxz) it relates `src` to `src2`, or to `compared` when src2 is
 * REG_NONE.
 */
enum __attribute__((packed)) insn_condition {
	COND_OTHER,
	COND_EQUAL,
	COND_NOT_EQUAL,
	COND_BELOW, /* unsigned */
	COND_BELOW_OR_EQUAL,
	COND_ABOVE,
	COND_ABOVE_OR_EQUAL,
	COND_LESS, /* signed */
	COND_LESS_OR_EQUAL,
	COND_GREATER,
	COND_GREATER_OR_EQUAL,
	COND_BIT_CLEAR, /* bit number `compared` of src */
	COND_BIT_SET,
};

enum __attribute__((packed)) insn_key {
	KEY_NONE,
	KEY_IA,
	KEY_IB,
	KEY_DA,
	KEY_DB,
};

/* Kinds of indirect branch. An instruction's `pad` is the set of those that may land on it. */
enum {
	LANDS_CALL = 1,        /* blr; any tracked call on x86-64 */
	LANDS_JUMP = 2,        /* br through another register; any tracked jump on x86-64 */
	LANDS_LINKER_JUMP = 4, /* br x16 or x17 */
};

enum {
	INSN_READS_FLAGS = 1 << 0,
	INSN_WRITES_FLAGS = 1 << 1,
	INSN_AUTHENTICATES = 1 << 2, /* checks its target or base with `key` first: retaa, braa, ldraa */
	INSN_PC_MODIFIER = 1 << 3,   /* PAuth_LR forms, and pacm, which makes the next instruction one */
	INSN_PAGE = 1 << 4,          /* adrp: the result is only the page of an address */
	INSN_UNTRACKED = 1 << 5,     /* notrack: the branch needs no landing pad */
	INSN_EXCLUSIVE = 1 << 6,     /* part of a load-exclusive and store-exclusive pair */
	INSN_PC_RELATIVE = 1 << 7,   /* the encoding's meaning depends on where it stands */
};

enum {
	ADDRESS_PAGE_SIZE = 4096 /* of INSN_PAGE */
};

enum {
	ACCESS_READ = 1 << 0,
	ACCESS_WRITE = 1 << 1,
	ACCESS_SCALED = 1 << 2,       /* offset and size are in units of (vector length in bytes / 16) */
	ACCESS_MAY_SKIP = 1 << 3,     /* predicated, first-fault or counted: it may touch nothing */
	ACCESS_SCATTERED = 1 << 4,    /* vector indices or bases: the address is not as described */
	ACCESS_STEP_UNKNOWN = 1 << 5, /* `writeback` moves by a run-time amount */
};

/*
 * The address is base + (extend(index) << shift) + offset, with the registers as they were before
 * the instruction. A pc-relative or absolute address has no base. Prefetches access nothing.
 *
 * Afterwards `writeback` holds base + the instruction's `immediate`. So push is a store at -8 with
 * an immediate of -8, and leave is a load from %rbp that writes back to %rsp. An x86-64 call
 * describes only its target operand here: its push, and the pop of ret, are implied by the flow.
 */
struct memory_access {
	int64_t offset;
	uint16_t size; /* bytes in all; 0 when only known at run time */
	uint8_t kind;  /* ACCESS_*; 0 when the instruction accesses no memory */
	uint8_t base;
	uint8_t index;
	uint8_t shift;
	enum insn_extend extend;
	uint8_t writeback;
};

struct insn {
	uint64_t address;
	regset reads;  /* of the vector registers, only those that are stored */
	regset writes; /* a call writes just the link register; the callee's effects are not here */
	int64_t immediate;
	struct memory_access memory;
	uint8_t length;
	uint8_t width; /* operand size in bytes */
	enum insn_flow flow;
	enum insn_op op;
	uint8_t dst;
	uint8_t dst2;
	uint8_t src;
	uint8_t src2;
	uint8_t shift;
	enum insn_extend extend;
	enum insn_condition condition;
	uint8_t compared;
	uint8_t target_reg; /* REG_MEMORY for `jmp *8(%rax)`, REG_NONE for an x86-64 ret */
	enum insn_key key;
	uint8_t pad;        /* LANDS_* */
	uint8_t attributes; /* INSN_* */
};

_Static_assert(sizeof(struct insn) == 64, "an instruction fills one cache line");

static inline uint64_t insn_end(const struct insn *insn)
{
	return insn->address + insn->length;
}

static inline uint64_t insn_target(const struct insn *insn)
{
	return (uint64_t)insn->immediate;
}

static inline bool flow_is_call(enum insn_flow flow)
{
	return flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL;
}

/* Whether `immediate` is the target. */
static inline bool flow_is_direct(enum insn_flow flow)
{
	return flow == FLOW_JUMP || flow == FLOW_BRANCH || flow == FLOW_CALL;
}

static inline bool insn_is_call(const struct insn *insn)
{
	return flow_is_call(insn->flow);
}

static inline bool insn_reads_fixed_address(const struct insn *insn)
{
	return ((insn->memory.kind & ACCESS_READ) != 0) & (insn->memory.base == REG_NONE);
}

static inline bool insn_authenticates(const struct insn *insn)
{
	return (insn->attributes & INSN_AUTHENTICATES) != 0;
}

static inline uint64_t extend_value(uint64_t value, enum insn_extend extend)
{
	switch (extend) {
	case EXTEND_U8:
		return (uint8_t)value;
	case EXTEND_U16:
		return (uint16_t)value;
	case EXTEND_U32:
		return (uint32_t)value;
	case EXTEND_S8:
		return (uint64_t)(int8_t)value;
	case EXTEND_S16:
		return (uint64_t)(int16_t)value;
	case EXTEND_S32:
		return (uint64_t)(int32_t)value;
	case EXTEND_S8_TO_32:
		return (uint32_t)(int8_t)value;
	case EXTEND_S16_TO_32:
		return (uint32_t)(int16_t)value;
	default:
		return value;
	}
}

/* The condition that holds on the other edge of a branch. */
static inline enum insn_condition condition_negate(enum insn_condition condition)
{
	static const enum insn_condition negated[] = {
		[COND_OTHER] = COND_OTHER,           [COND_EQUAL] = COND_NOT_EQUAL,
		[COND_NOT_EQUAL] = COND_EQUAL,       [COND_BELOW] = COND_ABOVE_OR_EQUAL,
		[COND_BELOW_OR_EQUAL] = COND_ABOVE,  [COND_ABOVE] = COND_BELOW_OR_EQUAL,
		[COND_ABOVE_OR_EQUAL] = COND_BELOW,  [COND_LESS] = COND_GREATER_OR_EQUAL,
		[COND_LESS_OR_EQUAL] = COND_GREATER, [COND_GREATER] = COND_LESS_OR_EQUAL,
		[COND_GREATER_OR_EQUAL] = COND_LESS, [COND_BIT_CLEAR] = COND_BIT_SET,
		[COND_BIT_SET] = COND_BIT_CLEAR,
	};

	return negated[condition];
}
