// Maps a module's counters onto its record in the file that ELFVET_PROFILE names.
// src/rewrite/instrument/startup.c describes it. After a change, run tools/make-counting-startup.
	.set PWRITE, 68; .set PREAD, 67; .set WRITE, 64; .set OPENAT, 56; .set CLOSE, 57; .set LSEEK, 62
	.set MMAP, 222; .set MUNMAP, 215; .set FLOCK, 32; .set FTRUNCATE, 46; .set PRCTL, 167
	.set PR_GET_DUMPABLE, 3; .set LOCK_EX, 2; .set LOCK_UN, 8; .set SEEK_END, 2; .set AT_FDCWD, -100
	.set CREATE_FOR_UPDATE, 0x42; .set O_CLOEXEC, 0x80000
	.set READ_WRITE, 3; .set MAP_SHARED, 1; .set MAP_FIXED, 0x10
	// The start of a record.
	.set MAGIC, 0; .set RECORD_SIZE, 8; .set IDENTITY, 16; .set COUNTERS_OFFSET, 24
	.set DESCRIPTION_SIZE, 32; .set COMPARED, 24

	.macro system number
	mov x8, #\number
	svc #0
	.endm

	.text
start:
to_description: .quad 0
to_counters: .quad 0

	.org 16
	ret

	.org 32
	hint #34			// bti c of a program: the environment follows the arguments
	ldr x9, [sp]
	add x9, sp, x9, lsl #3
	b skip_arguments

	.org 48
	hint #34			// bti c of a library: the environment is the third argument
	mov x9, x2
	b attach

skip_arguments:
	add x9, x9, #16

// x10 is the description, x11 the file, x12 the record's offset, x13 its size.
attach:
	sub sp, sp, #64
	stp x0, x1, [sp, #32]
	str x2, [sp, #48]
	adr x10, start
	ldr x0, to_description
	add x10, x10, x0
	ldr x13, [x10, #RECORD_SIZE]
	cbz x9, done

next_variable:
	ldr x11, [x9], #8
	cbz x11, done
	adr x0, variable
1:	ldrb w1, [x0], #1
	cbz w1, 2f
	ldrb w2, [x11], #1
	cmp w1, w2
	b.eq 1b
	b next_variable
2:	ldrb w2, [x11]
	cbz w2, done

	mov x0, #PR_GET_DUMPABLE	// a privileged program must not write where its caller says
	system PRCTL
	cmp x0, #1
	b.ne complain
	mov x0, #AT_FDCWD
	mov x1, x11
	mov x2, #CREATE_FOR_UPDATE
	orr x2, x2, #O_CLOEXEC
	mov x3, #0666
	system OPENAT
	tbnz x0, #63, complain
	mov x11, x0
	mov x1, #LOCK_EX
	system FLOCK
	tbnz x0, #63, fail

	mov x12, #0
next_record:
	mov x0, x11
	mov x1, sp
	mov x2, #COMPARED
	mov x3, x12
	system PREAD
	cbz x0, create
	cmp x0, #COMPARED
	b.ne fail
	ldr x0, [sp, #MAGIC]
	ldr x1, [x10, #MAGIC]
	cmp x0, x1
	b.ne fail
	ldr x0, [sp, #IDENTITY]
	ldr x1, [x10, #IDENTITY]
	cmp x0, x1
	b.eq found
	ldr x0, [sp, #RECORD_SIZE]
	cmp x0, #0
	b.le fail
	add x12, x12, x0
	b next_record

found:					// whoever began it may have been killed
	mov x0, x11
	mov x1, #0
	mov x2, #SEEK_END
	system LSEEK
	sub x0, x0, x12
	cmp x0, x13
	b.ge map
create:
	mov x0, x11
	mov x1, x10
	ldr x2, [x10, #DESCRIPTION_SIZE]
	mov x3, x12
	system PWRITE
	cmp x0, x2
	b.ne fail
	mov x0, x11
	add x1, x12, x13
	system FTRUNCATE
	tbnz x0, #63, fail

map:
	ldr x5, [x10, #COUNTERS_OFFSET]
	mov x0, #0
	sub x1, x13, x5
	mov x2, #READ_WRITE
	mov x3, #MAP_SHARED
	mov x4, x11
	add x5, x5, x12
	system MMAP
	tbnz x0, #63, fail
	mov x12, x0

	adr x0, start			// what has been counted before now is added
	ldr x6, to_counters
	add x0, x0, x6
	mov x6, #0
1:	ldr x7, [x0, x6]
	cbz x7, 3f
	add x9, x12, x6
2:	ldxr x14, [x9]
	add x14, x14, x7
	stxr w15, x14, [x9]
	cbnz w15, 2b
3:	add x6, x6, #8
	cmp x6, x1
	b.lo 1b

	mov x3, #MAP_SHARED | MAP_FIXED
	system MMAP
	mov x6, x0
	mov x0, x12
	system MUNMAP
	b release

fail:
	mov x6, #-1
release:				// the mapping would keep the lock
	mov x0, x11
	mov x1, #LOCK_UN
	system FLOCK
	mov x0, x11
	system CLOSE
	tbz x6, #63, done
complain:
	mov x0, #2
	adr x1, message
	mov x2, #message_end - message
	system WRITE
done:
	ldp x0, x1, [sp, #32]
	ldr x2, [sp, #48]
	add sp, sp, #64
	b end

variable: .asciz "ELFVET_PROFILE="
message: .ascii "elfvet: cannot add counts to the file that ELFVET_PROFILE names\n"
message_end:
	.balign 4, 0
end:
