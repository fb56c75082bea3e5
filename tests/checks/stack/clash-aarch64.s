// Run with the default guard of 64 KiB.
	.arch armv8.2-a+sve
	.macro function name
	.globl \name
	.type \name, %function
\name:
	.endm
	.macro enter
	stp x29, x30, [sp, #-32]!
	mov x29, sp
	.endm
	.macro use_and_leave
	mov x0, sp
	bl use
	mov sp, x29
	ldp x29, x30, [sp], #32
	ret
	.endm

function no_probes
	sub sp, sp, #32, lsl #12	// expect: stack-clash/unprobed-gap
	str x0, [sp]
	add sp, sp, #32, lsl #12
	ret

function probed_a_whole_guard_down
	sub sp, sp, #16, lsl #12
	str xzr, [sp]
	sub sp, sp, #16, lsl #12
	str x0, [sp]
	add sp, sp, #32, lsl #12
	ret

function each_step_probed
	sub sp, sp, #16, lsl #12
	str xzr, [sp, #1024]
	sub sp, sp, #16, lsl #12
	str x0, [sp, #1024]
	add sp, sp, #32, lsl #12
	ret

function just_fits
	sub sp, sp, #16, lsl #12
	str xzr, [sp, #1024]
	add sp, sp, #16, lsl #12
	ret

function just_too_far
	sub sp, sp, #16, lsl #12	// expect: stack-clash/unprobed-gap
	str xzr, [sp, #1016]
	add sp, sp, #16, lsl #12
	ret

function size_in_register
	enter
	mov x12, #0x2340
	movk x12, #1, lsl #16
	sub sp, sp, x12			// expect: stack-clash/unprobed-gap
	use_and_leave

function call_is_no_probe
	enter
	sub sp, sp, #10, lsl #12
	bl use
	sub sp, sp, #12, lsl #12	// expect: stack-clash/unprobed-gap
	use_and_leave

function probe_on_one_path
	enter
	sub sp, sp, #12, lsl #12	// expect: stack-clash/unprobed-gap
	cbz x0, 1f
	str xzr, [sp]
1:	sub sp, sp, #10, lsl #12
	use_and_leave

function predicated_store_is_no_probe
	enter
	sub sp, sp, #12, lsl #12	// expect: stack-clash/unprobed-gap
	st1b {z0.b}, p0, [sp]
	sub sp, sp, #10, lsl #12
	use_and_leave

function probe_loop
	enter
	sub x12, sp, #256, lsl #12
1:	sub sp, sp, #16, lsl #12
	str xzr, [sp]
	cmp sp, x12
	b.ne 1b
	use_and_leave

function probe_loop_with_long_steps
	enter
	sub x12, sp, #256, lsl #12
1:	sub sp, sp, #32, lsl #12	// expect: stack-clash/unprobed-gap
	str xzr, [sp]
	cmp sp, x12
	b.ne 1b
	use_and_leave

function loop_without_probes
	enter
1:	sub sp, sp, #16			// expect: stack-clash/unbounded-allocation
	subs x0, x0, #1
	b.ne 1b
	use_and_leave

function unbounded
	enter
	sub sp, sp, x0			// expect: stack-clash/unbounded-allocation
	use_and_leave

function unbounded_twice
	enter
	sub x8, sp, x0
	mov sp, x8			// expect: stack-clash/unbounded-allocation
	sub sp, sp, w1, uxtw #2		// expect: stack-clash/unbounded-allocation
	use_and_leave

function masked
	enter
	and x0, x0, #0xfff0
	sub sp, sp, x0
	use_and_leave

function mask_too_wide
	enter
	and x0, x0, #0x1fff0
	sub sp, sp, x0			// expect: stack-clash/unbounded-allocation
	use_and_leave

function compared
	cmp w0, #1000
	b.hi 1f
	enter
	ubfiz x0, x0, #4, #32
	sub sp, sp, x0
	use_and_leave
1:	ret

function compared_the_wrong_way
	cmp x0, #1000
	b.lo 1f
	enter
	sub sp, sp, x0			// expect: stack-clash/unbounded-allocation
	use_and_leave
1:	ret

function only_low_half_compared
	cmp w0, #1000
	b.hi 1f
	enter
	sub sp, sp, x0			// expect: stack-clash/unbounded-allocation
	use_and_leave
1:	ret

function clamped
	enter
	mov x1, #4096
	cmp x0, x1
	csel x0, x0, x1, lo
	sub sp, sp, x0
	use_and_leave

function bound_in_slot
	enter
	and x0, x0, #0xff0
	str x0, [x29, #24]
	bl use
	ldr x0, [x29, #24]
	sub sp, sp, x0
	use_and_leave

function callee_may_change_slot
	enter
	str xzr, [x29, #24]
	add x0, x29, #24
	bl use
	ldr x0, [x29, #24]
	sub sp, sp, x0			// expect: stack-clash/unbounded-allocation
	use_and_leave

function allocation_outlined
	enter
	mov x8, sp
	bl outlined			// expect: stack-clash/unbounded-allocation
	use_and_leave

	.type outlined, %function
outlined:
	sub x0, x8, x0
	mov sp, x0
	ret

function over_aligned
	enter
	mov x9, sp
	and sp, x9, #-0x20000		// expect: stack-clash/unprobed-gap
	use_and_leave

function few_vectors
	enter
	addvl sp, sp, #-32
	use_and_leave

function many_vectors
	enter
	rdvl x8, #30
	lsl x8, x8, #4
	sub sp, sp, x8			// expect: stack-clash/unprobed-gap
	use_and_leave

function checks_its_own_limit
	sub x16, sp, #64, lsl #12
	ldr x17, [x28, #16]
	cmp x16, x17
	b.lo 1f
	enter
	sub sp, sp, #63, lsl #12
	use_and_leave
1:	brk #1
