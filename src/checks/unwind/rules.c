#include "checks/unwind/rules.h"

const struct rule rule_unwind_wrong_cfa = {
	.id = "unwind/wrong-cfa",
	.severity = SEVERITY_ERROR,
	.summary = "the unwind table gives the wrong frame address",
	.meaning = "The canonical frame address (CFA) is the caller's stack pointer, and an unwinder finds "
		   "all else from it. Here the table's rule does not give it. An exception that passes "
		   "through a call in this range crashes; a profiler or debugger that stops in it shows a "
		   "wrong stack. A range with no call is only a warning, unless the check is required.",
	.bad = "stp x29, x30, [sp, #-32]!\n"
	       ".cfi_def_cfa_offset 16",
	.good = "stp x29, x30, [sp, #-32]!\n"
		".cfi_def_cfa_offset 32",
	.remedy = "Follow each change of the stack pointer with a .cfi_def_cfa directive, and put "
		  ".cfi_remember_state and .cfi_restore_state around an early return. If a compiler or a "
		  "binary rewriter made the code, report it there.",
};

const struct rule rule_unwind_wrong_saved_register = {
	.id = "unwind/wrong-saved-register",
	.severity = SEVERITY_ERROR,
	.summary = "the unwind table looks for a saved register in the wrong place",
	.meaning = "The return address, or a register that the caller wants back, is not where the table "
		   "says. Without the return address or the frame pointer, unwinding goes astray, and that "
		   "is an error. With another register wrong, a caller that catches an exception goes on "
		   "with a corrupt variable and a debugger shows one; that is a warning.",
	.bad = "str x19, [sp, #16]\n"
	       "mov x19, x0",
	.good = "str x19, [sp, #16]\n"
		".cfi_rel_offset x19, 16\n"
		"mov x19, x0",
	.remedy = "Announce each save with .cfi_offset before the register changes, and take it back with "
		  ".cfi_restore before its slot is reused.",
};

const struct rule rule_unwind_wrong_ra_state = {
	.id = "unwind/wrong-ra-state",
	.severity = SEVERITY_ERROR,
	.summary = "the unwind table is wrong about the signing of the return address",
	.meaning = "An unwinder authenticates the return address only where the table says that it is "
		   "signed, and with the key and the address that the table names. If any of that is wrong "
		   "it follows an invalid pointer. This shows only on processors with pointer "
		   "authentication.",
	.bad = "paciasp\n"
	       "stp x29, x30, [sp, #-16]!",
	.good = "paciasp\n"
		".cfi_negate_ra_state\n"
		"stp x29, x30, [sp, #-16]!",
	.remedy = "Put .cfi_negate_ra_state straight after each instruction that signs or authenticates the "
		  "return address, and .cfi_b_key_frame in a function that uses the B key.",
};

const struct rule rule_unwind_missing = {
	.id = "unwind/missing",
	.severity = SEVERITY_NOTE,
	.is_gap = true,
	.summary = "this code builds a frame, but no unwind table describes it",
	.meaning = "An exception cannot pass through this function, and a profiler or debugger has to guess "
		   "who called it. With --require unwind this is an error.",
	.bad = "f: stp x29, x30, [sp, #-16]!",
	.good = "f: .cfi_startproc\n"
		"stp x29, x30, [sp, #-16]!\n"
		".cfi_def_cfa_offset 16\n"
		".cfi_offset x29, -16\n"
		".cfi_offset x30, -8",
	.remedy = "Compile with -fasynchronous-unwind-tables, or add .cfi directives to the assembly.",
};

const struct rule rule_unwind_not_asynchronous = {
	.id = "unwind/not-asynchronous",
	.severity = SEVERITY_NOTE,
	.is_gap = true,
	.summary = "the unwind table is not asynchronous: it was checked only at calls",
	.meaning = "The table describes the finished frame, but not each step of building it and taking it "
		   "down. That is enough for exceptions. A profiler or a signal handler that stops in the "
		   "prologue or an epilogue gets a wrong stack. With --require unwind this is an error.",
	.remedy = "Compile with -fasynchronous-unwind-tables. On AArch64, Clang ignores that at -Oz.",
};

const struct rule rule_unwind_damaged = {
	.id = "unwind/damaged",
	.severity = SEVERITY_ERROR,
	.summary = "a record of the unwind tables is damaged",
	.meaning = "A CIE, an FDE or the index in .eh_frame_hdr cannot be read, or an unwinder cannot find "
		   "it. Unwinding through the code "
		   "that it describes fails, and that code's table was not checked.",
	.remedy = "Relink the file with --eh-frame-hdr, and suspect any tool that changed it after linking.",
};
