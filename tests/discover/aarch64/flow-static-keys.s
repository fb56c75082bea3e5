// The kernel turns the nop into a jump and the jump into a nop, so each has two ways on.
	.include "macros.inc"
	features 3
exported keyed
	enter
.Loff:
	nop
.Lon:
	b .Lout
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
.Lout:
	leave
	ret
.Ltraced:
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
finish keyed

	.section __jump_table, "aw"
	.word .Loff - ., .Ltraced - ., 0, 0
	.word .Lon - ., .Lout - ., 0, 0
