// Functions that nothing declares, between data that is not taken for code.
	.include "macros.inc"
	features 3
exported user
	enter
	adr x0, .Lconstants
	ld1 {v0.4s}, [x0]
	ldr x1, .Lliteral
	bl .Lcalled
	leave
	ret
	dsb sy
	isb
finish user

// Read as code, these would be `ldr x30, [sp]` and `ret`.
.Lconstants:
	.word 0xf94003fe, 0xd65f03c0, 0xffffffff, 0xffffffff

.Lcalled:
	ldr x30, [sp]
	ret // expect: pac-ret/unprotected-return

.Lliteral:
	.word 0xf94003fe, 0xd65f03c0

// Nothing refers to these two.
	stp x29, x30, [sp, #-16]!
	bl puts
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
	.p2align 5
	bti c
1:
	bl puts
	b 1b
