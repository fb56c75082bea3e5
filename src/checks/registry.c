#include "checks/check.h"

#include "base/util.h"

extern const struct check check_pac_ret;
extern const struct check check_bti;
extern const struct check check_pauth;
extern const struct check check_ibt;
extern const struct check check_stack_clash;
extern const struct check check_stack_protector;
extern const struct check check_unwind;
extern const struct check check_gcs;
extern const struct check check_shstk;
extern const struct check check_abi;

/* In the order that reports list them. */
const struct check *const checks[] = {
	&check_pac_ret, &check_bti, &check_pauth, &check_stack_clash, &check_stack_protector,
	&check_unwind,  &check_ibt, &check_gcs,   &check_shstk,       &check_abi,
};

const size_t check_count = ARRAY_LENGTH(checks);

_Static_assert(ARRAY_LENGTH(checks) <= MOST_CHECKS, "results have room for every check");

int check_find(const char *name)
{
	for (size_t i = 0; i < check_count; i++)
		if (strcmp(checks[i]->name, name) == 0)
			return (int)i;
	return -1;
}

const char *severity_name(enum severity severity)
{
	static const char *const names[] = {"note", "warning", "error"};

	return names[severity];
}
