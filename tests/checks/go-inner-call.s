// Go calls into the middle of its routines that copy and clear memory.
	.include "macros.inc"
	.text
text:
local caller
	enter
	bl 5f
	leave
	ret
local runtime.duffzero
	stp xzr, xzr, [x0], #16
5:	stp xzr, xzr, [x0]
	ret
end:

	.section .gopclntab, "aw"
	.p2align 3
table:
	.word 0xfffffff1
	.byte 0, 0, 4, 8
	.quad 2, 0, text, names - table, 0, 0, 0, functions - table
names:
1:	.asciz "main.caller"
2:	.asciz "runtime.duffzero"
	.p2align 3
functions:
	.word caller - text, 3f - functions
	.word runtime.duffzero - text, 4f - functions
	.word end - text
3:	.word caller - text, 1b - names
4:	.word runtime.duffzero - text, 2b - names
