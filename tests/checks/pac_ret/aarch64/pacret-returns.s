// Returns and tail calls, with and without authentication.
	.include "macros.inc"
	features 3
exported protected
	enter
	bl puts
	leave
	ret
finish protected

exported combined
	enter
	bl puts
	ldp x29, x30, [sp], #16
	retaa
finish combined

exported on_one_path
	enter
	bl puts
	ldp x29, x30, [sp], #16 // witness
	cbz x0, 1f
	autiasp
1:
	ret // expect: pac-ret/unprotected-return
finish on_one_path

exported left_signed
	paciasp // witness
	ret // expect: pac-ret/unprotected-return
finish left_signed

exported stripped_not_checked
	enter
	ldp x29, x30, [sp], #16
	xpaclri // witness
	ret // expect: pac-ret/unprotected-return
finish stripped_not_checked

exported in_loop
	bti c
1:
	cbz x0, 2f
	ldr x30, [x1] // witness
	sub x0, x0, #1
	b 1b
2:
	ret // expect: pac-ret/unprotected-return
finish in_loop

exported half_copied
	bti c
	mov w9, w30 // witness
	ret x9 // expect: pac-ret/unprotected-return
finish half_copied

exported through_argument
	bti c
	ret x1 // expect: pac-ret/unprotected-return
finish through_argument

exported tail_calls
	enter
	bl puts
	ldp x29, x30, [sp], #16
	cbz x0, protected // expect: pac-ret/unprotected-tail-call
	cbz x1, 1f
	cbz x2, 2f
	b puts // expect: pac-ret/unprotected-tail-call
1:
	br x16 // expect: pac-ret/unprotected-tail-call
2:
	autiasp
	b puts
finish tail_calls

exported runs_on
	bti c
	ldr x30, [x0] // expect: pac-ret/unprotected-tail-call
finish runs_on

exported last
	bti c
	ret
finish last
