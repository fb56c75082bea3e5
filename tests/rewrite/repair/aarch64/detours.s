// Needs every kind of added code. It prints a hash of all that it computes. There are no unwind tables.
	.include "macros.inc"

	.macro try function, argument
	mov x0, #\argument
	adrp x9, \function
	add x9, x9, :lo12:\function
	blr x9
	madd x19, x19, x20, x0
	.endm

exported main
	stp x29, x30, [sp, #-32]!
	stp x19, x20, [sp, #16]
	mov x19, #0
	mov x20, #31
	.irp function, framed_late, tail_caller, starts_with_page, compares_pointers, crowded, keeps_anchor
	.irp argument, 0, 1, 2
	try \function, \argument
	.endr
	.endr
	adr x0, format
	mov x1, x19
	bl printf
	mov x0, #0
	ldp x19, x20, [sp, #16]
	ldp x29, x30, [sp], #32
	ret
finish main

// The pad moves a branch, and one path never builds a frame.
local framed_late
	cbz x0, 1f
	str x30, [sp, #-16]!
	bl starts_with_page
	ldr x30, [sp], #16
	add x0, x0, #5
1:	ret
finish framed_late

// x16 carries an argument, so the jump must use x17.
local tail_caller
	stp x29, x30, [sp, #-16]!
	bl starts_with_page
	adrp x1, pointers
	add x1, x1, :lo12:pointers
	ldr x3, [x1, #8]
	mov x16, #77
	ldp x29, x30, [sp], #16
	br x3
finish tail_caller

local takes_x16
	add x0, x0, x16
	ret
finish takes_x16

local starts_with_page
	adrp x1, cases
	ldrb w1, [x1, :lo12:cases + 2]
	add x0, x0, x1
	ret
finish starts_with_page

local has_no_room
	ret
finish has_no_room

// Gives 1 if the code and the data agree on that function's address.
local compares_pointers
	stp x29, x30, [sp, #-16]!
	adrp x1, pointers
	ldr x1, [x1, :lo12:pointers]
	adrp x2, has_no_room
	add x2, x2, :lo12:has_no_room
	cmp x1, x2
	cset x0, eq
	blr x1
	ldp x29, x30, [sp], #16
	ret
finish compares_pointers

	.macro dispatch
	cmp w0, #2
	b.hi 2f
	adrp x1, cases
	add x1, x1, :lo12:cases
	ldrb w1, [x1, w0, uxtw]
	adr x2, 1f
	add x1, x2, w1, sxtb #2
	br x1
1:	add x0, x0, #3
	lsl x0, x0, #2
	.endm

local crowded
	dispatch
	add x0, x0, #9
2:	ret
finish crowded

// Its last case reads the registers that the dispatch has set.
local keeps_anchor
	str x30, [sp, #-16]!
	dispatch
	sub x1, x1, x2
	add x0, x0, x1
2:	ldr x30, [sp], #16
	ret
finish keeps_anchor

	.section .rodata
cases:	.byte 0, 1, 2
	.p2align 2
format:	.asciz "%lx\n"

	.data
	.p2align 3
pointers:
	.quad has_no_room, takes_x16
