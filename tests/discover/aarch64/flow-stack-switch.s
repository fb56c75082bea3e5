// longjmp and the unwinder go on in another frame, which is no tail call.
// unchecked: the unwind table claims that there is no caller
	.include "macros.inc"
	features 3
exported restore
	bti c
	ldp x29, x30, [x0]
	ldr x4, [x0, #16]
	mov sp, x4
	br x30
finish restore

exported raise
	enter
	bl search
	ldp x29, x30, [sp], #16
	add sp, sp, x0
	br x1
finish raise

exported thread
	.cfi_startproc
	.cfi_undefined 30
	bti c
	blr x20
	b exit
	.cfi_endproc
finish thread

// Start-up code has nothing to return to.
exported start
	bti c
	mov x30, #0
	b main
finish start
