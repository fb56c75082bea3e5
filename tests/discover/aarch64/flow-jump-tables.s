// Each shape of table has an arm that lacks its pad and returns unprotected.
	.include "macros.inc"
	features 3
// GCC: signed entries around an anchor, with the table's address kept across a call.
exported gcc
	enter
	adrp x19, .Lgcc_table
	add x19, x19, :lo12:.Lgcc_table
	bl getchar
	cmp w0, #2
	b.hi .Lgcc_out
	ldrh w1, [x19, w0, uxtw #1]
	adr x2, .Lgcc_2
	add x1, x2, w1, sxth #2
	br x1
.Lgcc_0:
	bti j
	b .Lgcc_out
.Lgcc_1:
	mov w0, #1 // expect: bti/missing-pad
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
.Lgcc_2:
	bti j
.Lgcc_out:
	leave
	ret
finish gcc
	.section .rodata
	.p2align 2
.Lgcc_table:
	.hword (.Lgcc_0 - .Lgcc_2) / 4, (.Lgcc_1 - .Lgcc_2) / 4, (.Lgcc_2 - .Lgcc_2) / 4
// What follows the table is no entry.
	.hword -1

// Clang at -O0: the index goes through the stack.
exported spilled
	enter
	str x0, [sp]
	subs x8, x0, #2
	b.hi .Lspilled_out
	ldr x11, [sp]
	adrp x10, .Lspilled_table
	add x10, x10, :lo12:.Lspilled_table
.Lspilled_anchor:
	adr x8, .Lspilled_anchor
	ldrsw x9, [x10, x11, lsl #2]
	add x8, x8, x9
	br x8
.Lspilled_0:
	bti j
	b .Lspilled_out
.Lspilled_1:
	mov w0, #1 // expect: bti/missing-pad
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
.Lspilled_2:
	bti j
.Lspilled_out:
	leave
	ret
finish spilled
	.section .rodata
	.p2align 2
.Lspilled_table:
	.word .Lspilled_0 - .Lspilled_anchor, .Lspilled_1 - .Lspilled_anchor, .Lspilled_2 - .Lspilled_anchor

// No bounds check, because the default case cannot happen.
exported unbounded
	enter
	adrp x9, .Lunbounded_table
	add x9, x9, :lo12:.Lunbounded_table
	adr x10, .Lunbounded_0
	ldrb w11, [x9, x0]
	add x10, x10, x11, lsl #2
	br x10
.Lunbounded_0:
	bti j
	b .Lunbounded_out
.Lunbounded_1:
	mov w0, #1 // expect: bti/missing-pad
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
.Lunbounded_2:
	bti j
.Lunbounded_out:
	leave
	ret
finish unbounded
	.section .rodata
	.p2align 2
.Lunbounded_table:
	.byte (.Lunbounded_0 - .Lunbounded_0) / 4, (.Lunbounded_1 - .Lunbounded_0) / 4, (.Lunbounded_2 - .Lunbounded_0) / 4
	.byte 0xff

// Assembly: the table is in the code, and its entries are subtracted.
exported backwards
	enter
	and w0, w0, #3
	adr x9, .Lbackwards_table
	ldrh w8, [x9, w0, uxtw #1]
	sub x9, x9, w8, uxtw
	br x9
.Lbackwards_0:
	bti j
	b .Lbackwards_out
.Lbackwards_1:
	mov w0, #1 // expect: bti/missing-pad
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
.Lbackwards_2:
	bti j
.Lbackwards_out:
	leave
	ret
finish backwards
.Lbackwards_table:
	.hword .Lbackwards_table - .Lbackwards_0, .Lbackwards_table - .Lbackwards_1, .Lbackwards_table - .Lbackwards_2, .Lbackwards_table - .Lbackwards_2

// Computed goto.
exported threaded
	enter
	adrp x9, .Lthreaded_table
	add x9, x9, :lo12:.Lthreaded_table
	ldr x9, [x9, x0, lsl #3]
	br x9
.Lthreaded_0:
	bti j
	b .Lthreaded_out
.Lthreaded_1:
	mov w0, #1 // expect: bti/missing-pad
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
.Lthreaded_2:
	bti j
.Lthreaded_out:
	leave
	ret
finish threaded
	.section .data.rel.ro, "aw"
.Lthreaded_table:
	.xword .Lthreaded_0, 0, .Lthreaded_1, .Lthreaded_2

// The address of a label, chosen at run time.
exported chosen
	enter
	adr x9, .Lchosen_0
	adr x10, .Lchosen_1
	adr x11, .Lchosen_2
	cmp x0, #1
	csel x9, x9, x10, lo
	csel x9, x9, x11, ls
	br x9
.Lchosen_0:
	bti j
	b .Lchosen_out
.Lchosen_1:
	mov w0, #1 // expect: bti/missing-pad
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
.Lchosen_2:
	bti j
.Lchosen_out:
	leave
	ret
finish chosen
