/*
 * Runs an FDE's instructions, and gives its rows one at a time:
 *
 *	struct cfi_rows rows = {0};
 *
 *	cfi_rows_begin(&rows, table, fde);
 *	while (cfi_rows_next(&rows))
 *		use(&rows.row);
 *	if (rows.damage.cause)
 *		...
 *	cfi_rows_deinit(&rows);
 *
 * Rows are never empty, and cover the FDE's range in order with no gap. Neighbours may be equal.
 * The one row is updated in place. An iterator is large: keep one per thread, for any number of
 * FDEs and tables.
 */
#pragma once

#include "cfi/table.h"

enum {
	CFI_REGISTER_COUNT = 192,
	CFI_REGISTER_WORDS = CFI_REGISTER_COUNT / 64,
};

/* Instructions of machines that have an `ra_state_column`. dwarf.h lacks the newer ones. */
enum {
	CFI_SET_RA_STATE = 0x2b,
	CFI_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFI_NEGATE_RA_STATE = 0x2d,
};

enum cfi_rule_kind {
	CFI_RULE_NONE, /* the table says nothing: unwinders take the register to be unchanged */
	CFI_RULE_UNDEFINED,
	CFI_RULE_SAME_VALUE,
	CFI_RULE_OFFSET,         /* saved at CFA + offset */
	CFI_RULE_VAL_OFFSET,     /* its value is CFA + offset */
	CFI_RULE_REGISTER,       /* its value is `reg` + offset; the offset is 0 except for the CFA */
	CFI_RULE_EXPRESSION,     /* saved at the address that the expression gives */
	CFI_RULE_VAL_EXPRESSION, /* its value is what the expression gives */
};

struct cfi_rule {
	uint8_t kind; /* enum cfi_rule_kind */
	uint16_t reg;
	uint32_t expression_size;
	union {
		int64_t offset;
		const uint8_t *expression;
	};
};

enum cfi_ra_state {
	CFI_RA_UNSIGNED,
	CFI_RA_SIGNED,
	CFI_RA_SIGNED_WITH_PC,
	CFI_RA_COMPUTED, /* `ra_state_column` has a rule that is no constant */
};

struct cfi_row {
	uint64_t start;
	uint64_t end;
	struct cfi_rule cfa; /* CFI_RULE_REGISTER, CFI_RULE_VAL_EXPRESSION or CFI_RULE_NONE */
	enum cfi_ra_state ra_state;
	uint64_t signing_address; /* with CFI_RA_SIGNED_WITH_PC, the PC that was used; else 0 */
	uint64_t args_size;       /* DW_CFA_GNU_args_size */
	uint64_t has_rule[CFI_REGISTER_WORDS];
	struct cfi_rule rules[CFI_REGISTER_COUNT]; /* stale unless in `has_rule`: use cfi_row_rule() */
};

/* What DW_CFA_restore_state needs to take back one change; see rows.c. */
struct cfi_undo {
	uint32_t reg;
	enum cfi_ra_state ra_state;
	uint64_t signing_address;
	struct cfi_rule rule;
};

struct cfi_rows {
	struct cfi_row row;
	struct cfi_damage damage; /* its cause is set if the rows ended early */
	const struct cfi_cie *cie;
	const struct cfi_fde *fde;

	/* The rest is private. */
	struct cfi_reader program;
	const struct abi *abi;
	struct cfi_row initial;       /* the CIE's rules */
	struct cfi_rule register_cfa; /* the last CFA rule that was no expression */
	VECTOR(struct cfi_undo) undo;
};

/* Does as well as zeroing the iterator, and is far cheaper. */
void cfi_rows_init(struct cfi_rows *rows);
void cfi_rows_begin(struct cfi_rows *rows, const struct cfi_table *table, const struct cfi_fde *fde);
bool cfi_rows_next(struct cfi_rows *rows);
/* Moves forward, if need be, to the row that holds `address`. False if there is none ahead. */
bool cfi_rows_seek(struct cfi_rows *rows, uint64_t address);
void cfi_rows_deinit(struct cfi_rows *rows);

static inline bool cfi_row_has_rule(const struct cfi_row *row, unsigned reg)
{
	return row->has_rule[reg / 64] >> (reg % 64) & 1;
}

/* `reg` is below CFI_REGISTER_COUNT. */
static inline struct cfi_rule cfi_row_rule(const struct cfi_row *row, unsigned reg)
{
	return cfi_row_has_rule(row, reg) ? row->rules[reg] : (struct cfi_rule){0};
}

/* The first register from `reg` on that has a rule, or CFI_REGISTER_COUNT. */
static inline unsigned cfi_row_next_register(const struct cfi_row *row, unsigned reg)
{
	for (; reg < CFI_REGISTER_COUNT; reg = (reg | 63) + 1) {
		uint64_t rest = row->has_rule[reg / 64] >> (reg % 64);

		if (rest)
			return reg + (unsigned)__builtin_ctzll(rest);
	}
	return CFI_REGISTER_COUNT;
}

static inline bool cfi_rule_is_expression(const struct cfi_rule *rule)
{
	return rule->kind == CFI_RULE_EXPRESSION || rule->kind == CFI_RULE_VAL_EXPRESSION;
}

static inline struct span cfi_rule_expression(const struct cfi_rule *rule)
{
	return (struct span){rule->expression, rule->expression_size};
}

bool cfi_rule_equal(const struct cfi_rule *left, const struct cfi_rule *right);
