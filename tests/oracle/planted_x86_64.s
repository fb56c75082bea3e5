# Each `bad_` label marks an instruction whose row is wrong. Every other row is right.
	.include "macros.inc"
	features 1

	.macro begin name
	local \name
	.cfi_startproc
	endbr64
	.endm

	.macro end name
	.cfi_endproc
	finish \name
	.endm

exported _start
	.cfi_startproc
	.cfi_undefined rip
	mov $3, %ebx
	call sound
	call late_cfa
	call misplaced_return_address
	call lost_register
	call wrong_expression
	lea called_by_pointer(%rip), %rax
	call *%rax
	xor %edi, %edi
	mov $60, %eax
	syscall
end _start

begin sound
	push %rbx
	.cfi_def_cfa_offset 16
	.cfi_offset rbx, -16
	xor %ebx, %ebx
sound_row:
	call jumps
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
end sound

begin late_cfa
	sub $8, %rsp
bad_cfa:
	add $8, %rsp
	ret
end late_cfa

begin misplaced_return_address
	push $0
	.cfi_def_cfa_offset 16
	.cfi_offset rip, -16
bad_ra:
	add $8, %rsp
	.cfi_def_cfa_offset 8
	.cfi_offset rip, -8
	ret
end misplaced_return_address

begin lost_register
	push %rbx
	.cfi_def_cfa_offset 16
	xor %ebx, %ebx
bad_rbx:
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
end lost_register

begin wrong_expression
	push %rsp
	.cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x23, 8 # the CFA is [rsp] + 8
	nop
	.cfi_escape 0x0f, 5, 0x77, 0, 0x06, 0x23, 16
bad_cfa.in_an_expression:
	pop %rsp
	.cfi_def_cfa rsp, 8
	ret
end wrong_expression

begin jumps
	lea jump_target(%rip), %rax
indirect_jump:
	jmp *%rax
jump_target:
	endbr64
	ret
end jumps

begin called_by_pointer
	ret
end called_by_pointer
