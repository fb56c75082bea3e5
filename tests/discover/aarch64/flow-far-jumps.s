// With no sizes and no frames, as in Haskell, a far jump is a tail call: the finding is at the jump.
// note: bti/absent
	.include "macros.inc"
	features 2
exported first
	ldr x30, [x0]
	b far // expect: pac-ret/unprotected-tail-call
	.fill 2048, 4, 0xd503201f
far:
	ret
