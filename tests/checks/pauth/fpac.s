// With FEAT_FPAC an authentication is its own check.
// options: --auth-traps-on-failure
	.include "pauth.inc"

	function returned
	autda x0, x1
	ret

	function signed_again
	autda x0, x1
	pacdb x0, x1
	ret

	function tail_call
	enter
	leave
	b opaque

	function still_unauthenticated
	ldr x30, [x0]
	pacda x1, x2 // expect: pauth/signing-oracle
	br x3 // expect: pauth/unprotected-branch pauth/untrusted-tail-call

	last_function
