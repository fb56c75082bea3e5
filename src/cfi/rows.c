/*
 * DW_CFA_remember_state copies nothing. It pushes a mark onto an undo log, each later change logs
 * the rule that it replaces, and DW_CFA_restore_state plays the log back to the mark. So time and
 * memory are linear in the size of the program, however many registers have rules.
 */
#include "cfi/rows.h"

#include <elf.h>

enum {
	UNDO_MARK = CFI_REGISTER_COUNT,
	/* Every row that keeps an expression may print or compare it again. Real ones are under 100. */
	MAX_EXPRESSION_SIZE = 1024,
	PRIMARY_OPCODE_MASK = 0xc0,
	PRIMARY_OPERAND_MASK = 0x3f,
};

static void fail(struct cfi_rows *rows, const char *cause)
{
	if (!rows->damage.cause && !rows->program.cursor.failed)
		rows->damage.cause = cause;
	cursor_fail(&rows->program.cursor);
}

static uint64_t read_unsigned(struct cfi_rows *rows)
{
	return cursor_uleb128(&rows->program.cursor);
}

static uint64_t read_signed(struct cfi_rows *rows)
{
	return (uint64_t)cursor_sleb128(&rows->program.cursor);
}

static uint16_t read_register(struct cfi_rows *rows)
{
	uint64_t reg = read_unsigned(rows);

	if (reg < CFI_REGISTER_COUNT)
		return (uint16_t)reg;
	fail(rows, "a register number is out of range");
	return 0;
}

/* Wraps on overflow, as unwinders do. */
static int64_t scale(const struct cfi_rows *rows, uint64_t factored)
{
	return (int64_t)(factored * (uint64_t)rows->cie->data_alignment);
}

static struct cfi_rule read_expression(struct cfi_rows *rows, enum cfi_rule_kind kind)
{
	struct span bytes = cursor_bytes(&rows->program.cursor, read_unsigned(rows));

	if (bytes.size > MAX_EXPRESSION_SIZE)
		fail(rows, "an expression is longer than 1024 bytes");
	return (struct cfi_rule){
		.kind = kind, .expression = bytes.data, .expression_size = (uint32_t)bytes.size};
}

static void store_rule(struct cfi_row *row, unsigned reg, struct cfi_rule rule)
{
	uint64_t bit = UINT64_C(1) << (reg % 64);

	row->rules[reg] = rule;
	if (rule.kind == CFI_RULE_NONE)
		row->has_rule[reg / 64] &= ~bit;
	else
		row->has_rule[reg / 64] |= bit;
}

static void set_ra_state(struct cfi_row *row, enum cfi_ra_state state, uint64_t signing_address)
{
	row->ra_state = state;
	row->signing_address = state == CFI_RA_SIGNED_WITH_PC ? signing_address : 0;
}

/* Some compilers give the signing state as an ordinary rule for its pseudo-register. */
static enum cfi_ra_state ra_state_of_rule(const struct cfi_rule *rule)
{
	if (rule->kind == CFI_RULE_NONE || rule->kind == CFI_RULE_UNDEFINED)
		return CFI_RA_UNSIGNED;
	if (rule->kind != CFI_RULE_VAL_EXPRESSION || rule->expression_size != 1)
		return CFI_RA_COMPUTED;
	if (rule->expression[0] == DW_OP_lit0)
		return CFI_RA_UNSIGNED;
	return rule->expression[0] == DW_OP_lit1 ? CFI_RA_SIGNED : CFI_RA_COMPUTED;
}

static bool is_ra_state_register(const struct cfi_rows *rows, unsigned reg)
{
	return rows->abi->ra_state_column && reg == rows->abi->ra_state_column;
}

