# Returns under the shadow stack.
	.include "macros.inc"
	features 2

exported keeps_address_in_register
	pop %rdi
	mov $58, %eax
	syscall
	push %rdi
	ret
finish keeps_address_in_register

exported pushes_target
	push %rdi
	ret # expect: shstk/unmatched-return
finish pushes_target

exported replaces_address
	mov %rdi, (%rsp)
	ret # expect: shstk/unmatched-return
finish replaces_address

exported skips_a_caller
	add $8, %rsp
	ret # expect: shstk/unmatched-return
finish skips_a_caller

exported returns_by_jump
	pop %rcx
	jmp *%rcx # expect: shstk/unmatched-return
finish returns_by_jump

exported pops_its_own_entry
	mov $1, %eax
	incsspq %rax
	pop %rcx
	jmp *%rcx
finish pops_its_own_entry
