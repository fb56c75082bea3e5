// A note of an unknown owner cannot move, so the program headers cannot grow where they are.
	.section .note.own, "a", %note
	.balign 8
	.long 4, 8, 1
	.asciz "Own"
	.quad 0
	.section .note.GNU-stack, "", %progbits
