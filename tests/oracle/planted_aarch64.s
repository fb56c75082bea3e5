// Each `bad_` label marks an instruction whose row is wrong. Every other row is right.
	.include "macros.inc"
	features 1

	.macro begin name
	local \name
	.cfi_startproc
	bti c
	.endm

	.macro end name
	.cfi_endproc
	finish \name
	.endm

exported _start
	.cfi_startproc
	.cfi_undefined x30
	mov x19, #19
	fmov d8, #1.0
	bl sound
	bl late_cfa
	bl lost_return_address
	bl lost_register
	bl lost_vector
	.rept 8
	bl silent_signing
	.endr
	bl second_visit_only
	adr x9, called_by_pointer
	blr x9
	mov x0, #0
	mov x8, #93
	svc #0
end _start

begin sound
	described_enter
sound_row:
	bl jumps
	ldp x29, x30, [sp], #16
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
	autiasp
	.cfi_negate_ra_state
	ret
end sound

begin late_cfa
	sub sp, sp, #16
bad_cfa:
	nop
	.cfi_def_cfa_offset 16
	add sp, sp, #16
	.cfi_def_cfa_offset 0
	ret
end late_cfa

begin lost_return_address
	mov x9, x30
	mov x30, #0
bad_ra:
	mov x30, x9
	ret
end lost_return_address

begin lost_register
	str x19, [sp, #-16]!
	.cfi_def_cfa_offset 16
	mov x19, #0
bad_x19:
	ldr x19, [sp], #16
	.cfi_def_cfa_offset 0
	ret
end lost_register

begin lost_vector
	stp d8, d9, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset d8, -16
	fmov d8, #2.0
	fmov d9, #2.0
bad_v9:
	ldp d8, d9, [sp], #16
	.cfi_def_cfa_offset 0
	.cfi_restore d8
	ret
end lost_vector

// One signature in 128 is zero, and shows nothing. So _start calls this from several places.
begin silent_signing
	paciasp
bad_ra_state:
	autiasp
	ret
end silent_signing

begin second_visit_only
	mov x9, x19
	mov x10, #2
bad_x19.on_the_second_visit:
	mov x19, x9
	subs x10, x10, #1
	b.eq 1f
	.cfi_register x19, x9
	mov x19, #0
	b bad_x19.on_the_second_visit
	.cfi_restore x19
1:	ret
end second_visit_only

begin jumps
	adr x9, jump_target
indirect_jump:
	br x9
jump_target:
	bti j
	ret
end jumps

begin called_by_pointer
	ret
end called_by_pointer
