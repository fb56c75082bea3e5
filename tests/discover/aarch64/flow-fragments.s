// Cold parts, veneers and shared tails run in the frame of the function that jumps there.
	.include "macros.inc"
	features 3
exported hot
	.cfi_startproc
	described_enter
	cbz x0, hot.cold
	b __CortexA53843419_1
.Lresume:
	cbz x1, shared_tail
	described_return
	.cfi_endproc
finish hot

local hot.cold
	.cfi_startproc
	.cfi_def_cfa_offset 16
	.cfi_negate_ra_state
	bl puts
	cbz x0, .Lresume
	ldp x29, x30, [sp], #16
	ret // expect: pac-ret/unprotected-return
	.cfi_endproc
finish hot.cold

local __CortexA53843419_1
	ldr x0, [x0]
	b .Lresume

local shared_tail
	leave
	ret
finish shared_tail
