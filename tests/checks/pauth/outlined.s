// Short private functions are judged with each caller's registers.
	.include "pauth.inc"

	function gives_an_address, local
	adr x8, variable
	ret

	function signs, local
	pacda x8, x9
	str x8, [x0]
	ret

	function calls, local
	br x8

	function signs_anything, local
	mov x10, x8 // witness
	pacda x10, x9 // expect: pauth/signing-oracle
	ret

	function signs_what_it_loads, local
	ldr x8, [x8] // witness
	pacda x8, x9 // expect: pauth/signing-oracle
	ret

	function stored_in_data, local
	pacda x8, x9 // expect: pauth/signing-oracle
	ret

	function address_taken, local
	pacda x8, x9 // expect: pauth/signing-oracle
	ret

	function loops, local
1:	pacda x8, x9 // expect: pauth/signing-oracle
	ldr x8, [x0]
	b 1b

	function never_called, local
	pacda x8, x9 // expect: pauth/signing-oracle
	ret

	function public
	pacda x8, x9 // expect: pauth/signing-oracle
	ret

	function good_caller
	mov x20, x30
	bl gives_an_address
	bl signs
	.irp callee, signs_anything, signs_what_it_loads, stored_in_data, address_taken, public
	adr x8, variable
	bl \callee
	.endr
	mov x30, x20
	adr x0, address_taken
	adr x8, opaque
	b calls

	function starts_the_loop
	adr x8, variable
	b loops

	function bad_caller
	ldr x8, [x0] // witness
	b signs_anything // witness

	last_function

	.data
variable:
	.xword stored_in_data
