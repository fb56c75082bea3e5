/* What Linux and its dynamic loaders do differently on each machine. A part of `struct abi`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The stack of a file that has no PT_GNU_STACK. */
enum default_stack {
	DEFAULT_STACK_UNKNOWN,
	DEFAULT_STACK_NOT_EXECUTABLE,
	DEFAULT_STACK_EXECUTABLE_WITH_GLIBC, /* the kernel's is not, but glibc assumes that it must be */
	DEFAULT_STACK_EXECUTABLE,
};

/* Debian's name for the libraries of one form of the machine. */
struct multiarch_name {
	const char *triplet;
	uint8_t pointer_size;
	uint8_t byte_order; /* ELFDATA2* */
};

struct loading {
	enum default_stack default_stack;
	uint32_t largest_page; /* that kernels in common use have; 0 if it is not known */
	bool binds_in_got;     /* imports are called through the table at DT_PLTGOT, with no relocations */
	bool has_own_loader;   /* a driver or an interpreter loads its files, so the rules of processes do not
				  apply */
	struct multiarch_name multiarch[4];
};
