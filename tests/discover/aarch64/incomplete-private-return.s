// A private routine returns through a register, which only its callers could vouch for.
// unchecked: returns through a register that its caller sets
	.include "macros.inc"
	features 3
exported user
	bti c
	mov x10, x30
	bl 1f
	brk #1
finish user

1:
	ret x10
