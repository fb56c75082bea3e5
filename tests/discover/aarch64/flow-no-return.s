// Calls that never return: by name, through other functions, in a cycle, and for their arguments.
// unchecked: function ends with a call that may return
// unchecked: call is only claimed not to return
	.include "macros.inc"
	features 3
local fatal
	enter
	bl puts
	bl abort
finish fatal
local ping
	enter
	cbz x0, 1f
	bl pong
1:
	bl fatal
finish ping
local pong
	b ping
finish pong
local sometimes
	cbz x0, 1f
	b fatal
1:
	ret
finish sometimes

exported by_name
	bti c
	cbz x0, 1f
	enter
	bl __stack_chk_fail
1:
	ret
finish by_name

exported in_cycle
	bti c
	cbz x0, 1f
	enter
	bl pong
1:
	ret
finish in_cycle

exported for_arguments
	.cfi_startproc
	bti c
	cbz x0, 1f
	.cfi_remember_state
	described_enter
	bl error
	.cfi_restore_state
1:
	ret
	.cfi_endproc
finish for_arguments

exported does_return
	bti c
	cbz x0, 1f
	bl sometimes // witness
1:
	ret // expect: pac-ret/unprotected-return
finish does_return

// Code that nothing else reaches is checked as if the call did return.
exported dead_code
	bti c
	bl fatal
	ret // expect: pac-ret/unprotected-return
finish dead_code

// That one function ends with a call to an unknown import only claims that it does not return in another.
exported ends_with_it
	.cfi_startproc
	paciasp
	bl give_up
	.cfi_endproc
finish ends_with_it

exported calls_it_too
	.cfi_startproc
	bti c
	cbz x0, 1f
	bl give_up
1:
	ret
	.cfi_endproc
finish calls_it_too
