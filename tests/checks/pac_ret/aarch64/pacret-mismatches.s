// Authentications that cannot succeed.
	.include "macros.inc"
	features 3
exported never_signed
	bti c
	stp x29, x30, [sp, #-16]!
	bl puts
	ldp x29, x30, [sp], #16
	autiasp // expect: pac-ret/mismatched-authentication
	ret
finish never_signed

exported signed_on_one_path
	bti c
	cbz x0, 1f
	paciasp
1:
	stp x29, x30, [sp, #-16]!
	bl puts
	ldp x29, x30, [sp], #16
	retaa // expect: pac-ret/mismatched-authentication
finish signed_on_one_path

exported other_key
	pacibsp // witness
	stp x29, x30, [sp, #-16]!
	bl puts
	ldp x29, x30, [sp], #16
	autiasp // expect: pac-ret/mismatched-authentication
	ret
finish other_key

exported other_sp
	enter
	bl puts
	ldp x29, x30, [sp]
	autiasp // expect: pac-ret/mismatched-authentication
	add sp, sp, #16
	ret
finish other_sp

exported saved_before_signing
	bti c
	str x30, [x18], #8
	enter
	bl puts
	ldp x29, x30, [sp], #16
	ldr x30, [x18, #-8]!
	autiasp // expect: pac-ret/mismatched-authentication
	ret
finish saved_before_signing

exported saved_after_signing
	enter
	str x30, [x18], #8
	bl puts
	ldp x29, x30, [sp], #16
	ldr x30, [x18, #-8]!
	autiasp
	ret
finish saved_after_signing

exported twice
	enter
	leave
	autiasp // expect: pac-ret/mismatched-authentication
	ret
finish twice

exported variable_frame
	enter
	mov x29, sp
	sub sp, sp, x0
	bl puts
	mov sp, x29
	leave
	ret
finish variable_frame
