# Absolute tables, and addresses taken as plain numbers.
# link: -static
	.include "macros.inc"
	features 1
exported _start
	mov $callback, %edi
	call switch
	hlt
finish _start

local callback
	.cfi_startproc
	ret # expect: ibt/missing-pad
	.cfi_endproc

local switch
	push %rbx
	cmp $1, %esi
	ja .Lswitch_out
	mov %esi, %eax
	notrack jmp *.Lswitch_table(,%rax,8)
.Lswitch_0:
	call *%rdi
	jmp .Lswitch_out
.Lswitch_1:
	mov $1, %eax
.Lswitch_out:
	pop %rbx
	ret
finish switch

local in_table
	ret # expect: ibt/missing-pad

	.section .rodata
	.p2align 3
.Lswitch_table:
	.quad .Lswitch_0, .Lswitch_1
	.data
	.quad in_table
