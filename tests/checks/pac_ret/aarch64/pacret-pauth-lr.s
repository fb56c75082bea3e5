// The forms that mix the pc into the signature.
	.include "macros.inc"
	features 3
	.arch armv9.5-a+pauth-lr
exported hinted
	bti c
	pacm
1:
	paciasp
	stp x29, x30, [sp, #-16]!
	bl puts
	ldp x29, x30, [sp], #16
	adr x16, 1b
	pacm
	autiasp
	ret
finish hinted

exported combined
1:
	paciasppc
	stp x29, x30, [sp, #-16]!
	bl puts
	ldp x29, x30, [sp], #16
	retaasppc 1b
finish combined

exported other_key
	bti c
1:
	pacnbibsppc
	autiasppc 1b // expect: pac-ret/mismatched-authentication
	ret
finish other_key
