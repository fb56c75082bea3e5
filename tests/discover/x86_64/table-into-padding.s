# What follows a table of unknown length looks like an entry, and points into a long nop.
	.include "macros.inc"
	features 1
exported choose
	.cfi_startproc
	endbr64
	push %rbx
	.cfi_def_cfa_offset 16
	lea table(%rip), %rcx
	movslq (%rcx,%rdi,4), %rdx
	add %rcx, %rdx
	jmp *%rdx
1:
	endbr64
	jmp 4f
2:
	.byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
3:
	endbr64
	inc %eax
4:
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
finish choose

	.section .rodata
table:
	.long 1b - table, 3b - table, 2b + 2 - table, 0
