# Zeros after a function's last call are padding, also when the callee has been met before.
	.include "macros.inc"
	features 1
local callee
	.cfi_startproc
	ret
	.cfi_endproc
finish callee

	.irp name, first, second
local \name
	.cfi_startproc
	push %rax
	.cfi_def_cfa_offset 16
	call callee
	.byte 0, 0, 0
	.cfi_endproc
finish \name
	.endr
# The zeros would run on into this.
last:
	.cfi_startproc
	nop
	ret
	.cfi_endproc
