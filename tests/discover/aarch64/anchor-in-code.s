// A label from which far data is counted is no data itself, and so the code there is still checked.
// note: bti/absent
	.include "macros.inc"
	features 2
exported first
	adr x1, anchor
	ldr x0, [x1, #0x4000]
	ret
finish first

anchor:
	stp x29, x30, [sp, #-16]!
	bl first
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
