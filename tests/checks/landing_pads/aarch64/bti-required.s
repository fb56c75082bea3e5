// --require lists every site of an absent protection.
// options: --require bti
// note: bti/absent
	.include "macros.inc"
	features 2
exported first
	ret // expect: bti/missing-pad
finish first
