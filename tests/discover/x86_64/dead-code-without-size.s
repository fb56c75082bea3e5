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

# The same at the end of a function, where the dead code takes the frame down or jumps back into it.
	.globl ends_dead
	.type ends_dead, @function
ends_dead:
	push %rbx
	call fatal
	test %eax, %eax
	jne 1f
	pop %rbx
	ret
1:
	ud2

	.globl jumps_back
	.type jumps_back, @function
jumps_back:
	push %rbx
	test %edi, %edi
	jne 2f
1:
	pop %rbx
	ret
2:
	call fatal
	mov %ebx, %eax
	jmp 1b
