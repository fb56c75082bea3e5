# Each way in which code becomes a target, with calls through the PLT and the GOT.
	.include "macros.inc"
	features 1
exported without_pad
	ret # expect: ibt/missing-pad
finish without_pad

local passed_on
	ret # expect: ibt/missing-pad
local only_called
	ret

exported user
	endbr64
	push %rbx
	call only_called
	lea passed_on(%rip), %rdi # witness
	call atexit@PLT
	call _setjmp@PLT
	test %eax, %eax # expect: ibt/missing-pad
	call *_setjmp@GOTPCREL(%rip)
	test %eax, %eax # expect: ibt/missing-pad
	call _setjmp@PLT
	endbr64
	lea .Lconstants(%rip), %rax
	movups (%rax), %xmm0
	pop %rbx
	jmp *puts@GOTPCREL(%rip)
finish user

	.p2align 4
.Lconstants:
	.quad 0x0606060606060606, 0xc3c3c3c3c3c3c3c3
