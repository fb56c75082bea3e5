// Targets of br and blr.
	.include "pauth.inc"

	function loaded
	ldr x1, [x0] // witness
	mov x2, x1 // witness
	br x2 // expect: pauth/unprotected-branch

	function from_the_caller
	enter
	blr x0 // expect: pauth/unprotected-branch
	leave
	ret

	function authenticated_on_one_path
	cbz x2, 1f
	autia x0, x1
1:	br x0 // expect: pauth/unprotected-branch

	function spilled
	autia x0, x1
	ldr x2, [x0]
	str x0, [sp, #-16]!
	ldr x0, [sp], #16 // witness
	br x0 // expect: pauth/unprotected-branch

	function kept_across_a_call
	enter
	adr x19, opaque
	bl opaque // witness
	blr x19 // expect: pauth/unprotected-branch
	leave
	ret

	function half_copied
	adr x0, opaque
	mov w0, w0 // witness
	br x0 // expect: pauth/unprotected-branch

	function stripped
	xpaci x0 // witness
	br x0 // expect: pauth/unprotected-branch

	function combined_forms
	enter
	blraa x0, x1
	blrab x0, sp
	blraaz x0
	blrabz x0
	leave
	check_high_bits x30
	brabz x0

	function separate_forms
	enter
	autib x0, x1
	blr x0
	autiza x0
	blr x0
	autia1716
	blr x17
	autib171615
	blr x17
	leave
	ret

	function computed
	adrp x0, opaque
	add x0, x0, :lo12:opaque
	br x0

	function read_only_slot
	adrp x0, constant
	ldr x0, [x0, :lo12:constant]
	br x0

	function writable_slot
	adrp x0, variable
	ldr x0, [x0, :lo12:variable] // witness
	br x0 // expect: pauth/unprotected-branch

	function either_slot
	adr x0, constant
	cbz x1, 1f
	adr x0, variable
1:	ldr x0, [x0]
	br x0 // expect: pauth/unprotected-branch

	function computed_goto
	enter
	adr x1, 1f
	paciza x1
1:	ldr x2, [x0], #8
	cbz x2, 2f
	braaz x1
2:	leave
	ret

	last_function
	pointer_tables
