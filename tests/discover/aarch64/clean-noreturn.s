// Control does not pass a call that never returns.
// link: -static
	.include "macros.inc"
	features 3
	driver

local die
	brk #9
finish die

exported bad
exported good
	bti c
	cbz x0, 1f
	enter
	bl die
1:
	ret
finish bad
finish good
