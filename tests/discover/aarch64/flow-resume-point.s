// __builtin_setjmp stores a label, which only a jump from another function reaches.
// note: bti/absent
	.include "macros.inc"
	features 2
exported protect
	.cfi_startproc
	described_enter
	adr x1, 1f
	stp x29, x1, [x0]
	bl work
	described_return
1:
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
	.cfi_endproc
finish protect
