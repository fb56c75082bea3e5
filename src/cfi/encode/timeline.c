#include "cfi/encode/timeline.h"

#include "base/sorted.h"

enum {
	MAX_KEPT_RULES = 1 << 21,
};

/* Operands are scanned like operators, which can only err towards "yes". */
static bool depends_on_place(const struct cfi_rule *rule, unsigned pc_column)
{
	if (!cfi_rule_is_expression(rule))
		return rule->kind == CFI_RULE_REGISTER && rule->reg == pc_column;
	for (uint32_t i = 0; i + 1 < rule->expression_size; i++) {
		uint8_t opcode = rule->expression[i];
		bool names_register = opcode == DW_OP_bregx || opcode == DW_OP_regx;

		if (opcode == DW_OP_GNU_encoded_addr ||
		    (names_register && rule->expression[i + 1] == pc_column))
			return true;
	}
	return false;
}

static bool may_read_pc(const struct cfi_rule *rule, unsigned pc_column)
{
	return cfi_rule_is_expression(rule) && pc_column <= DW_OP_breg31 - DW_OP_breg0 &&
	       memchr(rule->expression, DW_OP_breg0 + (int)pc_column, rule->expression_size);
}

static bool keep_row(struct cfi_timeline *timeline, const struct cfi_row *row, unsigned pc_column,
		     struct cfi_kept_row *kept)
{
	bool portable = row->ra_state <= CFI_RA_SIGNED && !depends_on_place(&row->cfa, pc_column);

	*kept = (struct cfi_kept_row){
		.start = row->start, .cfa = row->cfa, .ra_state = row->ra_state, .args_size = row->args_size};
	for (unsigned reg = 0; (reg = cfi_row_next_register(row, reg)) < CFI_REGISTER_COUNT; reg++) {
		vector_push(&timeline->rules, (struct cfi_kept_rule){reg, row->rules[reg]});
		portable = portable && !depends_on_place(&row->rules[reg], pc_column);
		timeline->may_read_pc |= may_read_pc(&row->rules[reg], pc_column);
		kept->rule_count++;
	}
	timeline->may_read_pc |= may_read_pc(&row->cfa, pc_column);
	return portable && timeline->rules.count <= MAX_KEPT_RULES;
}

/* Done last, because the rules move while their vector grows. */
static void link_rules(struct cfi_timeline *timeline)
{
	vector_reserve(&timeline->rules, 1);

	const struct cfi_kept_rule *next = timeline->rules.items + timeline->initial.rule_count;

	timeline->initial.rules = timeline->rules.items;
	vector_for_each (row, &timeline->rows) {
		row->rules = next;
		next += row->rule_count;
	}
}

bool cfi_timeline_load(struct cfi_timeline *timeline, struct cfi_rows *scratch, const struct cfi_table *table,
		       const struct cfi_fde *fde, unsigned insn_alignment)
{
	const struct cfi_cie *cie = cfi_fde_cie(table, fde);
	const struct cfi_row *row = &scratch->row;
	unsigned pc_column = abi_find(table->target.machine)->pc_column;

	timeline->rows.count = timeline->rules.count = 0;
	timeline->may_read_pc = false;
	if (cie->code_alignment == 0 || insn_alignment % cie->code_alignment || cie->data_alignment == 0)
		return false;
	cfi_rows_begin(scratch, table, fde);
	if (!keep_row(timeline, row, pc_column, &timeline->initial))
		return false;
	while (cfi_rows_next(scratch))
		if (row->start % insn_alignment || row->cfa.kind == CFI_RULE_NONE ||
		    !keep_row(timeline, row, pc_column, vector_add(&timeline->rows)))
			return false;
	link_rules(timeline);
	return !scratch->damage.cause;
}

void cfi_timeline_deinit(struct cfi_timeline *timeline)
{
	vector_deinit(&timeline->rows);
	vector_deinit(&timeline->rules);
}

const struct cfi_kept_row *cfi_timeline_at(const struct cfi_timeline *timeline, uint64_t address)
{
	return sorted_floor(SORTED(&timeline->rows), address);
}

bool cfi_kept_row_equal(const struct cfi_kept_row *left, const struct cfi_kept_row *right)
{
	if (!cfi_rule_equal(&left->cfa, &right->cfa) || left->ra_state != right->ra_state ||
	    left->args_size != right->args_size || left->rule_count != right->rule_count)
		return false;
	for (uint32_t i = 0; i < left->rule_count; i++)
		if (left->rules[i].reg != right->rules[i].reg ||
		    !cfi_rule_equal(&left->rules[i].rule, &right->rules[i].rule))
			return false;
	return true;
}
