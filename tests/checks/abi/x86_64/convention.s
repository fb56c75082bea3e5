# options: --require abi
	.include "macros.inc"

exported asks_the_processor
	cpuid
	ret # expect: abi/clobbered-register
finish asks_the_processor

exported uses_red_zone
	mov %rdi, -128(%rsp)
	mov -128(%rsp), %rax
	mov -136(%rsp), %rdx # expect: abi/below-stack
	orq $0, -4096(%rsp)
	ret
finish uses_red_zone

exported calls_misaligned
	call puts@PLT # expect: abi/misaligned-call
	call leaf
	push %rax
	call puts@PLT
	pop %rcx
	ret
finish calls_misaligned

local leaf
	ret
finish leaf
