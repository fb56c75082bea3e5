# Run with the default guard of 4 KiB.
	.macro function name
	.globl \name
	.type \name, @function
\name:
	.endm
	.macro frame
	push %rbp
	mov %rsp, %rbp
	.endm
	.macro use_and_leave
	call use
	leave
	ret
	.endm

function just_fits
	frame
	sub $4096, %rsp
	use_and_leave

function the_call_pushes_too_far
	frame
	sub $4104, %rsp			# expect: stack-clash/unprobed-gap
	use_and_leave

function call_is_a_probe
	frame
	sub $4000, %rsp
	call use
	sub $4000, %rsp
	use_and_leave

function access_far_below_sp
	movq $0, -8192(%rsp)		# expect: stack-clash/unprobed-gap
	ret

function unbounded
	frame
	sub %rdi, %rsp			# expect: stack-clash/unbounded-allocation
	use_and_leave

function negated_size
	frame
	neg %rdi
	lea (%rsp,%rdi,8), %rsp		# expect: stack-clash/unbounded-allocation
	use_and_leave

function result_of_a_call
	frame
	call use
	sub %rax, %rsp			# expect: stack-clash/unbounded-allocation
	use_and_leave

function probe_routine
	frame
	mov $100000, %eax
	call probe
	sub %rax, %rsp
	use_and_leave

function rounded_by_division
	frame
	movzbl %dil, %eax
	mov $16, %ecx
	xor %edx, %edx
	div %rcx
	imul $16, %rax, %rax
	sub %rax, %rsp
	use_and_leave

function size_compared_in_memory
	frame
	push %rdi
	cmpl $100, -8(%rbp)
	ja 1f
	movslq -8(%rbp), %rax
	shl $4, %rax
	sub %rax, %rsp
1:	use_and_leave

function remainder_probed
	frame
	sub $4000, %rsp
	and $0xff0, %edi
	sub %rdi, %rsp
	test %rdi, %rdi
	je 1f
	orq $0, -8(%rsp,%rdi)
1:	use_and_leave

function remainder_not_probed
	frame
	sub $4000, %rsp
	and $0xff0, %edi
	sub %rdi, %rsp			# expect: stack-clash/unbounded-allocation
	use_and_leave

function shared_remainder_probe
	frame
	sub $4000, %rsp
	test %edx, %edx
	je 2f
	and $0xff0, %edi
	sub %rdi, %rsp
	jmp 1f
2:	mov %esi, %edi
	and $0xff0, %edi
	sub %rdi, %rsp
1:	orq $0, -8(%rsp,%rdi)
	use_and_leave

function probes_again_after_freeing
	frame
	.rept 2
	mov %rbp, %rsp
	lea -0x20000(%rsp), %rax
	cmp %rax, %rsp
	je 2f
1:	sub $4096, %rsp
	orq $0, 4088(%rsp)
	cmp %rax, %rsp
	jne 1b
2:
	.endr
	use_and_leave

function epilogue_from_an_unknown_place
	frame
	mov (%rdi), %rsp
	pop %rbp
	ret

function probe_after_a_call_that_never_returns
	frame
	sub $4000, %rsp
	test %esi, %esi
	js 2f
	and $0xff0, %edx
	sub %rdx, %rsp
	test %rdx, %rdx
	jnz 3f
1:	use_and_leave
2:	call fatal
	nop
3:	orq $0, -8(%rsp,%rdx)
	jmp 1b

function walks_the_pages
	frame
	mov %rsp, %r10
	sub %rdi, %r10
	mov %rsp, %r11
	sub %r10, %r11
	and $-4096, %r11
	lea (%r10,%r11), %rsp
	mov (%rsp), %r11
	cmp %r10, %rsp
	jbe 2f
1:	lea -4096(%rsp), %rsp
	mov (%rsp), %r11
	cmp %r10, %rsp
	ja 1b
2:	use_and_leave

function aligned_within_a_page
	frame
	and $-64, %rsp
	sub $4096, %rsp
	orq $0, (%rsp)
	use_and_leave

function over_aligned
	frame
	and $-8192, %rsp		# expect: stack-clash/unprobed-gap
	use_and_leave
