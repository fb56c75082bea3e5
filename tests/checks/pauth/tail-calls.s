// x30 at a jump out of the function.
// link: -shared -Bsymbolic -z now
	.include "pauth.inc"

	function untouched
	b opaque

	function reloaded
	str x30, [sp, #-16]!
	ldr x30, [sp], #16 // witness
	braa x0, x1 // expect: pauth/untrusted-tail-call

	function unchecked
	enter
	ldp x29, x30, [sp], #16
	autiasp // expect: pauth/authentication-oracle
	b opaque // expect: pauth/untrusted-tail-call

	function conditional
	enter
	ldp x29, x30, [sp], #16
	autiasp // expect: pauth/authentication-oracle
	cbz x0, opaque // expect: pauth/untrusted-tail-call
	ret

	function checked_by_a_load
	enter
	leave
	ldr w16, [x30]
	b opaque

	function checked_by_high_bits
	enter
	leave
	check_high_bits x30
	b opaque

	function checked_by_the_branch_itself
	enter
	leave
	eor x16, x30, x30, lsl #1
	tbz x16, #62, opaque
	brk #0xc471

	function checked_by_stripping
	enter
	leave
	mov x16, x30
	xpaclri
	cmp x30, x16
	b.eq 1f
	brk #0xc470
1:	b opaque

	function checked_but_never_authenticated
	ldr x30, [x0] // witness
	check_high_bits x30
	b opaque // expect: pauth/untrusted-tail-call

	function signed_with_the_pc
1:	paciasppc
	autiasppc 1b
	check_high_bits x30
	b opaque

	function after_a_call_that_never_returns
	cbz x0, 1f
	bl abort
1:	b opaque

	function returns_by_a_jump
	enter
	leave
	br x30

	last_function
