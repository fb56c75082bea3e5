/*
 * DW_CFA_remember_state copies nothing. It pushes a mark onto an undo log, each later change logs
 * the rule that it replaces, and DW_CFA_restore_state plays the log back to the mark. So time and
 * memory are linear in the size of the program, however many registers have rules.
 */
#include "cfi/rows.h"

#include "cfi/instruction.h"

enum {
	UNDO_MARK = CFI_REGISTER_COUNT
};

static void fail(struct cfi_rows *rows, const char *cause)
{
	if (!rows->damage.cause && !rows->program.cursor.failed)
		rows->damage.cause = cause;
	cursor_fail(&rows->program.cursor);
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

static bool is_ra_state_register(const struct cfi_rows *rows, unsigned reg)
{
	return reg == rows->abi->ra_state_column && reg;
}

static void set_rule(struct cfi_rows *rows, unsigned reg, struct cfi_rule rule)
{
	if (is_ra_state_register(rows, reg)) {
		set_ra_state(&rows->row, cfi_ra_state_of_rule(&rule), 0);
		if (rows->row.ra_state != CFI_RA_COMPUTED)
			rule = (struct cfi_rule){0};
	}
	if (rows->undo.count) {
		struct cfi_undo *undo = vector_add(&rows->undo);

		undo->reg = reg;
		undo->rule = cfi_row_rule(&rows->row, reg);
	}
	store_rule(&rows->row, reg, rule);
}

static void restore_rule(struct cfi_rows *rows, unsigned reg)
{
	set_rule(rows, reg, cfi_row_rule(&rows->initial, reg));
	if (is_ra_state_register(rows, reg))
		set_ra_state(&rows->row, rows->initial.ra_state, rows->initial.signing_address);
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

static void change_ra_state(struct cfi_rows *rows, const struct cfi_instruction *instruction)
{
	struct cfi_row *row = &rows->row;
	uint64_t state =
		instruction->action == CFI_DO_NEGATE_RA_STATE ? CFI_RA_SIGNED : CFI_RA_SIGNED_WITH_PC;
	uint64_t signing_address = row->start;

	if (instruction->action == CFI_DO_SET_RA_STATE) {
		state = instruction->number;
		signing_address += instruction->offset;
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

static void set_location(struct cfi_rows *rows, uint64_t address)
{
	if (address < rows->row.start)
		fail(rows, "DW_CFA_set_loc moves backwards");
	else
		rows->row.end = MIN(address, rows->fde->end);
}

static void carry_out(struct cfi_rows *rows, const struct cfi_instruction *instruction)
{
	struct cfi_row *row = &rows->row;

	switch (instruction->action) {
	case CFI_DO_NOTHING:
		break;
	case CFI_DO_ADVANCE:
		row->end = row->start + MIN(instruction->number, rows->fde->end - row->start);
		break;
	case CFI_DO_SET_LOCATION:
		set_location(rows, instruction->number);
		break;
	case CFI_DO_SET_RULE:
		set_rule(rows, instruction->reg, cfi_instruction_rule(instruction));
		break;
	case CFI_DO_RESTORE_RULE:
		restore_rule(rows, instruction->reg);
		break;
	case CFI_DO_REMEMBER_STATE:
		remember_state(rows);
		break;
	case CFI_DO_RESTORE_STATE:
		restore_state(rows);
		break;
	case CFI_DO_SET_CFA:
	case CFI_DO_SET_CFA_REGISTER:
	case CFI_DO_SET_CFA_OFFSET:
		cfi_define_cfa(&row->cfa, &rows->register_cfa, instruction);
		break;
	case CFI_DO_SET_ARGS_SIZE:
		row->args_size = instruction->number;
		break;
	case CFI_DO_NEGATE_RA_STATE:
		if (rows->abi->window_size)
			save_window(rows);
		else
			change_ra_state(rows, instruction);
		break;
	case CFI_DO_NEGATE_RA_STATE_WITH_PC:
	case CFI_DO_SET_RA_STATE:
		change_ra_state(rows, instruction);
		break;
	}
}

/* Runs instructions until one of them ends the row, or none is left. False on damage. */
__attribute__((flatten)) static bool run(struct cfi_rows *rows)
{
	struct cursor *cursor = &rows->program.cursor;

	while (rows->row.end == rows->row.start && cursor_remaining(cursor)) {
		struct cfi_instruction instruction = cfi_read_instruction(&rows->program, rows->cie);

		carry_out(rows, &instruction);
		if (instruction.damage)
			rows->damage.cause = instruction.damage;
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