static void set_rule(struct cfi_rows *rows, unsigned reg, struct cfi_rule rule)
{
	if (is_ra_state_register(rows, reg)) {
		set_ra_state(&rows->row, ra_state_of_rule(&rule), 0);
		if (rows->row.ra_state != CFI_RA_COMPUTED)
			rule = (struct cfi_rule){0};
	}
	if (rows->undo.count)
		vector_push(&rows->undo,
			    (struct cfi_undo){.reg = reg, .rule = cfi_row_rule(&rows->row, reg)});
	store_rule(&rows->row, reg, rule);
}

static void restore_rule(struct cfi_rows *rows, unsigned reg)
{
	set_rule(rows, reg, cfi_row_rule(&rows->initial, reg));
	if (is_ra_state_register(rows, reg))
		set_ra_state(&rows->row, rows->initial.ra_state, rows->initial.signing_address);
}

static struct cfi_rule offset_rule(const struct cfi_rows *rows, enum cfi_rule_kind kind, uint64_t factored)
{
	return (struct cfi_rule){.kind = kind, .offset = scale(rows, factored)};
}

/* The operands that follow the register in an instruction that sets its rule. */
static struct cfi_rule read_rule(struct cfi_rows *rows, uint8_t opcode)
{
	switch (opcode) {
	case DW_CFA_offset_extended:
		return offset_rule(rows, CFI_RULE_OFFSET, read_unsigned(rows));
	case DW_CFA_offset_extended_sf:
		return offset_rule(rows, CFI_RULE_OFFSET, read_signed(rows));
	case DW_CFA_GNU_negative_offset_extended:
		return offset_rule(rows, CFI_RULE_OFFSET, -read_unsigned(rows));
	case DW_CFA_val_offset:
		return offset_rule(rows, CFI_RULE_VAL_OFFSET, read_unsigned(rows));
	case DW_CFA_val_offset_sf:
		return offset_rule(rows, CFI_RULE_VAL_OFFSET, read_signed(rows));
	case DW_CFA_register:
		return (struct cfi_rule){.kind = CFI_RULE_REGISTER, .reg = read_register(rows)};
	case DW_CFA_expression:
		return read_expression(rows, CFI_RULE_EXPRESSION);
	case DW_CFA_val_expression:
		return read_expression(rows, CFI_RULE_VAL_EXPRESSION);
	case DW_CFA_same_value:
		return (struct cfi_rule){.kind = CFI_RULE_SAME_VALUE};
	default:
		return (struct cfi_rule){.kind = CFI_RULE_UNDEFINED};
	}
}

/*
 * DWARF forbids changing half of the rule while the CFA is an expression, but hand-written code does
 * it. As in libgcc, a new register then takes up the last offset, and a new offset is only kept.
 */
static void define_cfa(struct cfi_rows *rows, uint8_t opcode)
{
	struct cfi_rule *cfa = &rows->register_cfa;
	bool sets_register = opcode != DW_CFA_def_cfa_offset && opcode != DW_CFA_def_cfa_offset_sf;

	if (sets_register)
		cfa->reg = read_register(rows);
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		cfa->offset = (int64_t)read_unsigned(rows);
	else if (opcode != DW_CFA_def_cfa_register)
		cfa->offset = scale(rows, read_signed(rows));
	if (sets_register || rows->row.cfa.kind == CFI_RULE_REGISTER)
		rows->row.cfa = *cfa;
}

static void remember_state(struct cfi_rows *rows)
{
	const struct cfi_row *row = &rows->row;

	vector_push(&rows->undo, (struct cfi_undo){UNDO_MARK, row->ra_state, row->signing_address, row->cfa});
}

static void restore_state(struct cfi_rows *rows)
{
	while (rows->undo.count) {
		const struct cfi_undo *undo = &vector_pop(&rows->undo);

		if (undo->reg == UNDO_MARK) {
			rows->row.cfa = undo->rule;
			if (undo->rule.kind == CFI_RULE_REGISTER)
				rows->register_cfa = undo->rule;
			set_ra_state(&rows->row, undo->ra_state, undo->signing_address);
			return;
		}
		store_rule(&rows->row, undo->reg, undo->rule);
	}
	fail(rows, "DW_CFA_restore_state has no state to restore");
}

