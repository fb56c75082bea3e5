#include "rewrite/layout/reason.h"

static const struct {
	const char *name;
	const char *text;
} reasons[REASON_COUNT] = {
	[REASON_NO_UNWIND_ENTRY] = {"no-unwind-entry", "the PLT, or code with no entry in .eh_frame"},
	[REASON_UNWIND_ENTRY] = {"unwind-entry", "its unwind or exception table cannot be moved"},
	[REASON_PERSONALITY] = {"personality", "an unknown personality routine reads its exception table"},
	[REASON_UNKNOWN_INSTRUCTION] = {"unknown-instruction", "holds data or an unknown instruction"},
	[REASON_READ_AS_DATA] = {"read-as-data", "the program reads its bytes"},
	[REASON_USES_OWN_ADDRESS] = {"uses-own-address", "calls into itself, which reveals its address"},
	[REASON_SYSTEM_CALL] = {"system-call", "makes a system call, whose address signal handlers may test"},
	[REASON_PAUTH_LR] = {"pauth-lr", "signs with its own address (PAuth_LR)"},
	[REASON_RSEQ] = {"rseq", "holds a restartable sequence"},
	[REASON_PATCHABLE] = {"patchable", "has a patchable entry"},
	[REASON_START_UP] = {"start-up", "runs once, when the file is loaded or unloaded"},
	[REASON_TOO_FAR] = {"too-far", "out of a jump's reach from the new segment"},
	[REASON_REQUESTED] = {"requested", "named by --skip"},
	[REASON_NO_GAIN] = {"no-gain", "a copy would take more branches"},
	[REASON_PC_RELATIVE] = {"pc-relative", "a literal load, or another short pc-relative instruction"},
	[REASON_EXCLUSIVE] = {"exclusive", "a load-exclusive and store-exclusive loop"},
	[REASON_RETURN_ADDRESS] = {"return-address", "a call whose return address is a landing pad or data"},
	[REASON_PROBE] = {"probe", "a tracing probe"},
	[REASON_NO_RETURN] = {"no-return", "ends in a trap, or in a call that did not return"},
	[REASON_WAITS] = {"waits", "a long run of nops, or an empty loop"},
	[REASON_NO_PATCH] = {"no-patch", "no instruction ahead of it can be replaced by a jump"},
};

const char *reason_name(enum reason reason)
{
	return reasons[reason].name;
}

const char *reason_text(enum reason reason)
{
	return reasons[reason].text;
}
