// bti c accepts a jump only through x16 or x17.
// link: -static
	.include "macros.inc"
	features 3
	driver

exported destination
	bti c // witness
	ret
finish destination

exported bad
	bti c
	adr x8, destination
	br x8 // expect: bti/wrong-pad
finish bad

exported good
	bti c
	adr x16, destination
	br x16
finish good
