	.macro function name
	.globl \name
	.type \name, %function
\name:
	.endm
	.macro load_guard register
	adrp \register, :got:__stack_chk_guard
	ldr \register, [\register, :got_lo12:__stack_chk_guard]
	ldr \register, [\register]
	.endm
	.macro enter
	sub sp, sp, #48
	stp x29, x30, [sp, #32]
	add x29, sp, #32
	load_guard x8
	str x8, [sp, #24]
	bl fill
	.endm
	.macro compare offset=-8
	load_guard x8
	ldr x9, [x29, #\offset]
	cmp x8, x9
	.endm
	.macro leave
	sub sp, x29, #32
	ldp x29, x30, [sp, #32]
	add sp, sp, #48
	.endm

function checked
	enter
	compare
	b.ne 1f
	leave
	ret
1:	bl __stack_chk_fail

function checked_by_difference
	enter
	load_guard x8
	ldr x9, [sp, #24]
	eor x8, x9, x8
	cbnz x8, 1f
	leave
	b fill
1:	bl __stack_chk_fail

function no_canary
	stp x29, x30, [sp, #-16]!
	mov x29, sp
	sub sp, sp, x0
	bl fill
	mov sp, x29
	ldp x29, x30, [sp], #16
	ret

function never_compared
	enter
	leave
	ret				// expect: stack-protector/unchecked-exit

function one_path_skips
	enter
	cbz x0, 2f
	compare
	b.ne 1f
2:	leave
	ret				// expect: stack-protector/unchecked-exit
1:	bl __stack_chk_fail

function tail_call_skips
	enter
	cbz x0, 2f
	compare
	b.ne 1f
	leave
	ret
2:	leave
	b fill				// expect: stack-protector/unchecked-exit
1:	bl __stack_chk_fail

function mismatch_returns_too
	enter
	compare
	b.eq 1f
	bl fill
1:	leave
	ret				// expect: stack-protector/unchecked-exit

function wrong_slot
	enter
	compare -16
	b.ne 1f
	leave
	ret				// expect: stack-protector/unchecked-exit
1:	bl abort

function flags_overwritten
	enter
	compare
	cmp x0, x1
	b.ne 1f
	leave
	ret				// expect: stack-protector/unchecked-exit
1:	bl __stack_chk_fail

function leaves_before_the_store
	cbz x0, 2f
	enter
	compare
	b.ne 1f
	leave
2:	ret
1:	bl __stack_chk_fail

function canary_below_return_address
	enter
	sub sp, sp, x0
	bl fill
	compare
	b.ne 1f
	leave
	ret
1:	bl __stack_chk_fail

function canary_above_return_address
	stp x29, x30, [sp, #-32]!
	mov x29, sp
	load_guard x8
	str x8, [x29, #24]
	sub sp, sp, x0			// expect: stack-protector/exposed-return-address
	bl fill
	compare 24
	b.ne 1f
	mov sp, x29
	ldp x29, x30, [sp], #32
	ret
1:	bl __stack_chk_fail

function fixed_frame_has_nothing_below
	stp x29, x30, [sp, #-48]!
	mov x29, sp
	load_guard x8
	str x8, [x29, #40]
	bl fill
	compare 40
	b.ne 1f
	ldp x29, x30, [sp], #48
	ret
1:	bl __stack_chk_fail

function comparison_outlined
	enter
	bl outlined
	b.ne 1f
	leave
	ret
1:	bl __stack_chk_fail

function outlined_comparison_ignored
	enter
	bl outlined
	leave
	ret				// expect: stack-protector/unchecked-exit

	.type outlined, %function
outlined:
	compare
	ret

function loads_far_from_the_branch
	enter
	compare
	.fill 200, 4, 0x4eb587ff	// add v31.4s, v31.4s, v21.4s
	b.ne 1f
	leave
	ret
1:	bl __stack_chk_fail

function canary_beyond_immediates
	stp x29, x30, [sp, #-16]!
	sub sp, sp, #10, lsl #12
	load_guard x8
	mov x10, #0x8090
	add x4, sp, x10
	str x8, [x4, #8040]
	bl fill
	load_guard x8
	mov x7, #0x8090
	add x2, sp, x7
	ldr x9, [x2, #8040]
	cmp x8, x9
	b.ne 1f
	add sp, sp, #10, lsl #12
	ldp x29, x30, [sp], #16
	ret
1:	bl __stack_chk_fail
