// A call that seems not to return explains the code after a later call that really does not.
// note: bti/absent
	.include "macros.inc"
	features 2
local stops
	.cfi_startproc
	brk #1
	.cfi_endproc
finish stops

exported warn
	.cfi_startproc
	paciasp
	cbz x0, 1f
	bl stops
	mov x30, x19
	autiasp
	b 2f
1:
	bl __stack_chk_fail
2:
	ret
	.cfi_endproc
finish warn
