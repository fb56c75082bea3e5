/* Everything that differs between machines, as one constant table each. */
#pragma once

#include "isa/insn.h"

#include <stddef.h>

/* The part of an instruction that decides where control goes. */
struct insn_outline {
	uint64_t target; /* of a direct jump, branch or call */
	uint8_t length;
	enum insn_flow flow;
};

enum __attribute__((packed)) number_use {
	NUMBER_CONSTANT,  /* unsigned, in `immediate` */
	NUMBER_FROM_PC,   /* signed, and added to the instruction's address in `immediate` */
	NUMBER_FROM_PAGE, /* the same, from the start of its 4 KiB page */
	NUMBER_OFFSET,    /* unsigned, in `memory.offset` */
	NUMBER_SIGNED_OFFSET,
};

/* Bits of a 4-byte instruction that add (number << scale) to one member of it, and decide nothing else. */
struct number_field {
	uint32_t mask; /* selects the instructions, by their top 11 bits */
	uint32_t match;
	uint8_t position;
	uint8_t width;
	uint8_t scale;
	enum number_use use;
};

/* The protections that need help from the processor. */
enum protection {
	PROTECTION_NONE,
	PROTECTION_PAC_RET,
	PROTECTION_PAUTH,
	PROTECTION_BTI,
	PROTECTION_IBT,
	PROTECTION_GCS,
	PROTECTION_SHSTK,
	PROTECTION_COUNT,
};

/* How a file says that it was built for a protection: by any of these bits in a GNU property. */
struct protection_mark {
	uint32_t property; /* 0 if the machine lacks the protection */
	uint64_t bits;
	bool needs_header; /* the loader turns it on, and looks only where PT_GNU_PROPERTY points */

	/* Or, before linking, by a build attribute. */
	const char *subsection;
	uint8_t tag;
};

typedef void address_visitor(void *context, uint64_t address);

struct machine {
	const char *name;     /* "aarch64", "x86-64" */
	uint16_t elf_machine; /* EM_* */
	struct protection_mark marks[PROTECTION_COUNT];
	uint32_t attribute_section_type; /* SHT_* */

	uint8_t insn_alignment;
	uint8_t fixed_length;       /* of every instruction, so that code can be read backwards; else 0 */
	uint8_t call_lengths[3];    /* of the calls that name their callee or its slot; ends with 0 */
	uint8_t start_alignment;    /* of the places that are worth trying as the start of a function */
	uint8_t signal_entry_lead;  /* bytes by which a signal trampoline's unwind entry starts early */
	int32_t farthest_immediate; /* that an addition can hold */
	bool has_address_constants; /* code at a fixed address takes other addresses as plain numbers */
	bool has_outlined_frames;   /* compilers call routines that work in their caller's frame */
	bool pushes_arguments;      /* so that sp at a call is not sp at the call's exception handler */

	uint8_t stack_pointer;
	uint8_t frame_pointer;
	uint8_t link_register;         /* REG_NONE where calls push the return address */
	uint8_t shadow_stack_register; /* of the software shadow call stack, or REG_NONE */
	uint8_t call_push_size;        /* bytes that a call pushes */
	uint8_t stack_alignment;       /* of sp before a call */
	uint16_t red_zone;             /* bytes below sp that signals leave alone */
	regset callee_saved;           /* with the stack pointer */
	regset arguments;
	regset results;
	uint8_t first_argument;
	regset linker_registers; /* those that veneers and PLT stubs work in */

	uint8_t system_call_register;   /* holds the number of a Linux system call */
	uint16_t final_system_calls[2]; /* exit and exit_group */
	uint16_t signal_return_call;    /* rt_sigreturn */
	uint16_t clone_calls[2];        /* clone and clone3 */

	uint32_t default_guard_size;
	uint32_t caller_probe_slack;  /* at entry, the last touched address is at most this far above sp */
	uint32_t probe_overshoot;     /* how far compilers step past the guard in a variable allocation */
	int32_t canary_thread_offset; /* the canary's place after the thread pointer; 0 if it is a global */

	/*
	 * Decodes the instruction at `bytes`, of which `available` (at least 1) may be read. Never
	 * fails: what is no instruction gets FLOW_UNKNOWN and a length of `insn_alignment`.
	 */
	void (*decode)(const uint8_t *bytes, size_t available, uint64_t address, struct insn *insn);

	/* Several times cheaper than `decode`. It may give FLOW_NEXT where that gives FLOW_UNKNOWN. */
	struct insn_outline (*outline)(const uint8_t *bytes, size_t available, uint64_t address);

	/* How many of these bytes, in whole instructions, `outline` would surely give FLOW_NEXT for. May be
	 * NULL. */
	size_t (*straight_length)(const uint8_t *bytes, size_t available);

	/* For decode_cache.h; ends with a zeroed one. NULL unless all instructions are little-endian words.
	 */
	const struct number_field *number_fields;

	/* The length of the filler (a nop, zeros, a speculation barrier) that starts at `bytes`, or 0. */
	size_t (*padding_length)(const uint8_t *bytes, size_t available);

	/*
	 * Visits what any instruction within these bytes may take the address of, without knowing where
	 * instructions start. NULL unless a function's jump tables are found that way.
	 */
	void (*scan_addresses)(const uint8_t *bytes, size_t size, uint64_t address, address_visitor *visit,
			       void *context);

	/* Whether this FLOW_TRAP is a debugger's breakpoint, after which the program goes on. */
	bool (*is_breakpoint)(const struct insn *trap);

	/* Whether this instruction, at `bytes`, is one by which compilers build a trampoline on the stack. */
	bool (*builds_trampoline)(const struct insn *insn, const uint8_t *bytes);

	/* The LANDS_* kind that an indirect jump or call needs at its target; 0 if it needs none. */
	unsigned (*landing_kind)(const struct insn *branch);

	/* "x19", "rbx", "sp"; never NULL. */
	const char *(*register_name)(unsigned reg);

	/* The register with this DWARF number, or REG_NONE if instructions do not track it. */
	unsigned (*register_from_dwarf)(unsigned dwarf_number);
	uint8_t first_vector_columns[2]; /* DWARF numbers of REG_VECTOR_0, and of its wider form; else 0 */
	uint8_t vector_length_column;    /* the one that counts a vector's 8-byte parts; else 0 */
	uint8_t pc_column;
};

extern const struct machine machine_aarch64;
extern const struct machine machine_x86_64;

/* NULL when elfvet cannot decode this EM_* value. */
const struct machine *machine_find(unsigned elf_machine);