static void change_ra_state(struct cfi_rows *rows, uint8_t opcode)
{
	struct cfi_row *row = &rows->row;
	uint64_t state = opcode == CFI_NEGATE_RA_STATE ? CFI_RA_SIGNED : CFI_RA_SIGNED_WITH_PC;
	uint64_t signing_address = row->start;

	if (opcode == CFI_SET_RA_STATE) {
		state = read_unsigned(rows);
		signing_address += read_signed(rows) * rows->cie->code_alignment;
	} else if (row->ra_state != CFI_RA_UNSIGNED) {
		state = CFI_RA_UNSIGNED;
	}
	if (!rows->abi->ra_state_column)
		fail(rows, "an instruction is unknown on this machine");
	else if (state > CFI_RA_SIGNED_WITH_PC)
		fail(rows, "DW_CFA_AARCH64_set_ra_state has an unknown state");
	else
		set_ra_state(row, (enum cfi_ra_state)state, signing_address);
}

static void save_window(struct cfi_rows *rows)
{
	for (unsigned word = 0; word < rows->abi->window_size; word++)
		set_rule(rows, rows->abi->first_window_column + word,
			 (struct cfi_rule){.kind = CFI_RULE_OFFSET,
					   .offset = (int64_t)word * rows->cie->address_size});
}

static void advance(struct cfi_rows *rows, uint64_t factored)
{
	uint64_t distance;

	if (__builtin_mul_overflow(factored, rows->cie->code_alignment, &distance) ||
	    distance > rows->fde->end - rows->row.start)
		rows->row.end = rows->fde->end;
	else
		rows->row.end = rows->row.start + distance;
}

static void set_location(struct cfi_rows *rows)
{
	uint64_t address = cfi_read_pointer(&rows->program, rows->cie->address_encoding);

	if (address < rows->row.start)
		fail(rows, "DW_CFA_set_loc moves backwards");
	else
		rows->row.end = MIN(address, rows->fde->end);
}

static void run_extended(struct cfi_rows *rows, uint8_t opcode)
{
	switch (opcode) {
	case DW_CFA_nop:
		break;
	case DW_CFA_set_loc:
		set_location(rows);
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(rows, cursor_unsigned(&rows->program.cursor, 1U << (opcode - DW_CFA_advance_loc1)));
		break;
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
	case DW_CFA_GNU_negative_offset_extended:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
	case DW_CFA_register:
	case DW_CFA_expression:
	case DW_CFA_val_expression:
	case DW_CFA_same_value:
	case DW_CFA_undefined: {
		unsigned reg = read_register(rows);

		set_rule(rows, reg, read_rule(rows, opcode));
		break;
	}
	case DW_CFA_restore_extended:
		restore_rule(rows, read_register(rows));
		break;
	case DW_CFA_remember_state:
		remember_state(rows);
		break;
	case DW_CFA_restore_state:
		restore_state(rows);
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		define_cfa(rows, opcode);
		break;
	case DW_CFA_def_cfa_expression:
		rows->row.cfa = read_expression(rows, CFI_RULE_VAL_EXPRESSION);
		break;
	case DW_CFA_GNU_args_size:
		rows->row.args_size = read_unsigned(rows);
		break;
	case CFI_SET_RA_STATE:
	case CFI_NEGATE_RA_STATE_WITH_PC:
		change_ra_state(rows, opcode);
		break;
	case CFI_NEGATE_RA_STATE: /* also DW_CFA_GNU_window_save */
		if (rows->abi->window_size)
			save_window(rows);
		else
			change_ra_state(rows, opcode);
		break;
	default:
		fail(rows, "an instruction is unknown");
	}
}

