# Nothing gives sizes. A jump that adds an offset cannot take the pointer to `second`, which is a function.
# options: --require ibt
# note: ibt/absent
# unchecked: indirect jump with unknown targets
	.include "macros.inc"
	.text
	.globl first
	.type first, @function
first:
	endbr64
	push %rbx
	lea .Ltable(%rip), %rax
	movslq (%rax,%rdi,4), %rdi
	add %rax, %rdi
	notrack jmp *%rdi
.Lcase:
	pop %rbx
	ret

second:
	xor %eax, %eax # expect: ibt/missing-pad
	ret

	.section .rodata
.Ltable:
	.long .Lcase - .Ltable, 0x40000000

	.data
	.quad second
