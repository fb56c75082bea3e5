// Each way in which a function becomes the target of an indirect branch.
	.include "macros.inc"
	features 3
exported without_pad
	ret // expect: bti/missing-pad
finish without_pad

exported with_jump_pad
	bti j // expect: bti/wrong-pad
	ret
finish with_jump_pad

	.globl without_type
without_type:
	ret // expect: bti/missing-pad

local in_table
	ret // expect: bti/missing-pad
local constructor
	ret // expect: bti/missing-pad
local passed_on
	ret // expect: bti/missing-pad
local chosen
	ret // expect: bti/missing-pad
local only_called
	ret
local only_compared
	ret

	.globl resolver
	.type resolver, %gnu_indirect_function
resolver:
	adr x0, chosen // expect: bti/missing-pad
	ret
finish resolver

exported user
	enter
	bl only_called
	adr x9, only_compared
	cmp x9, x19
	adrp x0, passed_on
	add x0, x0, :lo12:passed_on // witness
	bl atexit
	bl _setjmp
	mov x1, x0 // expect: bti/missing-pad
	bl __sigsetjmp
	bti j
	leave
	ret
finish user

// Another entry in the middle of straight code.
exported two_entries
	bti c
	mov x1, #0
.Lsecond:
	add x0, x0, x1 // expect: bti/missing-pad
	ret
finish two_entries

	.section .data.rel.ro, "aw"
	.xword in_table, .Lsecond
	.section .init_array, "aw"
	.xword constructor
// Nothing branches through this list.
	.section __patchable_function_entries, "aw"
	.xword only_called
