#include "sframe/translate.h"

#include "cfi/expression.h"

static bool make_rule(enum elfvet_sframe_rule kind, uint64_t reg, int64_t offset, struct sframe_rule *rule)
{
	*rule = (struct sframe_rule){kind, reg, (int32_t)offset};
	return reg < CFI_REGISTER_COUNT && offset == (int32_t)offset;
}

/* Accepts a register plus an offset, loaded at most once in all. */
static bool translate_expression(const struct sframe_abi *abi, const struct cfi_rule *from,
				 struct sframe_rule *rule)
{
	struct cursor cursor = cursor_over(cfi_rule_expression(from), abi->big_endian);
	unsigned loads = from->kind == CFI_RULE_EXPRESSION;
	struct cfi_operation base, next;

	if (!cfi_expression_next(&cursor, 8, &base) || base.opcode != DW_OP_bregx)
		return false;
	if (abi->fixed_ra_offset && base.reg == abi->ra)
		return false; /* on x86-64 that is the program counter */
	for (; cfi_expression_next(&cursor, 8, &next); loads++)
		if (next.opcode != DW_OP_deref)
			return false;
	return !cursor.failed && loads <= 1 &&
	       make_rule(loads ? ELFVET_SFRAME_RULE_AT_REGISTER : ELFVET_SFRAME_RULE_REGISTER, base.reg,
			 base.operand, rule);
}

/* `own` is the register that the rule is about. */
static bool translate_rule(const struct sframe_abi *abi, struct cfi_rule from, unsigned own,
			   struct sframe_rule *rule)
{
	switch (from.kind) {
	case CFI_RULE_OFFSET:
		return make_rule(ELFVET_SFRAME_RULE_AT_CFA, 0, from.offset, rule);
	case CFI_RULE_VAL_OFFSET:
		return make_rule(ELFVET_SFRAME_RULE_CFA, 0, from.offset, rule);
	case CFI_RULE_REGISTER:
		if (from.reg == own && !from.offset)
			break;
		return make_rule(ELFVET_SFRAME_RULE_REGISTER, from.reg, from.offset, rule);
	case CFI_RULE_EXPRESSION:
	case CFI_RULE_VAL_EXPRESSION:
		return translate_expression(abi, &from, rule);
	default:
		break; /* any value will do for an undefined frame pointer */
	}
	return make_rule(ELFVET_SFRAME_RULE_UNCHANGED, 0, 0, rule);
}

/* Linkers write: CFA = sp + OFFSET + ((pc & 15) >= PUSH_END ? 8 : 0). Gives PUSH_END, or 0. */
static uint8_t translate_plt(const struct sframe_abi *abi, const struct cfi_rule *from,
			     struct sframe_rule *cfa)
{
	enum {
		OFFSET = 1,
		PUSH_END = 6
	};
	uint8_t pattern[] = {DW_OP_breg0 + abi->sp,
			     0,
			     DW_OP_breg0 + abi->ra,
			     0,
			     DW_OP_lit15,
			     DW_OP_and,
			     0,
			     DW_OP_ge,
			     DW_OP_lit3,
			     DW_OP_shl,
			     DW_OP_plus};

	if (!abi->has_plt_expression || from->kind != CFI_RULE_VAL_EXPRESSION ||
	    from->expression_size != sizeof pattern)
		return 0;
	pattern[OFFSET] = from->expression[OFFSET];
	pattern[PUSH_END] = from->expression[PUSH_END];
	if (memcmp(pattern, from->expression, sizeof pattern) != 0 || pattern[OFFSET] >= 0x40 ||
	    pattern[PUSH_END] < DW_OP_lit1 || pattern[PUSH_END] > DW_OP_lit15)
		return 0;
	*cfa = (struct sframe_rule){ELFVET_SFRAME_RULE_REGISTER, abi->sp, pattern[OFFSET]};
	return pattern[PUSH_END] - DW_OP_lit0;
}

/* SFrame has no rule for the stack pointer: it always follows from the CFA. */
static bool sp_follows_cfa(const struct sframe_abi *abi, struct cfi_rule from, struct sframe_rule cfa)
{
	struct sframe_rule sp;

	if (!translate_rule(abi, from, abi->sp, &sp))
		return false;
	if (sp.kind == ELFVET_SFRAME_RULE_UNCHANGED)
		return true; /* which unwinders take to mean the CFA */
	if (sp.kind == ELFVET_SFRAME_RULE_CFA)
		return sp.offset == -abi->cfa_bias;
	if (abi->saves_sp)
		return from.kind == CFI_RULE_OFFSET || from.kind == CFI_RULE_REGISTER;
	return sp.kind == cfa.kind && sp.reg == cfa.reg && sp.offset == cfa.offset;
}

static bool translate_ra(const struct sframe_abi *abi, struct cfi_rule from, unsigned column,
			 struct sframe_rule *ra)
{
	if (!translate_rule(abi, from, abi->ra, ra))
		return false;
	if (ra->kind != ELFVET_SFRAME_RULE_UNCHANGED)
		return true;
	if (column != abi->ra && from.kind != CFI_RULE_REGISTER)
		return make_rule(ELFVET_SFRAME_RULE_REGISTER, column, 0, ra);
	return !abi->fixed_ra_offset; /* x86-64 has no link register */
}

static struct sframe_translation obstacle(const char *text)
{
	return (struct sframe_translation){.obstacle = text};
}

struct sframe_translation sframe_translate(const struct sframe_abi *abi, const struct cfi_cie *cie,
					   const struct sframe_original *row)
{
	struct sframe_rule cfa, ra, fp;

	if (row->ra.kind == CFI_RULE_UNDEFINED)
		return (struct sframe_translation){.row = sframe_outermost_row(cie->signal_frame)};

	uint8_t plt_push_end = translate_plt(abi, &row->cfa, &cfa);

	if (row->cfa.kind == CFI_RULE_NONE)
		return obstacle("the CFA has no rule");
	if (!plt_push_end && !translate_rule(abi, row->cfa, CFI_REGISTER_COUNT, &cfa))
		return obstacle(cfi_rule_is_expression(&row->cfa) ? "the CFA is a complex expression"
								  : "the CFA's offset is too large");
	if (!translate_ra(abi, row->ra, cie->return_address_register, &ra))
		return obstacle("the return address has no simple rule");
	if (!translate_rule(abi, row->fp, abi->fp, &fp))
		return obstacle("the frame pointer has no simple rule");
	if (!sp_follows_cfa(abi, row->sp, cfa))
		return obstacle("the caller's stack pointer does not follow from the CFA");
	if (row->ra_state == CFI_RA_COMPUTED)
		return obstacle("the signing state is computed");

	struct sframe_translation result = {.row = sframe_row_of(cfa, ra, fp), .plt_push_end = plt_push_end};

	result.row.ra_signed = row->ra_state != CFI_RA_UNSIGNED;
	result.row.b_key = result.row.ra_signed && cie->b_key;
	result.row.signal_frame = cie->signal_frame;
	return result;
}
