// What may happen to the result of an authentication.
	.include "pauth.inc"

	function returned
	autda x0, x1 // expect: pauth/authentication-oracle
	ret // witness

	function stored
	autda x0, x1 // expect: pauth/authentication-oracle
	str x0, [x2] // witness
	ldr x3, [x0]
	ret

	function compared
	autdzb x0 // expect: pauth/authentication-oracle
	cbz x0, 1f // witness
	ldr x3, [x0]
1:	brk #1

	function left_for_a_callee
	enter
	autda x19, x1 // expect: pauth/authentication-oracle
	bl opaque // witness
	ldr x3, [x19]
	leave
	ret

	function copied
	autda x0, x1 // expect: pauth/authentication-oracle
	add x2, x0, #8 // witness
	mov x0, #0
	str x2, [x3] // witness
	brk #1

	function checked_on_one_path
	autda x0, x1 // expect: pauth/authentication-oracle
	cbz x2, 1f
	ldr x3, [x0]
1:	ret // witness

	function seen_in_the_next_round
1:	str x0, [x2] // witness
	autda x0, x1 // expect: pauth/authentication-oracle
	cbz x3, 1b
	ldr x3, [x0]
	ret

	function partly_overwritten
	autda x0, x1 // expect: pauth/authentication-oracle
	movk x0, #0 // witness
	ret

	function prefetched
	autda x0, x1 // expect: pauth/authentication-oracle
	prfm pldl1keep, [x0] // witness
	ret

	function used_as_a_modifier
	autda x0, x1 // expect: pauth/authentication-oracle
	braa x2, x0 // witness

	function loaded_through
	autda x0, x1
	ldr x0, [x0, #8]
	ret

	function checked_through_a_copy
	autda x0, x1
	mov x2, x0
	ldr x3, [x2]
	str x0, [x4]
	ret

	function copy_replaced_before_its_check
	autda x0, x1 // expect: pauth/authentication-oracle
	mov x2, x0
	mov x2, x4
	ldr x3, [x2]
	ret

	function far_field
	autda x0, x1
	mov x2, #0x120000
	add x0, x0, x2
	ldr x0, [x0]
	ret

	function overwritten
	autda x0, x1
	ldr x0, [x2]
	ret

	function trapped
	autda x0, x1
	udf #0

	function returned_through
1:	paciasppc
	autiasppc 1b
	ret

	last_function
