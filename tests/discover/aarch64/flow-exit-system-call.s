// A thread ends by a system call, and does not run on into the next routine. Other system calls return.
// note: bti/absent
	.include "macros.inc"
	features 2
exported start_threads
	enter
	bl thread_that_exits
	leave
	ret
finish start_threads

thread_that_exits:
	cbz x0, 1f
	ret
1:	blr x1
	mov x8, #93
	svc #0
unused_leaf:
	mov x0, #0
	ret

exported asks_for_process_id
	blr x1
	mov x8, #172
	svc #0
	ret // expect: pac-ret/unprotected-return
finish asks_for_process_id