/* Runs instructions until one of them ends the row, or none is left. False on damage. */
static bool run(struct cfi_rows *rows)
{
	struct cursor *cursor = &rows->program.cursor;

	while (rows->row.end == rows->row.start && cursor_remaining(cursor)) {
		uint8_t opcode = cursor_u8(cursor);
		uint8_t operand = opcode & PRIMARY_OPERAND_MASK;

		switch (opcode & PRIMARY_OPCODE_MASK) {
		case DW_CFA_advance_loc:
			advance(rows, operand);
			break;
		case DW_CFA_offset:
			set_rule(rows, operand, offset_rule(rows, CFI_RULE_OFFSET, read_unsigned(rows)));
			break;
		case DW_CFA_restore:
			restore_rule(rows, operand);
			break;
		default:
			run_extended(rows, opcode);
		}
	}
	if (cursor->failed && !rows->damage.cause)
		rows->damage.cause = "an instruction is cut short";
	if (cursor->failed)
		rows->row.end = rows->row.start;
	return !cursor->failed;
}

static void start_program(struct cfi_rows *rows, const struct cfi_table *table, struct span instructions,
			  uint64_t record_offset)
{
	const struct cfi_section *section = cfi_fde_section(table, rows->fde);
	uint64_t address = section->address + (uint64_t)(instructions.data - section->bytes.data);

	rows->program = cfi_reader_over(&table->target, instructions, address);
	rows->program.pointer_size = rows->cie->address_size;
	rows->program.function_base = rows->fde->start;
	rows->damage = (struct cfi_damage){cfi_format_name(section->format), record_offset, NULL};
}

static void clear_row(struct cfi_row *row, uint64_t address)
{
	memset(row, 0, offsetof(struct cfi_row, rules));
	row->start = row->end = address;
}

void cfi_rows_init(struct cfi_rows *rows)
{
	clear_row(&rows->row, 0);
	rows->damage = (struct cfi_damage){0};
	rows->cie = NULL;
	rows->fde = NULL;
	memset(&rows->undo, 0, sizeof rows->undo);
}

void cfi_rows_begin(struct cfi_rows *rows, const struct cfi_table *table, const struct cfi_fde *fde)
{
	rows->fde = fde;
	rows->cie = cfi_fde_cie(table, fde);
	rows->abi = abi_find(table->target.machine);
	rows->register_cfa = (struct cfi_rule){.kind = CFI_RULE_REGISTER};
	rows->undo.count = 0;
	clear_row(&rows->row, fde->start);
	clear_row(&rows->initial, fde->start);

	start_program(rows, table, rows->cie->instructions, rows->cie->offset);
	if (run(rows) && rows->row.end != rows->row.start) {
		fail(rows, "the CIE's instructions advance the location");
		rows->row.end = rows->row.start;
	}
	if (rows->damage.cause)
		return;
	for (unsigned reg = 0; (reg = cfi_row_next_register(&rows->row, reg)) < CFI_REGISTER_COUNT; reg++)
		store_rule(&rows->initial, reg, rows->row.rules[reg]);
	set_ra_state(&rows->initial, rows->row.ra_state, rows->row.signing_address);
	start_program(rows, table, cfi_fde_instructions(table, fde), fde->offset);
}

bool cfi_rows_next(struct cfi_rows *rows)
{
	struct cfi_row *row = &rows->row;

	row->start = row->end;
	if (row->start == rows->fde->end || !run(rows))
		return false;
	if (row->end == row->start)
		row->end = rows->fde->end;
	return true;
}

bool cfi_rows_seek(struct cfi_rows *rows, uint64_t address)
{
	while (address >= rows->row.end)
		if (!cfi_rows_next(rows))
			return false;
	return address >= rows->row.start;
}

void cfi_rows_deinit(struct cfi_rows *rows)
{
	vector_deinit(&rows->undo);
}

bool cfi_rule_equal(const struct cfi_rule *left, const struct cfi_rule *right)
{
	if (left->kind != right->kind)
		return false;
	if (!cfi_rule_is_expression(left))
		return left->reg == right->reg && left->offset == right->offset;
	return left->expression_size == right->expression_size &&
	       memcmp(left->expression, right->expression, left->expression_size) == 0;
}
