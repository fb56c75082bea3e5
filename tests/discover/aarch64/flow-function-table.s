// A jump through a table of functions is a tail call, not a switch.
	.include "macros.inc"
	features 3
local first
	.cfi_startproc
	bti c
	ret
	.cfi_endproc
local second
	.cfi_startproc
	bti c
	ret
	.cfi_endproc

exported dispatch
	enter
	ldp x29, x30, [sp], #16
	and x0, x0, #1
	adrp x9, .Ltable
	add x9, x9, :lo12:.Ltable
	ldr x16, [x9, x0, lsl #3]
	br x16 // expect: pac-ret/unprotected-tail-call
finish dispatch

	.section .data.rel.ro, "aw"
.Ltable:
	.xword first, second
