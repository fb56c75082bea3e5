# No comparison bounds the table. The word after it belongs to other data, and happens to lead into the epilogue.
# Right result: no finding, and not clean either.
	.text
	.globl f
	.type f,@function
f:	sub $24,%rsp
	mov %fs:40,%rax
	mov %rax,8(%rsp)
	lea table(%rip),%rdx
	movslq (%rdx,%rdi,4),%rax
	add %rdx,%rax
	jmp *%rax
1:	inc %esi
2:	mov 8(%rsp),%rax
	sub %fs:40,%rax
	jne 4f
	mov %esi,%eax
3:	add $24,%rsp
	ret
4:	call __stack_chk_fail@PLT
	.size f,.-f

	.section .rodata
table:	.long 1b-table, 2b-table
other:	.long 3b-table
	.section .note.GNU-stack,"",@progbits
