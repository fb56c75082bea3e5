// The table is bounded and read-only, and both arms have pads.
// link: -static
	.include "macros.inc"
	features 3
	driver 1

local leaf
	ret
finish leaf

exported bad
exported good
	bti c
	cmp w0, #1
	b.ls 1f
	enter
	bl leaf
	leave
	ret
1:
	adrp x1, .Ltable
	add x1, x1, :lo12:.Ltable
	ldrb w1, [x1, w0, uxtw]
	adr x2, .La
	add x1, x2, w1, sxtb #2
	br x1
.La:
	bti j
	mov w0, #10
	ret
.Lb:
	bti j
	mov w0, #20
	ret
finish bad
finish good

	.section .rodata
.Ltable:
	.byte 0, (.Lb - .La) / 4
