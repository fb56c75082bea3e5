# Maps a module's counters onto its record in the file that ELFVET_PROFILE names.
# src/rewrite/instrument/startup.c describes it. After a change, run tools/make-counting-startup.
	.set PWRITE, 18; .set PREAD, 17; .set WRITE, 1; .set OPEN, 2; .set CLOSE, 3; .set LSEEK, 8
	.set MMAP, 9; .set MUNMAP, 11; .set FLOCK, 73; .set FTRUNCATE, 77; .set PRCTL, 157
	.set PR_GET_DUMPABLE, 3; .set LOCK_EX, 2; .set LOCK_UN, 8; .set SEEK_END, 2
	.set OPEN_FLAGS, 0x80042	# O_RDWR | O_CREAT | O_CLOEXEC
	.set READ_WRITE, 3; .set MAP_SHARED, 1; .set MAP_FIXED, 0x10
	# The start of a record.
	.set MAGIC, 0; .set RECORD_SIZE, 8; .set IDENTITY, 16; .set COUNTERS_OFFSET, 24
	.set DESCRIPTION_SIZE, 32; .set COMPARED, 24

	.macro system number
	mov $\number, %eax
	syscall
	.endm

	.text
start:
to_description: .quad 0
to_counters: .quad 0

	.org 16
	ret

	.org 32
	endbr64				# of a program: the environment follows the arguments
	mov (%rsp), %rax
	lea 16(%rsp,%rax,8), %rax
	jmp attach

	.org 48
	endbr64				# of a library: the environment is the third argument
	mov %rdx, %rax

# rbx is the description, r12 the file, r13 the record's offset, r14 the size of the counters.
attach:
	.irp register, rdi, rsi, rdx, rbx, r12, r13, r14
	push %\register
	.endr
	sub $COMPARED, %rsp
	lea start(%rip), %rbx
	add to_description(%rip), %rbx
	test %rax, %rax
	jz done

next_variable:
	mov (%rax), %rsi
	add $8, %rax
	test %rsi, %rsi
	jz done
	lea variable(%rip), %rdi
	mov $variable_end - variable, %ecx
	repe cmpsb
	jne next_variable
	cmpb $0, (%rsi)
	je done
	mov %rsi, %r12

	mov $PR_GET_DUMPABLE, %edi	# a privileged program must not write where its caller says
	system PRCTL
	cmp $1, %rax
	jne complain
	mov %r12, %rdi
	mov $OPEN_FLAGS, %esi
	mov $0666, %edx
	system OPEN
	test %rax, %rax
	js complain
	mov %rax, %r12
	mov %r12, %rdi			# and so it stays, up to the mapping
	mov $LOCK_EX, %esi
	system FLOCK
	test %rax, %rax
	js fail

	xor %r13d, %r13d
next_record:
	mov %rsp, %rsi
	mov $COMPARED, %edx
	mov %r13, %r10
	system PREAD
	test %rax, %rax
	jz create
	cmp $COMPARED, %rax
	jne fail
	mov MAGIC(%rsp), %rax
	cmp MAGIC(%rbx), %rax
	jne fail
	mov RECORD_SIZE(%rsp), %rdx
	mov IDENTITY(%rsp), %rax
	cmp IDENTITY(%rbx), %rax
	je found
	test %rdx, %rdx
	jle fail
	add %rdx, %r13
	jmp next_record

found:					# whoever began it may have been killed
	xor %esi, %esi
	mov $SEEK_END, %edx
	system LSEEK
	sub %r13, %rax
	cmp RECORD_SIZE(%rbx), %rax
	jge map
create:
	mov %rbx, %rsi
	mov DESCRIPTION_SIZE(%rbx), %rdx
	mov %r13, %r10
	system PWRITE
	cmp %rdx, %rax
	jne fail
	mov RECORD_SIZE(%rbx), %rsi
	add %r13, %rsi
	system FTRUNCATE
	test %rax, %rax
	js fail

map:
	mov RECORD_SIZE(%rbx), %r14
	sub COUNTERS_OFFSET(%rbx), %r14
	xor %edi, %edi
	mov %r14, %rsi
	mov $READ_WRITE, %edx
	mov $MAP_SHARED, %r10d
	mov %r12, %r8
	mov COUNTERS_OFFSET(%rbx), %r9
	add %r13, %r9
	system MMAP
	test %rax, %rax
	js fail
	mov %rax, %r13

	lea start(%rip), %rdi		# what has been counted before now is added
	add to_counters(%rip), %rdi
	xor %ecx, %ecx
1:	mov (%rdi,%rcx), %rax
	test %rax, %rax
	jz 2f
	lock add %rax, (%r13,%rcx)
2:	add $8, %rcx
	cmp %r14, %rcx
	jb 1b

	mov $MAP_SHARED | MAP_FIXED, %r10d
	system MMAP
	mov %r13, %rdi
	mov %rax, %r13
	system MUNMAP
	jmp release

fail:
	mov $-1, %r13
release:				# the mapping would keep the lock
	mov %r12, %rdi
	mov $LOCK_UN, %esi
	system FLOCK
	system CLOSE
	test %r13, %r13
	jns done
complain:
	mov $2, %edi
	lea message(%rip), %rsi
	mov $message_end - message, %edx
	system WRITE
done:
	add $COMPARED, %rsp
	.irp register, r14, r13, r12, rbx, rdx, rsi, rdi
	pop %\register
	.endr
	jmp end

variable: .ascii "ELFVET_PROFILE="
variable_end:
message: .ascii "elfvet: cannot add counts to the file that ELFVET_PROFILE names\n"
message_end:
end:
