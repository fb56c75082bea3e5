	.include "macros.inc"
	.arch armv9.5-a+pauth-lr+sve

	// Ends the function before it, if any.
	.macro function name, kind=exported
	.ifdef open
	.cfi_endproc
	.endif
	.set open, 1
	\kind \name
	.cfi_startproc
	.endm

	.macro last_function
	function opaque
	braa x9, x10
	.cfi_endproc
	.endm

	.macro check_high_bits reg
	eor x16, \reg, \reg, lsl #1
	tbz x16, #62, .Lchecked\@
	brk #0xc471
.Lchecked\@:
	.endm

	.macro check_stripped reg
	mov x16, \reg
	xpacd x16
	cmp \reg, x16
	b.eq .Lchecked\@
	brk #0xc472
.Lchecked\@:
	.endm

	.macro pointer_tables
	.section .data.rel.ro, "aw"
	.p2align 3
constant:
	.xword opaque, opaque, opaque, opaque

	.data
	.p2align 3
variable:
	.xword opaque, opaque, opaque, opaque
	.endm
