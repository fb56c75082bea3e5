#include "cfi/encode/program.h"

enum {
	MAX_INLINE_OPERAND = 0x3f,
	FARTHEST_REPEAT = 16, /* rows */
};

static void write_opcode(struct cfi_program *program, unsigned opcode)
{
	buffer_integer(program->output, 1, opcode);
}

static void write_with_operand(struct cfi_program *program, unsigned opcode, uint64_t operand)
{
	write_opcode(program, opcode);
	buffer_uleb128(program->output, operand);
}

static void write_expression(struct cfi_program *program, const struct cfi_rule *rule)
{
	buffer_uleb128(program->output, rule->expression_size);
	buffer_append(program->output, rule->expression, rule->expression_size);
}

static int64_t factor(const struct cfi_program *program, int64_t offset)
{
	int64_t alignment = program->cie->data_alignment;

	return alignment == -1 ? (int64_t)(0 - (uint64_t)offset) : offset / alignment;
}

static void advance_to(struct cfi_program *program, uint64_t address)
{
	uint64_t distance = (address - program->location) / program->cie->code_alignment;

	program->location = address;
	if (distance > UINT16_MAX) {
		write_opcode(program, DW_CFA_advance_loc4);
		buffer_integer(program->output, 4, distance);
	} else if (distance > UINT8_MAX) {
		write_opcode(program, DW_CFA_advance_loc2);
		buffer_integer(program->output, 2, distance);
	} else if (distance > MAX_INLINE_OPERAND) {
		write_opcode(program, DW_CFA_advance_loc1);
		buffer_integer(program->output, 1, distance);
	} else if (distance) {
		write_opcode(program, DW_CFA_advance_loc | distance);
	}
}

static void write_cfa(struct cfi_program *program, const struct cfi_rule *before, const struct cfi_rule *cfa)
{
	bool had_register = before->kind == CFI_RULE_REGISTER;

	if (cfi_rule_is_expression(cfa)) {
		write_opcode(program, DW_CFA_def_cfa_expression);
		write_expression(program, cfa);
	} else if (cfa->offset < 0) {
		write_with_operand(program, DW_CFA_def_cfa_sf, cfa->reg);
		buffer_sleb128(program->output, factor(program, cfa->offset));
	} else if (had_register && before->reg == cfa->reg) {
		write_with_operand(program, DW_CFA_def_cfa_offset, cfa->offset);
	} else if (had_register && before->offset == cfa->offset) {
		write_with_operand(program, DW_CFA_def_cfa_register, cfa->reg);
	} else {
		write_with_operand(program, DW_CFA_def_cfa, cfa->reg);
		buffer_uleb128(program->output, cfa->offset);
	}
}

static void write_offset_rule(struct cfi_program *program, unsigned reg, const struct cfi_rule *rule)
{
	int64_t factored = factor(program, rule->offset);
	bool is_value = rule->kind == CFI_RULE_VAL_OFFSET;

	if (!is_value && factored >= 0 && reg <= MAX_INLINE_OPERAND) {
		write_with_operand(program, DW_CFA_offset | reg, factored);
	} else {
		write_with_operand(program, is_value ? DW_CFA_val_offset_sf : DW_CFA_offset_extended_sf, reg);
		buffer_sleb128(program->output, factored);
	}
}

static void write_rule(struct cfi_program *program, unsigned reg, const struct cfi_rule *rule)
{
	switch (rule->kind) {
	case CFI_RULE_UNDEFINED:
		write_with_operand(program, DW_CFA_undefined, reg);
		break;
	case CFI_RULE_SAME_VALUE:
		write_with_operand(program, DW_CFA_same_value, reg);
		break;
	case CFI_RULE_REGISTER:
		write_with_operand(program, DW_CFA_register, reg);
		buffer_uleb128(program->output, rule->reg);
		break;
	case CFI_RULE_EXPRESSION:
		write_with_operand(program, DW_CFA_expression, reg);
		write_expression(program, rule);
		break;
	case CFI_RULE_VAL_EXPRESSION:
		write_with_operand(program, DW_CFA_val_expression, reg);
		write_expression(program, rule);
		break;
	default:
		write_offset_rule(program, reg, rule);
	}
}

/* A row lacks a rule only where its CIE lacks one too, so restoring the register removes the rule. */
static void remove_rule(struct cfi_program *program, unsigned reg)
{
	if (reg <= MAX_INLINE_OPERAND)
		write_opcode(program, DW_CFA_restore | reg);
	else
		write_with_operand(program, DW_CFA_restore_extended, reg);
}

static void write_rules(struct cfi_program *program, const struct cfi_kept_row *before,
			const struct cfi_kept_row *row)
{
	const struct cfi_kept_rule *old = before->rules;
	const struct cfi_kept_rule *old_end = old + before->rule_count;

	for (const struct cfi_kept_rule *new = row->rules; new < row->rules + row->rule_count; new ++) {
		while (old < old_end && old->reg < new->reg)
			remove_rule(program, (old++)->reg);

		bool had_rule = old < old_end && old->reg == new->reg;

		if (!had_rule || !cfi_rule_equal(&old->rule, &new->rule))
			write_rule(program, new->reg, &new->rule);
		old += had_rule;
	}
	while (old < old_end)
		remove_rule(program, (old++)->reg);
}

void cfi_program_set_row(struct cfi_program *program, uint64_t address, const struct cfi_kept_row *row)
{
	const struct cfi_kept_row *before = program->row;

	program->row = row;
	if (before == row || cfi_kept_row_equal(before, row))
		return;
	advance_to(program, address);
	if (!cfi_rule_equal(&before->cfa, &row->cfa))
		write_cfa(program, &before->cfa, &row->cfa);
	write_rules(program, before, row);
	if (before->args_size != row->args_size)
		write_with_operand(program, DW_CFA_GNU_args_size, row->args_size);
	if (before->ra_state != row->ra_state)
		write_opcode(program, CFI_NEGATE_RA_STATE);
}

/* The next row that is the same as the first, or NULL. Unwinders differ on whether `args_size` is remembered.
 */
static const struct cfi_kept_row *find_repeat(const struct cfi_kept_row *first,
					      const struct cfi_kept_row *end)
{
	for (const struct cfi_kept_row *row = first + 1;
	     row < end && row - first <= FARTHEST_REPEAT && !row->args_size; row++)
		if (cfi_kept_row_equal(row, first))
			return row;
	return NULL;
}

void cfi_program_set_rows(struct cfi_program *program, const struct cfi_kept_row *rows, size_t count)
{
	const struct cfi_kept_row *end = rows + count;
	const struct cfi_kept_row *repeat = NULL;

	for (const struct cfi_kept_row *row = rows; row < end; row++) {
		if (repeat && row == repeat) {
			advance_to(program, row->start);
			write_opcode(program, DW_CFA_restore_state);
			program->row = row;
			repeat = NULL;
		}
		cfi_program_set_row(program, row->start, row);
		if (!repeat && row + 1 < end && row[1].rule_count <= row->rule_count && row->rule_count &&
		    (repeat = find_repeat(row, end)))
			write_opcode(program, DW_CFA_remember_state);
	}
}
