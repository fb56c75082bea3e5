// `bad` lies in a section that is not marked as code, and has no unwind entry. The linker puts that section in the
// executable segment, so it runs.
// Right result: pac-ret/unprotected-return in `bad`.
	.macro function name, sign, authenticate
	.globl \name
	.type \name,%function
\name:	\sign
	stp x29, x30, [sp, #-16]!
	blr x0
	ldp x29, x30, [sp], #16
	\authenticate
	ret
	.size \name,.-\name
	.endm
	.text
	function good, paciasp, autiasp
	.section .constants,"a"
	.p2align 2
	function bad
