#include "checks/stack/protector_rules.h"

const struct rule rule_unchecked_exit = {
	.id = "stack-protector/unchecked-exit",
	.severity = SEVERITY_ERROR,
	.summary = "the function can leave without comparing its canary",
	.meaning = "The function puts a canary in its frame, but one path reaches this return or tail call "
		   "without finding the canary intact. An overflow on that path goes unnoticed, and the "
		   "saved registers and the return address are used as the overflow left them.",
	.bad = "str x1, [sp, #24]    // the canary\n"
	       "bl fill\n"
	       "cbz x0, done\n"
	       "ldr x2, [sp, #24]\n"
	       "ldr x1, [x19]        // __stack_chk_guard\n"
	       "cmp x1, x2\n"
	       "b.ne fail\n"
	       "done:\n",
	.good = "str x1, [sp, #24]    // the canary\n"
		"bl fill\n"
		"ldr x2, [sp, #24]\n"
		"ldr x1, [x19]        // __stack_chk_guard\n"
		"cmp x1, x2\n"
		"b.ne fail\n",
	.remedy = "In assembly, send every exit through the comparison. In compiled code this is a fault of "
		  "the compiler, or of a tool that rewrote the binary.",
};

const struct rule rule_exposed_return_address = {
	.id = "stack-protector/exposed-return-address",
	.severity = SEVERITY_ERROR,
	.summary = "an overflow of this allocation reaches the return address before the canary",
	.meaning = "alloca or a variable-length array lies below the fixed frame, and the saved return "
		   "address lies between it and the canary. An overflow can replace the return address "
		   "and leave the canary intact. GCC laid out AArch64 frames this way until September 2023 "
		   "(CVE-2023-4039).",
	.bad = "stp x29, x30, [sp, #-32]!\n"
	       "mov x29, sp\n"
	       "str x1, [x29, #24]   // the canary, above x30\n"
	       "sub sp, sp, x0\n",
	.good = "sub sp, sp, #32\n"
		"stp x29, x30, [sp, #16]\n"
		"add x29, sp, #16\n"
		"str x1, [x29, #-8]   // the canary, below x30\n"
		"sub sp, sp, x0\n",
	.remedy = "Rebuild with Clang, GCC 14 or later, or an older GCC that has the fix.",
};

const struct rule rule_unprotected_function = {
	.id = "stack-protector/unprotected-function",
	.severity = SEVERITY_ERROR,
	.summary = "the address of a local escapes from a function that has no canary",
	.meaning = "The function passes on or stores the address of a local array or variable, or writes "
		   "into one at a computed place. An overflow there reaches the return address unnoticed. "
		   "This is listed only with --require stack-protector.",
	.bad = "mov x0, sp\nbl fill\n",
	.good = "str x1, [sp, #24]    // the canary\nmov x0, sp\nbl fill\nldr x2, [sp, #24]\nldr x1, [x19]   "
		"     // __stack_chk_guard\ncmp x1, x2\nb.ne fail\n",
	.remedy = "Compile this file too with -fstack-protector-strong, and remove any no_stack_protector "
		  "attribute.",
};

const struct rule rule_protector_absent = {
	.id = "stack-protector/absent",
	.severity = SEVERITY_NOTE,
	.summary = "no function has a stack canary",
	.meaning = "Nothing in the file puts a canary in its frame. Either it was built without the stack "
		   "protector, or none of its functions has a local that the compiler would protect.",
	.remedy = "Compile with -fstack-protector-strong.",
};
