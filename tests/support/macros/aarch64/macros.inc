// Macros for the AArch64 cases; see tests/support/cases.py.
	.arch armv8.5-a
	.section .note.GNU-stack, "", %progbits

	// Once stripped, a local function is known only from its code and its callers.
	.macro local name
	.text
	.p2align 2
	.type \name, %function
\name:
	.endm

	.macro exported name
	.globl \name
	local \name
	.endm

	.macro finish name
	.size \name, . - \name
	.endm

	.macro features bits // 1 for BTI, 2 for PAC
	.pushsection .note.gnu.property, "a"
	.p2align 3
	.word 4, 16, 5
	.asciz "GNU"
	.word 0xc0000000, 4, \bits, 0
	.popsection
	.endm

	.macro enter
	paciasp
	stp x29, x30, [sp, #-16]!
	.endm

	.macro leave
	ldp x29, x30, [sp], #16
	autiasp
	.endm

	// The same, between .cfi_startproc and .cfi_endproc.
	.macro described_enter
	paciasp
	.cfi_negate_ra_state
	stp x29, x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset 29, -16
	.cfi_offset 30, -8
	.endm

	.macro described_return
	.cfi_remember_state
	ldp x29, x30, [sp], #16
	.cfi_def_cfa_offset 0
	autiasp
	.cfi_negate_ra_state
	ret
	.cfi_restore_state
	.endm

	// _start calls `bad`, or `good` with --defsym GOOD=1, through a pointer, and exits with 0.
	.macro driver argument=0
	exported _start
	bti c
	.ifdef GOOD
	adr x9, good
	.else
	adr x9, bad
	.endif
	mov x0, #\argument
	blr x9
	mov x0, #0
	mov x8, #93
	svc #0
	brk #1
	finish _start
	.endm

	// Go's table of two functions, which lie between the labels `text` and `end`.
	.macro go_table first, first_name, second, second_name
	.section .gopclntab, "aw"
	.p2align 3
table:
	.word 0xfffffff1
	.byte 0, 0, 4, 8
	.quad 2, 0, text, names - table, 0, 0, 0, functions - table
names:
1:	.asciz "\first_name"
2:	.asciz "\second_name"
	.p2align 3
functions:
	.word \first - text, 3f - functions
	.word \second - text, 4f - functions
	.word end - text
3:	.word \first - text, 1b - names
4:	.word \second - text, 2b - names
	.endm
