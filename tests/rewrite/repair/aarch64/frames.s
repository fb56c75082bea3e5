// Hand-written frames with no unwind directives, or wrong ones. Each runs, so that the oracle sees every row.
	.include "macros.inc"

exported _start
	mov x19, #19
	mov x29, #0
	fmov d8, x19
	bl realigned
	bl signed_with_b_key
	bl wrong_table
	bl synchronous_table
	bl shares_one
	bl shares_other
	mov x0, #0
	mov x8, #93
	svc #0

local leaf
	add x0, x0, #1
	ret

local realigned
	stp x29, x30, [sp, #-32]!
	mov x29, sp
	str d8, [sp, #16]
	sub x9, sp, #64
	and sp, x9, #-64
	fmov d8, xzr
	bl leaf
	mov sp, x29
	ldr d8, [sp, #16]
	ldp x29, x30, [sp], #32
	ret

local signed_with_b_key
	pacibsp
	stp x19, x30, [sp, #-16]!
	mov x19, #0
	bl leaf
	ldp x19, x30, [sp], #16
	autibsp
	ret

local wrong_table
	.cfi_startproc
	paciasp
	stp x19, x30, [sp, #-32]!
	.cfi_def_cfa_offset 16
	.cfi_offset 30, -8
	mov x19, #0
	bl leaf
	ldp x19, x30, [sp], #32
	.cfi_def_cfa_offset 0
	.cfi_restore 30
	autiasp
	ret
	.cfi_endproc

local synchronous_table
	.cfi_startproc
	sub sp, sp, #32
	stp x29, x30, [sp, #16]
	.cfi_def_cfa_offset 32
	.cfi_offset 29, -16
	.cfi_offset 30, -8
	bl leaf
	ldp x29, x30, [sp, #16]
	add sp, sp, #32
	ret
	.cfi_endproc

// These two come to their common end with different sp, so only x29 serves both.
local shares_one
	stp x29, x30, [sp, #-16]!
	mov x29, sp
	sub sp, sp, #16
	b 1f
local shares_other
	stp x29, x30, [sp, #-16]!
	mov x29, sp
1:	bl leaf
	mov sp, x29
	ldp x29, x30, [sp], #16
	ret
