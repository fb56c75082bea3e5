#include "rewrite/survey/fix.h"

const char *fix_name(enum fix fix)
{
	static const char *const names[FIX_COUNT] = {
		[FIX_UNWIND] = "unwind", [FIX_NX] = "nx",   [FIX_PAC_RET] = "pac-ret", [FIX_BTI] = "bti",
		[FIX_IBT] = "ibt",       [FIX_GCS] = "gcs", [FIX_SHSTK] = "shstk",
	};

	return names[fix];
}

unsigned fix_check(enum fix fix)
{
	return (unsigned)check_find(fix_name(fix));
}

check_set fixes_checks(fix_set fixes)
{
	check_set set = 0;

	fix_for_each (fix, fixes)
		set |= 1U << fix_check(fix);
	return set;
}

struct protection_mark fix_mark(enum fix fix, const struct machine *machine)
{
	return machine->marks[FIXES_WITH_MARKS & FIX_BIT(fix) ? checks[fix_check(fix)]->protection
							      : PROTECTION_NONE];
}

fix_set fixes_of_machine(const struct machine *machine)
{
	fix_set fixes = 0;

	for (enum fix fix = 0; fix < FIX_COUNT; fix++) {
		enum protection protection = checks[fix_check(fix)]->protection;

		if (!protection || machine->marks[protection].property)
			fixes |= FIX_BIT(fix);
	}
	return fixes;
}
