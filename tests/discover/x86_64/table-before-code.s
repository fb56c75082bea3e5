# As in Haskell, a table lies before code that nothing declares. Its bytes decode to a frame of 19 KB.
# note: ibt/absent
# unchecked: neither a function nor proven data
	.text
	.globl first
	.type first, @function
first:
	ret
	.size first, . - first

	.balign 16
	.long 2
	.byte 0xc8, 0x00, 0x4c, 0x00
	call first
	ud2
