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

	go_table deferring, main.deferring, runtime.deferreturn, runtime.deferreturn
