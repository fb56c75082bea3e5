// Go resumes a function after a recovered panic at a call that nothing leads to.
// note: bti/absent
	.include "macros.inc"
	features 2
	.text
text:
local deferring
	enter
	bl runtime.deferreturn
	leave
	ret
	bl runtime.deferreturn
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
local runtime.deferreturn
	ret
end:

	.section .gopclntab, "aw"
	.p2align 3
table:
	.word 0xfffffff1
	.byte 0, 0, 4, 8
	.quad 2, 0, text, names - table, 0, 0, 0, functions - table
names:
1:	.asciz "main.deferring"
2:	.asciz "runtime.deferreturn"
	.p2align 3
functions:
	.word deferring - text, 3f - functions
	.word runtime.deferreturn - text, 4f - functions
	.word end - text
3:	.word deferring - text, 1b - names
4:	.word runtime.deferreturn - text, 2b - names
