#include "checks/abi/abi.h"

const struct rule rule_abi_clobbered_register = {
	.id = "abi/clobbered-register",
	.severity = SEVERITY_NOTE,
	.is_gap = true,
	.summary = "function returns with a callee-saved register changed",
	.meaning = "The function is exported, or its address is taken, so its callers expect this register "
		   "back as it was. A caller that keeps a variable there goes on with a wrong value, which "
		   "may show only with another compiler or option. With --require abi this is an error.",
	.bad = "\tfmov d8, x0\n\tret",
	.good = "\tstr d8, [sp, #-16]!\n\tfmov d8, x0\n\tldr d8, [sp], #16\n\tret",
	.remedy = "Save the register and restore it on every path, or use a scratch register.",
};

const struct rule rule_abi_below_stack = {
	.id = "abi/below-stack",
	.severity = SEVERITY_NOTE,
	.is_gap = true,
	.summary = "memory below the stack pointer is read",
	.meaning = "A signal handler may overwrite anything below the stack pointer at any time, apart from "
		   "the red zone of 128 bytes on x86-64. This instruction relies on such memory, so the "
		   "program fails now and then. With --require abi this is an error.",
	.bad = "\tstr x0, [sp, #-16]!\n\tadd sp, sp, #16\n\tldr x0, [sp, #-16]\n\tret",
	.good = "\tstr x0, [sp, #-16]!\n\tldr x0, [sp]\n\tadd sp, sp, #16\n\tret",
	.remedy = "Move the stack pointer down before storing, and up only after the last load.",
};

const struct rule rule_abi_misaligned_call = {
	.id = "abi/misaligned-call",
	.severity = SEVERITY_NOTE,
	.is_gap = true,
	.summary = "call is made on a misaligned stack",
	.meaning = "The stack pointer must be a multiple of 16 at a call. A callee that keeps vectors on the "
		   "stack crashes if it is not, and on AArch64 so does any access through it. With --require "
		   "abi this is an error.",
	.bad = "\tstr x30, [sp, #-8]!\n\tbl puts\n\tldr x30, [sp], #8\n\tret",
	.good = "\tstr x30, [sp, #-16]!\n\tbl puts\n\tldr x30, [sp], #16\n\tret",
	.remedy = "Round the frame up. On x86-64 the return address counts, so push an odd number of words.",
};
