#include "causes/topics.h"

#define WITH_GCC_OR_CLANG(option) "With GCC or Clang, compile with " option "."
#define WITH_NIGHTLY_RUSTC(option)                                                                           \
	"With a nightly rustc, set RUSTFLAGS=" option " and give cargo -Zbuild-std, which rebuilds the "     \
	"standard library too."

static const struct topic topics[] = {
	{
		.rules = {"pac-ret/unprotected-return", "pac-ret/unprotected-tail-call", "pac-ret/absent"},
		.option = "pac-ret",
		.sign = signs_its_return_address,
		.for_compiler = WITH_GCC_OR_CLANG("-mbranch-protection=standard"),
		.for_assembly =
			"In assembly, put paciasp (hint 25) before x30 is saved and autiasp (hint 29) "
			"after it is restored, each followed by .cfi_negate_ra_state.",
		.for_rust = WITH_NIGHTLY_RUSTC("-Zbranch-protection=bti,pac-ret"),
		.go_has_none = true,
	},
	{
		.rules = {"pac-ret/mismatched-authentication"},
		.fault = "authentications that cannot succeed",
		.for_assembly =
			"In assembly, put paciasp on every path that reaches autiasp, use one key for "
			"both, and run both with sp as it was at the function's entry.",
	},
	{
		.rules = {"bti/missing-pad", "bti/absent"},
		.option = "BTI",
		.sign = starts_with_landing_pad,
		.for_compiler = WITH_GCC_OR_CLANG("-mbranch-protection=standard"),
		.for_assembly =
			"In assembly, start each function with bti c (hint 34) and each target of a jump "
			"with bti j (hint 36), and add a .note.gnu.property section.",
		.for_linker = "The linker gives its stubs landing pads once every object is marked, or with "
			      "-z force-bti.",
		.for_rust = WITH_NIGHTLY_RUSTC("-Zbranch-protection=bti,pac-ret"),
		.go_has_none = true,
	},
	{
		.rules = {"bti/wrong-pad"},
		.fault = "landing pads of the wrong kind",
		.for_assembly = "In assembly, make tail calls through x16 or x17, or give the target bti jc "
				"(hint 38).",
	},
	{
		.rules = {"ibt/missing-pad", "ibt/absent"},
		.option = "IBT",
		.sign = starts_with_landing_pad,
		.for_compiler = WITH_GCC_OR_CLANG("-fcf-protection"),
		.for_assembly =
			"In assembly, include <cet.h>, and put endbr64 (_CET_ENDBR) first in each function.",
		.for_linker = "The linker gives its stubs landing pads once every object is marked, or with "
			      "-z ibtplt.",
		.for_rust = WITH_NIGHTLY_RUSTC("-Zcf-protection=full"),
		.go_has_none = true,
	},
	{
		.rules = {"gcs/absent"},
		.option = "GCS",
		.for_rust = WITH_NIGHTLY_RUSTC("-Zbranch-protection=bti,pac-ret,gcs"),
		.go_has_none = true,
	},
	{
		.rules = {"shstk/absent"},
		.option = "SHSTK",
		.for_rust = WITH_NIGHTLY_RUSTC("-Zcf-protection=full"),
		.go_has_none = true,
	},
	{
		.rules = {"gcs/unmatched-return", "shstk/unmatched-return"},
		.fault = "returns that the shadow stack refuses",
		.for_assembly =
			"In assembly, pair each call with one return, and use a jump for anything else. "
			"Code that switches stacks must switch the shadow stack too.",
	},
	{
		.rules = {"stack-clash/unprobed-gap", "stack-clash/unbounded-allocation"},
		.option = "stack probes",
		.for_compiler = WITH_GCC_OR_CLANG("-fstack-clash-protection"),
		.for_assembly =
			"In assembly, move sp in steps of at most the guard's size, and touch the stack "
			"after each.",
		.for_rust = "A current rustc probes the stack unasked, so rebuild with one.",
	},
	{
		.rules = {"stack-protector/unprotected-function", "stack-protector/absent"},
		.option = "stack canaries",
		.sign = calls_canary_failure,
		.for_compiler = WITH_GCC_OR_CLANG("-fstack-protector-strong"),
		.for_assembly =
			"Assembly has no option for it: check the function's bounds, and accept it with a "
			"waiver.",
		.for_rust = WITH_NIGHTLY_RUSTC("-Zstack-protector=strong"),
		.go_has_none = true,
	},
	{
		.rules = {"stack-protector/unchecked-exit"},
		.fault = "exits that do not compare the canary",
		.for_assembly = "In assembly, send every exit through the comparison.",
	},
	{
		.rules = {"stack-protector/exposed-return-address"},
		.fault = "buffers that lie next to the return address",
		.for_compiler =
			"This is a fault of the compiler (CVE-2023-4039). Rebuild with Clang, GCC 14 or "
			"later, or an older GCC that has the fix.",
	},
	{
		.rules = {"unwind/missing"},
		.option = "unwind tables",
		.sign = has_unwind_entry,
		.for_compiler = WITH_GCC_OR_CLANG("-fasynchronous-unwind-tables"),
		.for_assembly = "In assembly, put each function between .cfi_startproc and .cfi_endproc, and "
				"describe its frame with .cfi_def_cfa_offset and .cfi_offset.",
		.for_rust = "With rustc, set RUSTFLAGS=-Cforce-unwind-tables=yes.",
	},
	{
		.rules = {"unwind/not-asynchronous"},
		.option = "asynchronous unwind tables",
		.for_compiler = WITH_GCC_OR_CLANG("-fasynchronous-unwind-tables, and not with Clang's -Oz"),
		.for_assembly = "In assembly, put each .cfi directive straight after its instruction, in "
				"epilogues too.",
		.for_rust = "With rustc, set RUSTFLAGS=-Cforce-unwind-tables=yes, and avoid opt-level=z.",
	},
	{
		.rules = {"unwind/wrong-cfa", "unwind/wrong-saved-register"},
		.fault = "wrong unwind tables",
		.for_assembly =
			"In assembly, follow each change of sp with .cfi_def_cfa_offset, each save with "
			".cfi_offset and each reload with .cfi_restore. Put .cfi_remember_state and "
			".cfi_restore_state around an early return.",
	},
	{
		.rules = {"unwind/wrong-ra-state"},
		.fault = "wrong signing states in its unwind tables",
		.for_assembly =
			"In assembly, put .cfi_negate_ra_state straight after each paciasp and autiasp, "
			"and .cfi_b_key_frame in a function that uses the B key.",
	},
	{
		.rules = {"abi/clobbered-register"},
		.fault = "returns with a callee-saved register changed",
		.for_assembly = "In assembly, save the register and restore it on every path, or use a "
				"scratch register.",
	},
	{
		.rules = {"abi/below-stack"},
		.fault = "reads of memory below the stack pointer",
		.for_assembly = "In assembly, move sp down before storing, and up only after the last load.",
	},
	{
		.rules = {"abi/misaligned-call"},
		.fault = "calls on a misaligned stack",
		.for_assembly = "In assembly, round the frame up to 16 bytes, with the return address if a "
				"call pushes it.",
	},
	{
		.rules = {"pie/absent"},
		.option = "position-independent code",
		.for_rust = "With rustc, set RUSTFLAGS=-Crelocation-model=pic.",
		.for_go = "With Go, build with -buildmode=pie.",
	},
	{
		.rules = {"relro/absent", "relro/partial"},
		.option = "full RELRO",
		.for_rust = "With rustc, set RUSTFLAGS=-Crelro-level=full.",
		.for_go = "With Go 1.23 or later, build with -buildmode=pie -ldflags=-bindnow.",
	},
};

const struct topic *topic_of(const struct rule *rule)
{
	for (size_t i = 0; i < ARRAY_LENGTH(topics); i++)
		for (const char *const *id = topics[i].rules; *id; id++)
			if (strcmp(*id, rule->id) == 0)
				return &topics[i];
	return NULL;
}
