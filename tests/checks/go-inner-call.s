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

	go_table caller, main.caller, runtime.duffzero, runtime.duffzero
