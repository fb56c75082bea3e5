// Where a jump within a frame goes is not known.
// unchecked: indirect jump with unknown targets
	.include "macros.inc"
	features 3
exported lost
	enter
	br x0
	mov x0, #1
	leave
	ret
finish lost
