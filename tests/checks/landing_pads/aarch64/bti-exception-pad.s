// The unwinder enters a handler with br, and only the exception table says where.
// link: -static
	.include "macros.inc"
	features 3
	driver

exported personality
	bti c
	ret
finish personality

exported bad
	.cfi_startproc
	.cfi_personality 0x1b, personality
	.cfi_lsda 0x1b, .Ltable_bad
	described_enter
.Lcall_bad:
	bl personality
.Lout_bad:
	described_return
.Lpad_bad:
	mov x1, x0 // expect: bti/missing-pad
	b .Lout_bad
	.cfi_endproc
finish bad
	.section .gcc_except_table, "a"
.Ltable_bad:
	.byte 0xff, 0xff, 1, 4
	.uleb128 .Lcall_bad - bad, 4, .Lpad_bad - bad, 0

exported good
	.cfi_startproc
	.cfi_personality 0x1b, personality
	.cfi_lsda 0x1b, .Ltable_good
	described_enter
.Lcall_good:
	bl personality
.Lout_good:
	described_return
.Lpad_good:
	bti j
	b .Lout_good
	.cfi_endproc
finish good
	.section .gcc_except_table, "a"
.Ltable_good:
	.byte 0xff, 0xff, 1, 4
	.uleb128 .Lcall_good - good, 4, .Lpad_good - good, 0
