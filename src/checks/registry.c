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
extern const struct check check_nx;
extern const struct check check_pie;
extern const struct check check_relro;
extern const struct check check_fortify;
extern const struct check check_search_path;
extern const struct check check_page_size;

/* In the order that reports list them. */
const struct check *const checks[] = {
	&check_pac_ret,         &check_bti,     &check_pauth,       &check_stack_clash,
	&check_stack_protector, &check_unwind,  &check_ibt,         &check_gcs,
	&check_shstk,           &check_abi,     &check_nx,          &check_pie,
	&check_relro,           &check_fortify, &check_search_path, &check_page_size,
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

bool check_has_rule(const struct check *check, const struct rule *rule)
{
	for (const struct rule *const *own = check->rules; *own; own++)
		if (*own == rule)
			return true;
	return false;
}

check_set checks_with_scope(enum check_scope scope)
{
	check_set set = 0;

	for (size_t i = 0; i < check_count; i++)
		set |= (check_set)(checks[i]->scope == scope) << i;
	return set;
}

check_set checks_of_all_protections(void)
{
	check_set set = 0;

	/* PAuth is an ABI of its own, which ordinary systems cannot load. An unwind table protects nothing.
	 */
	for (size_t i = 0; i < check_count; i++)
		set |= (check_set)(checks[i] != &check_pauth && checks[i] != &check_unwind) << i;
	return set;
}

const char *severity_name(enum severity severity)
{
	static const char *const names[] = {"note", "warning", "error"};

	return names[severity];
}
