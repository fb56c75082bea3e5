# Hand-written frames with no unwind directives, or wrong ones. Each runs, so that the oracle sees every row.
	.include "macros.inc"

exported _start
	mov $11, %ebx
	mov $12, %ebp
	mov $13, %r12d
	call realigned
	call loaded_stack_pointer
	call growing
	call red_zone
	call tail_caller
	call wrong_table
	call synchronous_table
	call shares_one
	call shares_other
	mov $60, %eax
	xor %edi, %edi
	syscall

local leaf
	lea 1(%rdi), %eax
	ret

# Fills the 64 bytes at %rdi.
local fill
	mov $8, %ecx
1:	movq $-1, -8(%rdi,%rcx,8)
	dec %ecx
	jnz 1b
	ret

# As in dav1d. %rax holds the old sp too, but not during the call.
local realigned
	push %rbx
	mov %rsp, %rax
	and $-64, %rsp
	sub $64, %rsp
	mov %rax, 56(%rsp)
	xor %ebx, %ebx
	call leaf
	mov 56(%rsp), %rsp
	pop %rbx
	ret

# As in libjpeg-turbo. %r12 is saved at no fixed distance from the CFA.
local loaded_stack_pointer
	push %rbp
	mov %rsp, %rax
	sub $4, %rsp
	and $-32, %rsp
	mov %rax, (%rsp)
	mov %rsp, %rbp
	push %r12
	xor %r12d, %r12d
	call leaf
	pop %r12
	mov %rbp, %rsp
	pop %rsp
	pop %rbp
	ret

local growing
	push %rbp
	mov %rsp, %rbp
	and $0x70, %edi
	sub %rdi, %rsp
	call leaf
	leave
	ret

local red_zone
	mov %rbx, -8(%rsp)
	xor %ebx, %ebx
	mov -8(%rsp), %rbx
	ret

# The slot that held %rbx becomes part of a buffer.
local tail_caller
	push %rbx
	xor %ebx, %ebx
	pop %rbx
	jmp 1f
1:	sub $72, %rsp
	lea 8(%rsp), %rdi
	call fill
	add $72, %rsp
	ret

local wrong_table
	.cfi_startproc
	push %rbx
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	sub $16, %rsp
	xor %ebx, %ebx
	call leaf
	add $16, %rsp
	pop %rbx
	.cfi_def_cfa_offset 8
	.cfi_restore %rbp
	ret
	.cfi_endproc

local synchronous_table
	.cfi_startproc
	push %rbx
	push %r12
	push %rbp
	.cfi_def_cfa_offset 32
	.cfi_offset %rbx, -16
	.cfi_offset %r12, -24
	.cfi_offset %rbp, -32
	call leaf
	pop %rbp
	pop %r12
	pop %rbx
	ret
	.cfi_endproc

# These two come to their common end with different sp, so only %rbp serves both.
local shares_one
	push %rbp
	mov %rsp, %rbp
	sub $16, %rsp
	jmp 1f
local shares_other
	push %rbp
	mov %rsp, %rbp
	sub $48, %rsp
1:	call leaf
	leave
	ret
