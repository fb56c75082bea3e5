// Marks d8 and d9, so that qemu_state.c can see where QEMU keeps them.
	.globl _start
_start:
	movi v8.8b, #0x88
	movi v9.8b, #0x99
	mov x0, #0
	mov x8, #93 // exit
	svc #0
