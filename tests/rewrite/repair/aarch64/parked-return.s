// As in dav1d, the return address waits in x15 during indirect calls.
	.include "macros.inc"

exported _start
	adr x4, leaf
	bl parks
	bl hands_over
	mov x0, #0
	mov x8, #93
	svc #0

local leaf
	add x0, x0, #1
	ret

local parks
	mov x15, x30
	blr x4
	blr x4
	ret x15

local hands_over
	mov x15, x30
	bl leaf
	b handed

	.skip 8192
local handed
	blr x4
	ret x15
