/*
 * What a machine's ELF and DWARF supplements say, as one constant descriptor in isa/NAME/abi.c. It is
 * enough for reading a file's tables; a machine whose code is decoded also has isa/machine.h.
 * Any member may be zero. Each list ends with a zeroed entry.
 */
#pragma once

#include "isa/loading.h"
#include "isa/relocation.h"

#include <stddef.h>

/* DWARF registers `first` to `last` are the prefix and a number that counts up from `number`. */
struct register_family {
	uint8_t first;
	uint8_t last;
	int8_t number; /* -1: the prefix is the whole name */
	const char *prefix;
};

struct llvm_names {
	const char *backend; /* as in LLVMInitializeX86Disassembler */
	const char *triple;
	const char *features;
};

struct abi {
	const char *name;

	/* Those of unwind tables; with a decoder, all that give the address of code, data or a GOT slot. */
	const struct static_relocation *static_relocations;
	const struct dynamic_relocation *dynamic_relocations;
	struct packed_relocations signed_pointers;
	bool has_chained_relocations; /* a 64-bit r_info is a symbol, then bytes that name three types */

	/* Columns are DWARF register numbers. */
	const struct register_family *registers; /* the first that fits gives the name */
	uint8_t return_address_column;           /* the usual one */
	uint8_t ra_state_column;                 /* if return addresses can be signed */
	uint8_t pc_column;                       /* a rule that names it cannot be given to moved code */
	uint8_t first_window_column;             /* DW_CFA_GNU_window_save puts these at the CFA */
	uint8_t window_size;

	struct llvm_names llvm;
	struct loading loading;

	/* Every machine with a decoder has these, for copying its code. */
	const struct mover *mover;
	const struct matcher *matcher;
	/* Both or neither: for repairs that change the words of its code. */
	const struct encoder *encoder;
	const struct recognizer *recognizer;
};

/* By EM_* value. Never NULL: an unknown machine gets an empty descriptor. */
const struct abi *abi_find(unsigned elf_machine);

/* The next EM_* value above this one that has a descriptor; 0 after the last, and before the first. */
unsigned abi_next_machine(unsigned elf_machine);
