// A routine that is called through a pointer has no pad.
// link: -static
	.include "macros.inc"
	features 3
	driver

exported bad
	add x0, x0, #1 // expect: bti/missing-pad
	ret
finish bad

exported good
	bti c
	add x0, x0, #1
	ret
finish good
