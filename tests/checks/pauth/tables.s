// A table is safe if it is read-only, and its index is limited and stays in a register.
// options: --require pauth
	.include "pauth.inc"

	function hardened
	cmp x0, #1
	csel x16, x0, xzr, ls
	adr x17, 2f
	ldrsw x16, [x17, x16, lsl #2]
4:	adr x17, 4b
	add x16, x17, x16
	br x16
1:	nop
3:	ret
	.pushsection .rodata
	.p2align 2
2:	.word 1b - 4b, 3b - 4b
	.popsection

	function compared
	cmp w0, #3
	b.hi 3f
	adr x9, 2f
	ldrb w10, [x9, w0, uxtw]
	adr x9, 1f
	add x9, x9, x10, lsl #2
	br x9
1:	nop
3:	ret
	.pushsection .rodata
2:	.byte 0, 1, 0, 1
	.popsection

	function copied_before_the_comparison
	mov w8, w0
	cmp w0, #4
	b.hs 3f
	adr x9, 2f
	ldrb w10, [x9, x8]
	adr x9, 1f
	add x9, x9, x10, lsl #2
	br x9
1:	nop
3:	ret
	.pushsection .rodata
2:	.byte 0, 1, 0, 1
	.popsection

	function masked
	and x0, x0, #3
	adr x9, 2f
	ldrb w10, [x9, x0]
	adr x9, 1f
	add x9, x9, x10, lsl #2
	br x9
1:	nop
3:	ret
	.pushsection .rodata
2:	.byte 0, 1, 0, 1
	.popsection

	function unlimited
	adr x9, 2f
	ldrb w10, [x9, x0]
	adr x9, 1f
	add x9, x9, x10, lsl #2
	br x9 // expect: pauth/unprotected-branch
1:	nop
3:	ret
	.pushsection .rodata
2:	.byte 0, 1, 0, 1
	.popsection

	function high_half_unlimited
	cmp w0, #3
	b.hi 3f
	adr x9, 2f
	ldrb w10, [x9, x0]
	adr x9, 1f
	add x9, x9, x10, lsl #2
	br x9 // expect: pauth/unprotected-branch
1:	nop
3:	ret
	.pushsection .rodata
2:	.byte 0, 1, 0, 1
	.popsection

	function signed_comparison
	cmp x0, #3
	b.gt 3f
	adr x9, 2f
	ldrb w10, [x9, x0]
	adr x9, 1f
	add x9, x9, x10, lsl #2
	br x9 // expect: pauth/unprotected-branch
1:	nop
3:	ret
	.pushsection .rodata
2:	.byte 0, 1, 0, 1
	.popsection

	function changed_after_the_comparison
	cmp x0, #3
	mov x0, x1
	b.hi 3f
	adr x9, 2f
	ldrb w10, [x9, x0]
	adr x9, 1f
	add x9, x9, x10, lsl #2
	br x9 // expect: pauth/unprotected-branch
1:	nop
3:	ret
	.pushsection .rodata
2:	.byte 0, 1, 0, 1
	.popsection

	function index_spilled
	cmp x0, #3
	b.hi 3f
	str x0, [sp, #-16]!
	ldr x0, [sp], #16
	adr x9, 2f
	ldrb w10, [x9, x0]
	adr x9, 1f
	add x9, x9, x10, lsl #2
	br x9 // expect: pauth/unprotected-branch
1:	nop
3:	ret
	.pushsection .rodata
2:	.byte 0, 1, 0, 1
	.popsection

	function index_is_any_byte
	ldrb w0, [x0]
	adr x9, 2f
	ldrb w10, [x9, x0]
	adr x9, 1f
	add x9, x9, x10, lsl #2
	br x9 // expect: pauth/unprotected-branch
1:	nop
3:	ret
	.pushsection .rodata
2:	.byte 0, 1, 0, 1
	.popsection

	function functions
	enter
	and x0, x0, #3
	adr x1, constant
	ldr x1, [x1, x0, lsl #3]
	blr x1
	leave
	ret

	function writable_functions
	and x0, x0, #3
	adr x1, variable
	ldr x1, [x1, x0, lsl #3] // witness
	br x1 // expect: pauth/unprotected-branch

	function runs_into_writable_data
	and x0, x0, #0x1ff
	adr x1, constant
	ldr x1, [x1, x0, lsl #3]
	br x1 // expect: pauth/unprotected-branch

	function one_for_each_byte
	ldrb w0, [x0]
	adr x1, 2f
	ldr x1, [x1, x0, lsl #3]
	br x1
	.pushsection .data.rel.ro
2:	.rept 256
	.xword opaque
	.endr
	.popsection

	last_function
	pointer_tables
