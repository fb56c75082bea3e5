/* What a repair can mend. Each fix has the name of the check that asks for it. */
#pragma once

#include "checks/check.h"

enum fix {
	FIX_UNWIND,
	FIX_NX,
	FIX_PAC_RET,
	FIX_BTI,
	FIX_IBT,
	FIX_GCS,
	FIX_SHSTK,
	FIX_COUNT,
};

typedef unsigned fix_set;

#define FIX_BIT(fix) (1U << (fix))
/* Those that end in a mark, by which the loader turns a protection on. */
#define FIXES_WITH_MARKS (FIX_BIT(FIX_BTI) | FIX_BIT(FIX_IBT) | FIX_BIT(FIX_GCS) | FIX_BIT(FIX_SHSTK))

/* Those that add instructions. */
#define FIXES_WITH_CODE (FIX_BIT(FIX_PAC_RET) | FIX_BIT(FIX_BTI))

/* Declares `fix` and runs the next statement for each member of `set`. */
#define fix_for_each(fix, set) regset_for_each (fix, set)

const char *fix_name(enum fix fix);
/* Its check's position in checks[]. */
unsigned fix_check(enum fix fix);
check_set fixes_checks(fix_set fixes);

/* Zeroed if the fix has no mark, or the machine lacks the protection. */
struct protection_mark fix_mark(enum fix fix, const struct machine *machine);
fix_set fixes_of_machine(const struct machine *machine);

/* Something that a fix leaves as it was. */
struct unmended {
	uint64_t function; /* its address, or 0 */
	uint64_t address;  /* 0 if it is about the whole file */
	enum fix fix;
	const char *reason;
};
