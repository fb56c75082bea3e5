# The compiler knows that `usage` never returns, and puts the epilogue after its call. The file does not say so.
# Right result: no finding, and not clean either.
	.text
	.globl f
	.type f,@function
f:	sub $24,%rsp
	mov %fs:40,%rax
	mov %rax,8(%rsp)
	test %edi,%edi
	jne 1f
	mov 8(%rsp),%rax
	sub %fs:40,%rax
	je 2f
	call __stack_chk_fail@PLT
1:	call usage@PLT
2:	add $24,%rsp
	ret
	.size f,.-f
	.section .note.GNU-stack,"",@progbits
