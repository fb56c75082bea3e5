// A return address in a register is safe only across a callee that leaves the register alone.
	.include "macros.inc"
	features 3
local outlined
	add x0, x0, #1
	ret
local nested
	mov x14, x30
	bl outlined
	ret x14
local clobbers
	cbz x0, 1f
	ldr x9, [x0]
1:
	ret

exported kept
	bti c
	mov x9, x30
	bl nested
	mov x30, x9
	ret
finish kept

exported lost
	bti c
	mov x9, x30
	bl clobbers // witness
	mov x30, x9 // witness
	ret // expect: pac-ret/unprotected-return
finish lost

exported may_be_spilled
	bti c
	mov x19, x30
	bl puts // witness
	ret x19 // expect: pac-ret/unprotected-return
finish may_be_spilled

// An address from adrp is no attacker's choice.
exported computed
	bti c
	adrp x9, 1f
	add x9, x9, :lo12:1f
	cbz x0, 2f
	mov x30, x9
2:
	ret
1:
	brk #1
finish computed
