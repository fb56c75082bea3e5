# Rows of code that are twice as long as an address can scale.
	.include "macros.inc"
	features 1
exported store
	.cfi_startproc
	endbr64
	push %rbx
	.cfi_def_cfa_offset 16
	cmp $2, %edi
	ja 2f
	lea 1f(%rip), %r11
	add %edi, %edi
	lea (%r11,%rdi,8), %r10
	jmp *%r10
	.p2align 4
1:
	endbr64
	jmp 2f
	.p2align 4
	endbr64
	jmp 2f
	.p2align 4
	inc %eax # expect: ibt/missing-pad
2:
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
finish store
