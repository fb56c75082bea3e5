// The entry point has no caller to return to.
// link: -static
	.include "pauth.inc"

	function _start
	mov x30, #0
	b opaque

	function not_the_entry
	mov x30, #0
	b opaque // expect: pauth/untrusted-tail-call

	last_function
