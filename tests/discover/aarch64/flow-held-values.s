// glibc's printf keeps a label in a register for many jumps, and a table's address far down its frame.
	.include "macros.inc"
	features 3

exported held_label
	enter
	adr x9, .Lheld
	.rept 20
	subs w0, w0, #1
	b.ne 1f
	br x9
1:
	.endr
	leave
	ret
.Lheld:
	bti j
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
finish held_label

exported far_slot
	enter
	mov x29, sp
	sub sp, sp, #0x2000
	adrp x2, .Ltable
	add x2, x2, :lo12:.Ltable
	sub x1, x29, #0x2000
	str x2, [x1, #0x740]
	bl getchar
	cmp w0, #1
	b.hi .Lout
	sub x3, x29, #0x3000
	ldr x1, [x3, #0x1740]
	ldrsw x0, [x1, w0, uxtw #2]
	add x0, x1, x0
	br x0
.Lcase:
	bti j
	mov sp, x29
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
.Lout:
	bti j
	mov sp, x29
	leave
	ret
finish far_slot

	.section .rodata
	.p2align 2
.Ltable:
	.word .Lcase - .Ltable, .Lout - .Ltable
