// Assembly that forgot to go back to .text still runs, where .rodata shares its segment.
	.include "macros.inc"
	features 3
exported user
	bti c
	b stray
finish user

	.section .rodata
	.p2align 2
stray:
	.cfi_startproc
	ldr x30, [sp]
	ret // expect: pac-ret/unprotected-return
	.cfi_endproc
