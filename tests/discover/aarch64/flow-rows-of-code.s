// A jump into rows of equal size, in a tail that two entries share. One of them does not sign.
	.include "macros.inc"
	features 3
exported forgets
	bti c
	stp x29, x30, [sp, #-16]!
	b .Lshared
finish forgets

exported signs
	enter
.Lshared:
	bl getchar
	adr x1, 1f
	and w0, w0, #3
	add x1, x1, x0, lsl #3
	br x1
1:
	bti j
	b 2f
	bti j
	b 2f
	brk #1
	nop
	bti j
	nop
2:
	ldp x29, x30, [sp], #16
	autiasp // expect: pac-ret/mismatched-authentication
	ret
finish signs
