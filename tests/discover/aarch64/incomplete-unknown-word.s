// An unknown word makes its function incomplete, and what is before it is still checked.
// unchecked: unknown instruction
// unchecked: no path from its function's entry
	.include "macros.inc"
	features 3
exported odd
	bti c
	cbz x0, 1f
	ldr x30, [sp]
	ret // expect: pac-ret/unprotected-return
1:
	.inst 0xffffffff
	ldp x29, x30, [sp], #16
	ret
finish odd
