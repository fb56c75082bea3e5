#include "report/unwind/protections.h"

static const struct {
	const char *id;
	const char *text;
} names[] = {
	[PROTECTION_SIGNING_LOST] = {"signing-lost", "signing lost"},
	[PROTECTION_SIGNING_GAINED] = {"signing-gained", "signing gained"},
	[PROTECTION_TABLE_LOST] = {"table-lost", "table lost"},
	[PROTECTION_TABLE_GAINED] = {"table-gained", "table gained"},
};

const char *protection_change_id(enum protection_change change)
{
	return names[change].id;
}

const char *protection_change_text(enum protection_change change)
{
	return names[change].text;
}

/* What holds in any row of a function. */
struct habits {
	bool signs;
	bool saves_return_address;
	bool is_damaged;
};

static struct habits habits_of(const struct unwind_file *file, const struct cfi_fde *fde,
			       struct cfi_rows *rows)
{
	struct habits habits = {0};

	for (cfi_rows_begin(rows, &file->table, fde); cfi_rows_next(rows);) {
		struct cfi_rule rule = cfi_row_rule(&rows->row, rows->cie->return_address_register);

		habits.signs |= rows->row.ra_state != CFI_RA_UNSIGNED;
		habits.saves_return_address |= rule.kind > CFI_RULE_SAME_VALUE;
	}
	habits.is_damaged = rows->damage.cause != NULL;
	return habits;
}

struct protection_verdict protection_judge(struct unwind_pair pair, const struct unwind_file *old,
					   const struct unwind_file *new, struct cfi_rows *rows)
{
	if (pair.only_table_is_missing)
		return (struct protection_verdict){.change = pair.old ? PROTECTION_TABLE_LOST
								      : PROTECTION_TABLE_GAINED};
	if (!pair.old || !pair.new)
		return (struct protection_verdict){.change = PROTECTION_KEPT};

	struct habits before = habits_of(old, pair.old, rows);
	struct habits after = habits_of(new, pair.new, rows);
	struct habits unsigning = before.signs ? after : before;

	if (before.signs == after.signs || unsigning.is_damaged)
		return (struct protection_verdict){.change = PROTECTION_KEPT};
	return (struct protection_verdict){before.signs ? PROTECTION_SIGNING_LOST : PROTECTION_SIGNING_GAINED,
					   !unsigning.saves_return_address};
}
