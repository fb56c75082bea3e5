# Read as part of the first table, the second one's entry would point at code that has no pad.
	.include "macros.inc"
	features 1
exported choose
	.cfi_startproc
	endbr64
	push %rbx
	.cfi_def_cfa_offset 16
	lea first(%rip), %rcx
	movslq (%rcx,%rdi,4), %rdx
	add %rcx, %rdx
	jmp *%rdx
1:
	endbr64
	lea second(%rip), %rcx
	movslq (%rcx,%rsi,4), %rdx
	add %rcx, %rdx
	jmp *%rdx
2:
	endbr64
	jmp 4f
	.nops 4
3:
	endbr64
4:
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
finish choose

	.section .rodata
first:
	.long 1b - first
second:
	.long 2b - second, 3b - second, 0
