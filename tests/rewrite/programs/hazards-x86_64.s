# Each function is a trap for a rewriter of x86-64 code. main calls them all, directly and through pointers,
# and prints a hash of their results. With an argument it gives them values that the profile never saw.
	.macro function name
	.p2align 4
	.type \name, @function
\name:	.cfi_startproc
	.endm
	.macro finish name
	.cfi_endproc
	.size \name, . - \name
	.endm

	.text
function loops_near_entry
	xor %eax, %eax
1:	add %edi, %eax
	dec %edi
	jg 1b
	add $100000, %eax
	ret
finish loops_near_entry

function case_near_entry
	xor %eax, %eax
.Lagain:
	add $3, %eax
	shr %edi
	xor %ecx, %ecx
	test %edi, %edi
	sete %cl
	lea 2f(%rip), %rdx
	movslq 4(%rdx,%rcx,4), %rcx
	add %rdx, %rcx
	jmp *%rcx
.Ldone:	ret
	.section .rodata
	.balign 4
2:	.long 0, .Lagain - 2b, .Ldone - 2b	# the first is never used, and leads to no code
	.text
finish case_near_entry

function tests_at_entry
	test %edi, %edi
	jne 1f
	mov $77, %eax			# cold, and partly under the patch
	ret
1:	lea (%rdi,%rdi,2), %eax
	ret
finish tests_at_entry

function tiny
	mov %edi, %eax
	ret
finish tiny

function keeps_flags_and_red_zone
	mov %rdi, -8(%rsp)
	mov %rdi, -128(%rsp)
	cmp $5, %edi
	jne 1f
	mov $1, %eax
	ret
1:	jl 2f
	sbb %eax, %eax
2:	setg %al
	movzbl %al, %eax
	add -8(%rsp), %rax
	add -128(%rsp), %rax
	ret
finish keeps_flags_and_red_zone

function returns_flags
	cmp $4, %edi
	jb 1f
1:	ret
finish returns_flags

function reads_returned_flags
	call returns_flags
	sete %al
	movzbl %al, %eax
	ret
finish reads_returned_flags

function keeps_flags
	mov $7, %edx
	ret
finish keeps_flags

function flags_across_call
	cmp $3, %edi
	call keeps_flags
	sete %al
	movzbl %al, %eax
	ret
finish flags_across_call

function has_second_entry
	inc %edi
	.type second_entry, @function
second_entry:
	lea 1000(%rdi), %eax
	ret
finish has_second_entry

function calls_second_entry
	lea 1f(%rip), %rdx
	movslq 4(%rdx), %rax
	lea 4(%rdx,%rax), %rax
	jmp *%rax
	.section .rodata
1:	.long has_second_entry - ., second_entry - .
	.text
finish calls_second_entry

function names_data
	addl $0x01020304, datum(%rip)
	imul $9, datum(%rip), %eax
	prefetcht0 datum(%rip)
	lea tiny(%rip), %rdx
	cmp functions + 24(%rip), %rdx	# a pointer keeps its value
	je 1f
	ud2
1:	ret
finish names_data

function skips_argument
	mov (%rsp), %rax
	mov (%rax), %eax
	addq $4, (%rsp)
	ret
finish skips_argument

function return_address
	add $1000, %edi
	call skips_argument
	nopl 7(%rax)
	add %edi, %eax
	ret
finish return_address

function pc_relative
	mov $1000, %eax
	mov %edi, %ecx
	jrcxz 2f
1:	add %ecx, %eax
	loop 1b
2:	ret
finish pc_relative

function unknown_instruction
	mov $1, %eax
	test %edi, %edi
	je 1f + 1
1:	lock incl datum(%rip)
	ret
finish unknown_instruction

# The third entry leads to another function, so it is not part of the copy's table.
function index_past_table
	mov $1000, %eax
	xor %ecx, %ecx
	cmp $1, %edi
	seta %cl
	test %edi, %edi
	jne 1f
	mov $2, %ecx
1:	lea 4f(%rip), %rdx
	movslq (%rdx,%rcx,4), %rcx
	add %rdx, %rcx
	jmp *%rcx
2:	add $2000, %eax
	ret
3:	add $3000, %eax
	ret
	.section .rodata
4:	.long 2b - 4b, 3b - 4b, tiny - 4b
	.text
finish index_past_table

function case_reads_its_address
	and $1, %edi
	lea 3f(%rip), %rdx
	movslq (%rdx,%rdi,4), %rax
	add %rdx, %rax
	jmp *%rax
1:	sub %rdx, %rax
	ret
2:	mov $5, %eax
	ret
	.section .rodata
3:	.long 1b - 3b, 2b - 3b
	.text
finish case_reads_its_address

function case_reads_flags
	and $1, %edi
	lea 3f(%rip), %rdx
	cmp $1, %edi
	movslq (%rdx,%rdi,4), %rcx
	lea (%rdx,%rcx), %rcx
	jmp *%rcx
1:	mov $8, %eax
2:	sete %al
	movzbl %al, %eax
	ret
	.section .rodata
3:	.long 1b - 3b, 2b - 3b
	.text
finish case_reads_flags

	.macro each_function action
	.irp name, loops_near_entry, case_near_entry, tests_at_entry, tiny, keeps_flags_and_red_zone, reads_returned_flags, names_data, return_address, pc_relative, unknown_instruction, index_past_table, case_reads_its_address, case_reads_flags, flags_across_call, has_second_entry, calls_second_entry
	\action \name
	.endr
	.endm
	.macro point_to name
	.quad \name
	.endm
	.macro try name
	mov %ebp, %edi
	call \name
	imul $33, %rbx
	add %rax, %rbx
	mov %ebp, %edi
	call *(%r12)
	add %rax, %rbx
	add $8, %r12
	.endm

	.globl main
function main
	.irp register, rbx, rbp, r12
	push %\register
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset \register, 0
	.endr
	mov $2, %ebp
	sub %edi, %ebp			# 1, or with an argument 0
	xor %ebx, %ebx
1:	lea functions(%rip), %r12
	each_function try
	inc %ebp
	cmp $20, %ebp
	jb 1b
	lea format(%rip), %rdi
	mov %rbx, %rsi
	xor %eax, %eax
	call printf@PLT
	xor %eax, %eax
	.irp register, r12, rbp, rbx
	pop %\register
	.cfi_adjust_cfa_offset -8
	.cfi_restore \register
	.endr
	ret
finish main

	.data
	.balign 8
functions:
	each_function point_to
datum:	.long 0
format:	.asciz "%lx\n"
	.section .note.GNU-stack, "", @progbits
