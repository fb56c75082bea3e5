# Macros for the x86-64 cases; see tests/support/cases.py.
	.section .note.GNU-stack, "", @progbits

	.macro local name
	.text
	.p2align 4
	.type \name, @function
\name:
	.endm

	.macro exported name
	.globl \name
	local \name
	.endm

	.macro finish name
	.size \name, . - \name
	.endm

	.macro features bits # 1 for IBT
	.pushsection .note.gnu.property, "a"
	.p2align 3
	.long 4, 16, 5
	.asciz "GNU"
	.long 0xc0000002, 4, \bits, 0
	.popsection
	.endm
