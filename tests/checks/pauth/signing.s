// What may be signed.
	.include "pauth.inc"

	function argument
	pacda x0, x1 // expect: pauth/signing-oracle
	ret

	function every_form
	pacia x0, x1 // expect: pauth/signing-oracle
	pacib x2, sp // expect: pauth/signing-oracle
	pacdzb x3 // expect: pauth/signing-oracle
	pacia1716 // expect: pauth/signing-oracle
	pacib171615 // expect: pauth/signing-oracle
	paciaz
	pacibsp // expect: pauth/signing-oracle
	pacnbibsppc // expect: pauth/signing-oracle
	retab

	function generic_signature
	pacga x0, x1, x2
	ret

	function return_address
	pacm
	pacibsp
	retab

	function address
	adrp x0, variable
	add x0, x0, :lo12:variable
	pacda x0, x1
	ret

	function number
	mov x0, #0x1000 // witness
	pacda x0, x1 // expect: pauth/signing-oracle
	ret

	function from_the_got
	adrp x0, :got:elsewhere
	ldr x0, [x0, :got_lo12:elsewhere]
	paciza x0
	ret

	function unchecked
	autda x0, x1 // expect: pauth/authentication-oracle
	pacdb x0, x1 // expect: pauth/signing-oracle
	ret

	function checked
	autda x0, x1
	check_stripped x0
	pacdb x0, x1
	ret

	function checked_without_authentication
	check_stripped x0
	pacdb x0, x1 // expect: pauth/signing-oracle
	ret

	function check_that_does_not_trap
	autda x0, x1 // expect: pauth/authentication-oracle
	mov x16, x0
	xpacd x16
	cmp x0, x16
	b.ne 1f
	pacdb x0, x1 // expect: pauth/signing-oracle
1:	ret

	function check_of_the_low_half
	autda x0, x1 // expect: pauth/authentication-oracle
	mov x16, x0
	xpacd x16
	cmp w0, w16
	b.eq 1f
	brk #1
1:	pacdb x0, x1 // expect: pauth/signing-oracle
	ret

	function indexed_load
	autda x0, x1 // expect: pauth/authentication-oracle
	ldr x2, [x0, x3]
	pacdb x0, x1 // expect: pauth/signing-oracle
	ret

	function predicated_load
	autda x0, x1 // expect: pauth/authentication-oracle
	ld1b z0.b, p0/z, [x0]
	pacdb x0, x1 // expect: pauth/signing-oracle
	ret

	function written_back
	ldraa x2, [x0]!
	pacda x0, x1
	ldrab x2, [x3, #8]!
	pacda x3, x1
	ret

	function not_written_back
	ldraa x2, [x0]
	pacda x0, x1 // expect: pauth/signing-oracle
	ldrab x2, [x3, #8]
	pacda x3, x1 // expect: pauth/signing-oracle
	ret

	function what_was_loaded
	ldraa x2, [x0]! // witness
	pacda x2, x1 // expect: pauth/signing-oracle
	ret

	function stepped_by_a_register
	adr x0, variable
	ld1 {v0.16b}, [x0], x2 // witness
	pacda x0, x1 // expect: pauth/signing-oracle
	ret

	function constant_in_a_register
	adr x0, variable
	mov x2, #0x5678
	movk x2, #0x12, lsl #16
	add x0, x0, x2
	pacda x0, x1
	ret

	function variable_in_a_register
	adr x0, variable
	add x0, x0, x2 // witness
	pacda x0, x1 // expect: pauth/signing-oracle
	ret

	function constant_on_one_path
	adr x0, variable
	cbz x3, 1f
	mov x2, #8
1:	add x0, x0, x2
	pacda x0, x1 // expect: pauth/signing-oracle
	ret

	function chosen
	adr x0, variable
	adr x2, constant
	csel x4, x0, x2, eq
	csel x5, x0, x3, eq
	pacda x4, x1
	pacda x5, x1 // expect: pauth/signing-oracle
	ret

	last_function
	pointer_tables
