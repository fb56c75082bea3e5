/*
 * Works out the one row of an address. cfi/rows.h gives every row, but allocates, and is larger than
 * some signal stacks.
 *
 * No state is ever remembered here. If DW_CFA_remember_state is undone before the address, all that lies
 * between is passed over. Otherwise it has no effect on the row.
 */
#include "cfi/instruction.h"
#include "sframe/eh_frame.h"

enum {
	/* Each state that is still remembered at the address costs a look ahead. Compilers nest none. */
	MOST_OPEN_STATES = 64,
};

struct run {
	const struct eh_frame *table;
	struct eh_frame_row *row;
	uint64_t pc;
	uint64_t location; /* of the row that is being made; the run ends when it is past `pc` */
	struct cfi_reader program;
	struct cfi_rule register_cfa;
	unsigned open_states;
	struct eh_frame_columns initial;
	enum cfi_ra_state initial_ra_state;
};

static uint64_t location_after(uint64_t location, const struct cfi_instruction *instruction)
{
	if (instruction->action == CFI_DO_SET_LOCATION)
		return instruction->number;
	if (instruction->action == CFI_DO_ADVANCE)
		return location + MIN(instruction->number, UINT64_MAX - location);
	return location;
}

static void remember_state(struct run *run)
{
	struct cfi_reader ahead = run->program;
	uint64_t location = run->location;
	size_t depth = 1;

	while (depth && location <= run->pc && cursor_remaining(&ahead.cursor)) {
		struct cfi_instruction instruction = cfi_read_instruction(&ahead, &run->row->cie);

		location = location_after(location, &instruction);
		depth += instruction.action == CFI_DO_REMEMBER_STATE;
		depth -= instruction.action == CFI_DO_RESTORE_STATE;
	}
	if (depth == 0) {
		run->program.cursor.offset = ahead.cursor.offset;
		run->row->start = run->location = location;
	} else if (++run->open_states > MOST_OPEN_STATES) {
		cursor_fail(&run->program.cursor);
	}
}

static bool is_ra_state_column(const struct run *run, unsigned reg)
{
	return reg && reg == run->table->abi->ra_state_column;
}

static void set_rule(struct run *run, unsigned reg, struct cfi_rule rule)
{
	struct eh_frame_columns *columns = &run->row->columns;

	if (reg < EH_FRAME_COLUMNS) {
		columns->rules[reg] = rule;
		columns->has_rule |= UINT64_C(1) << reg;
	} else if (is_ra_state_column(run, reg)) {
		run->row->ra_state = cfi_ra_state_of_rule(&rule);
	}
}

static void change_ra_state(struct run *run, const struct cfi_instruction *instruction)
{
	bool is_signed = instruction->action == CFI_DO_SET_RA_STATE ? instruction->number != CFI_RA_UNSIGNED
								    : run->row->ra_state == CFI_RA_UNSIGNED;

	if (!run->table->abi->ra_state_column)
		cursor_fail(&run->program.cursor);
	run->row->ra_state = is_signed ? CFI_RA_SIGNED : CFI_RA_UNSIGNED;
}

static void carry_out(struct run *run, const struct cfi_instruction *instruction)
{
	switch (instruction->action) {
	case CFI_DO_NOTHING:
	case CFI_DO_SET_ARGS_SIZE:
		break;
	case CFI_DO_ADVANCE:
	case CFI_DO_SET_LOCATION:
		run->location = location_after(run->location, instruction);
		if (run->location <= run->pc)
			run->row->start = run->location;
		else
			run->row->end = MIN(run->row->end, run->location);
		break;
	case CFI_DO_SET_RULE:
		set_rule(run, instruction->reg, cfi_instruction_rule(instruction));
		break;
	case CFI_DO_RESTORE_RULE:
		if (is_ra_state_column(run, instruction->reg))
			run->row->ra_state = run->initial_ra_state;
		else
			set_rule(run, instruction->reg, eh_frame_rule(&run->initial, instruction->reg));
		break;
	case CFI_DO_REMEMBER_STATE:
		remember_state(run);
		break;
	case CFI_DO_RESTORE_STATE: /* those that have a state to restore are passed over */
		cursor_fail(&run->program.cursor);
		break;
	case CFI_DO_SET_CFA:
	case CFI_DO_SET_CFA_REGISTER:
	case CFI_DO_SET_CFA_OFFSET:
		cfi_define_cfa(&run->row->cfa, &run->register_cfa, instruction);
		break;
	case CFI_DO_NEGATE_RA_STATE:
	case CFI_DO_NEGATE_RA_STATE_WITH_PC:
	case CFI_DO_SET_RA_STATE:
		change_ra_state(run, instruction);
		break;
	}
}

__attribute__((flatten, noinline)) static bool run_program(struct run *run, struct span instructions,
							   uint64_t function)
{
	const struct cfi_section *section = &run->table->section;
	struct cfi_target target = eh_frame_target(run->table->abi);

	run->program =
		cfi_reader_over(&target, instructions,
				section->address + (uint64_t)(instructions.data - section->bytes.data));
	run->program.pointer_size = run->row->cie.address_size;
	run->program.function_base = run->location = function;
	while (run->location <= run->pc && cursor_remaining(&run->program.cursor)) {
		struct cfi_instruction instruction = cfi_read_instruction(&run->program, &run->row->cie);

		carry_out(run, &instruction);
	}
	return !run->program.cursor.failed;
}

static void keep_initial_rules(struct run *run)
{
	const struct eh_frame_columns *columns = &run->row->columns;

	run->initial_ra_state = run->row->ra_state;
	run->initial.has_rule = columns->has_rule;
	for (uint64_t left = columns->has_rule; left; left &= left - 1)
		run->initial.rules[__builtin_ctzll(left)] = columns->rules[__builtin_ctzll(left)];
}

bool sframe_eh_frame_run(const struct eh_frame *table, const struct cfi_fde *fde, uint64_t pc,
			 struct eh_frame_row *row)
{
	struct run run; /* not zeroed: the rules are most of it, and few of them are used */

	run.table = table;
	run.row = row;
	run.pc = pc;
	run.register_cfa = (struct cfi_rule){.kind = CFI_RULE_REGISTER};
	run.open_states = 0;
	run.initial.has_rule = row->columns.has_rule = 0;
	run.initial_ra_state = row->ra_state = CFI_RA_UNSIGNED;
	row->start = fde->start;
	row->end = fde->end;
	row->cfa = (struct cfi_rule){0};

	if (!run_program(&run, row->cie.instructions, fde->start) || run.location != fde->start)
		return false;
	keep_initial_rules(&run);
	return run_program(&run, span_slice(table->section.bytes, fde->instructions, fde->instructions_size),
			   fde->start);
}
