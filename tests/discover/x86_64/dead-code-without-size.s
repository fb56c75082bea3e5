# The compiler did not know that `fatal` never returns. With no size or unwind entry, the code after the call is
# still part of its function, since that goes on below it.
# note: ibt/absent
	.include "macros.inc"
	.text
	.globl work
	.type work, @function
work:
	push %rbx
	test %edi, %edi
	jne 1f
	call fatal
	mov $1, %ebx
	mov %ebx, %eax
	pop %rbx
	ret
1:
	pop %rbx
	ret

fatal:
	ud2
