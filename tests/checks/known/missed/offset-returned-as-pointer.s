// `choose` turns an offset into a pointer, which its caller may call. Nothing else leads to `chosen`.
// Right result: not clean, unless `chosen` has a pad.
	.text
	.globl choose
	.type choose,%function
choose:	bti c
	adrp x9, table
	add x9, x9, :lo12:table
	ldrsw x0, [x9, x0, lsl #2]
	add x0, x9, x0
	ret
	.size choose,.-choose
	.type chosen,%function
chosen:
.ifdef PAD
	bti c
.endif
	ret
	.size chosen,.-chosen
	.section .rodata
	.p2align 2
table:	.word 0, chosen-table
	.section .note.gnu.property,"a"
	.p2align 3
	.long 4, 16, 5, 0x554e47, 0xc0000000, 4, 1, 0
