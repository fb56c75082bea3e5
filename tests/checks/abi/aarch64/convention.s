// options: --require abi
	.include "macros.inc"

exported changes_vector
	movi v8.4s, #0
	ret // expect: abi/clobbered-register
finish changes_vector

exported forgets_on_one_path
	stp x19, x20, [sp, #-16]!
	mov x19, x1
	cbz x0, 1f
	ldp x19, x20, [sp], #16
	ret
1:	add sp, sp, #16
	ret // expect: abi/clobbered-register
finish forgets_on_one_path

exported keeps_in_scratch_register
	mov x9, x19
	mov x19, x0
	mov x19, x9
	ret
finish keeps_in_scratch_register

local callback
	mov x21, #1
	ret // expect: abi/clobbered-register
finish callback

exported reads_through_frame_pointer
	stp x29, x30, [sp, #-16]!
	mov x29, sp
	sub sp, sp, #16
	ldur x0, [x29, #-16]
	ldur x1, [x29, #-24] // expect: abi/below-stack
	ldr xzr, [sp, #-256]
	mov sp, x29
	ldp x29, x30, [sp], #16
	ret
finish reads_through_frame_pointer

	.data
	.p2align 3
	.xword callback

// Clang's -Oz outlines the restoring of a register together with code that signs or checks data pointers.
local restores_and_signs
	ldr x19, [sp, #16]
	pacda x10, x16
	cmp x9, x10
	b.eq 1f
	brk #0xc472
1:	ret
finish restores_and_signs

exported restores_in_outlined_routine
	stp x29, x30, [sp, #-32]!
	str x19, [sp, #16]
	mov x19, x8
	bl restores_and_signs
	ldp x29, x30, [sp], #32
	ret
finish restores_in_outlined_routine
