// options: --require abi
// unchecked: private routine changes registers that its callers may not save
// unchecked: register seems to be a global variable
// unchecked: saved register was lost sight of
	.include "macros.inc"

exported saves_for_its_helper
	stp x19, x30, [sp, #-16]!
	bl helper
	ldp x19, x30, [sp], #16
	ret
finish saves_for_its_helper

local helper
	cbz x0, 1f
	mov x19, #1
1:	ret
finish helper

exported advances_global
	add x28, x28, #8
	ret
finish advances_global

exported sets_global
	mov x28, x0
	ret
finish sets_global

exported parks_vector
	fmov x3, d8
	movi v8.4s, #0
	fmov d8, x3
	ret
finish parks_vector
