// Returns under the Guarded Control Stack. ../agree-with-qemu runs each exported function.
	.include "macros.inc"
	features 4

exported plain
	enter
	bl leaf
	leave
	ret
finish plain

local leaf
	.cfi_startproc
	ret
	.cfi_endproc
finish leaf

exported through_other_register
	mov x9, x30
	bl leaf
	ret x9
finish through_other_register

exported tail_call
	enter
	bl leaf
	leave
	b leaf
finish tail_call

exported returns_to_label
	mov x9, x30
	adr x30, done // witness
	ret // expect: gcs/unmatched-return
finish returns_to_label

local done
	mov x0, #0
	mov x8, #93
	svc #0
finish done

exported returns_by_jump
	br x30 // expect: gcs/unmatched-return
finish returns_by_jump

exported makes_callee_return_elsewhere
	adr x30, done
	b leaf // expect: gcs/unmatched-return
finish makes_callee_return_elsewhere

exported returns_to_loaded_address
	adrp x0, context
	ldr x30, [x0, :lo12:context]
	ret // expect: gcs/unmatched-return
finish returns_to_loaded_address

exported pops_its_own_entry
	sysl x9, #3, c7, c7, #1
	br x30
finish pops_its_own_entry

	.data
	.p2align 3
context:
	.xword done
