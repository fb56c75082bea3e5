// Without relocations, only the data's words show that an address is taken.
// link: -static
	.include "macros.inc"
	features 3
exported _start
	bl direct
	brk #1
finish _start

local direct
	ret
local in_table
	ret // expect: bti/missing-pad

	.section .rodata
	.p2align 3
	.xword in_table
