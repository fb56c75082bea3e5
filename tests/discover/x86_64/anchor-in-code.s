# A label from which far data is counted is no data itself, and so the code there is still checked.
# options: --require stack-clash
# note: ibt/absent
	.include "macros.inc"
exported first
	lea near(%rip), %rax
	movzwl 0x4000(%rax,%rdi,2), %ecx
	lea beyond(%rip), %rax
	lea 0x4000(%rax,%rdi,8), %rax
	mov (%rax), %eax
	ret
finish first

	.p2align 4
near:
	sub $0x5008, %rsp # expect: stack-clash/unprobed-gap
	mov %rdi, (%rsp)
	add $0x5008, %rsp
	ret

	.p2align 4
beyond:
	sub $0x5008, %rsp # expect: stack-clash/unprobed-gap
	mov %rdi, (%rsp)
	add $0x5008, %rsp
	ret
