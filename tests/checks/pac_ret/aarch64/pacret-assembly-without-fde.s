// A stub with no type, size or unwind entry reloads x30 unsigned, and the file has no note.
// link: -static
// note: bti/absent
	.include "macros.inc"
	driver

	.globl bad
bad:
	str x30, [sp, #-16]!
	bl good
	ldr x30, [sp], #16 // witness
	ret // expect: pac-ret/unprotected-return

exported good
	.cfi_startproc
	bti c
	ret
	.cfi_endproc
finish good
