	.macro function name
	.globl \name
	.type \name, @function
\name:
	.endm
	.macro set_up
	sub $24, %rsp
	mov %fs:40, %rax
	mov %rax, 8(%rsp)
	call fill
	.endm

function checked_by_subtraction
	set_up
	mov 8(%rsp), %rdx
	sub %fs:40, %rdx
	jne 1f
	add $24, %rsp
	ret
1:	call __stack_chk_fail

function checked_after_a_push
	set_up
	push %rax
	mov %fs:40, %rcx
	cmp 16(%rsp), %rcx
	jne 1f
	add $32, %rsp
	ret
1:	call __stack_chk_fail

function result_ignored
	set_up
	mov 8(%rsp), %rdx
	xor %fs:40, %rdx
	add $24, %rsp
	ret				# expect: stack-protector/unchecked-exit

function one_path_skips
	set_up
	test %eax, %eax
	js 2f
	mov 8(%rsp), %rdx
	sub %fs:40, %rdx
	jne 1f
2:	add $24, %rsp
	jmp fill			# expect: stack-protector/unchecked-exit
1:	call __stack_chk_fail

function another_thread_variable
	sub $24, %rsp
	mov %fs:48, %rax
	mov %rax, 8(%rsp)
	add $24, %rsp
	ret
