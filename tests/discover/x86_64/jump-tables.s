# A table's arms need pads unless the jump has the notrack prefix.
	.include "macros.inc"
	features 1
exported tracked
	endbr64
	push %rbx
	cmpl $1, 8(%rdi)
	ja .Ltracked_out
	mov 8(%rdi), %eax
	lea .Ltracked_table(%rip), %rdx
	movslq (%rdx,%rax,4), %rax
	add %rdx, %rax
	jmp *%rax
.Ltracked_0:
	endbr64
	jmp .Ltracked_out
.Ltracked_1:
	mov $1, %eax # expect: ibt/missing-pad
.Ltracked_out:
	pop %rbx
	ret
finish tracked
	.section .rodata
	.p2align 2
.Ltracked_table:
	.long .Ltracked_0 - .Ltracked_table, .Ltracked_1 - .Ltracked_table

exported untracked
	endbr64
	push %rbx
	lea .Luntracked_table(%rip), %rdx
	movslq (%rdx,%rdi,4), %rax
	add %rdx, %rax
	notrack jmp *%rax
.Luntracked_0:
	xor %eax, %eax
	jmp .Luntracked_out
.Luntracked_1:
	mov $1, %eax
.Luntracked_out:
	pop %rbx
	ret
finish untracked
	.section .rodata
	.p2align 2
.Luntracked_table:
	.long .Luntracked_0 - .Luntracked_table, .Luntracked_1 - .Luntracked_table

# GCC at -O0.
exported unoptimised
	endbr64
	push %rbx
	cmp $1, %edi
	ja .Lunoptimised_out
	mov %edi, %eax
	lea 0(,%rax,4), %rdx
	lea .Lunoptimised_table(%rip), %rax
	mov (%rdx,%rax), %eax
	cltq
	lea .Lunoptimised_table(%rip), %rdx
	add %rdx, %rax
	jmp *%rax
.Lunoptimised_0:
	endbr64
	jmp .Lunoptimised_out
.Lunoptimised_1:
	mov $1, %eax # expect: ibt/missing-pad
.Lunoptimised_out:
	pop %rbx
	ret
finish unoptimised
	.section .rodata
	.p2align 2
.Lunoptimised_table:
	.long .Lunoptimised_0 - .Lunoptimised_table, .Lunoptimised_1 - .Lunoptimised_table
