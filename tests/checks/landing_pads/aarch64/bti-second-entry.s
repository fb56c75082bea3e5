// A second entry has no symbol, and only a word of data holds its address.
// link: -static
	.include "macros.inc"
	features 3
	driver

exported bad
	bti c
	ldr x16, .Lbad_pointer
	br x16
.Lbad_side:
	mov x0, #7 // expect: bti/missing-pad
	ret
finish bad

exported good
	bti c
	ldr x16, .Lgood_pointer
	br x16
.Lgood_side:
	bti c
	mov x0, #7
	ret
finish good

	.data
	.p2align 3
.Lbad_pointer:
	.xword .Lbad_side
.Lgood_pointer:
	.xword .Lgood_side
