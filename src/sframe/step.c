/* Lookups and steps in a table that may have SFrame, .eh_frame or both. */
#include "sframe/step.h"

#include "sframe/evaluate.h"
#include "sframe/index.h"
#include "sframe/translate.h"

static const uint64_t GENERAL_REGISTERS = UINT32_MAX;

uint64_t sframe_register_value(struct sframe_stepper *stepper, unsigned reg)
{
	const struct elfvet_sframe_frame *frame = stepper->frame;
	const struct elfvet_sframe_registers *registers = stepper->registers;

	if (reg == stepper->abi->sp)
		return frame->sp;
	if (reg == stepper->abi->fp)
		return frame->fp;
	if (reg == stepper->abi->ra && frame->lr)
		return frame->lr;
	if (frame->registers && reg < frame->register_count)
		return frame->registers[reg];
	if (registers && reg < ARRAY_LENGTH(registers->values) && (registers->known >> reg & 1))
		return registers->values[reg];
	sframe_stepper_fail(stepper, ELFVET_SFRAME_NO_REGISTER);
	return 0;
}

uint64_t sframe_load(struct sframe_stepper *stepper, uint64_t address)
{
	uint64_t value = 0;

	if (!stepper->status && !stepper->read(stepper->context, address, &value))
		stepper->status = ELFVET_SFRAME_UNREADABLE;
	return value;
}

/* Bit 55 tells a kernel address, whose spare bits are all ones, from a user's. */
static uint64_t strip_signature(uint64_t address, uint64_t mask)
{
	if (!mask)
		mask = UINT64_MAX << 48;
	return address >> 55 & 1 ? address | mask : address & ~mask;
}

/* GNU as marks a signal trampoline that it cannot describe as if it were outermost. */
static int end_without_caller(bool signal_frame)
{
	return signal_frame ? ELFVET_SFRAME_NO_ROW : ELFVET_SFRAME_OUTERMOST;
}

/* Only a leaf shares its caller's stack pointer, and only a signal changes stacks. */
static void check_sp(struct sframe_stepper *stepper, uint64_t sp, bool signal_frame)
{
	if (!signal_frame && sp < stepper->frame->sp + stepper->frame->after_call)
		sframe_stepper_fail(stepper, ELFVET_SFRAME_BAD_STACK);
}

static void enter_caller(struct sframe_stepper *stepper, uint64_t pc, uint64_t sp, uint64_t fp,
			 bool signal_frame)
{
	struct elfvet_sframe_frame *frame = stepper->frame;

	frame->pc = pc;
	frame->sp = sp;
	frame->fp = fp;
	frame->lr = 0;
	frame->registers = NULL;
	frame->register_count = 0;
	frame->after_call = !signal_frame;
	if (stepper->registers)
		stepper->registers->known &= ~GENERAL_REGISTERS;
}

/* `own_register` is where an unchanged value is. */
static uint64_t rule_value(struct sframe_stepper *stepper, struct sframe_rule rule, uint64_t cfa,
			   unsigned own_register)
{
	if (rule.kind == ELFVET_SFRAME_RULE_UNCHANGED)
		return sframe_register_value(stepper, own_register);

	uint64_t base = sframe_rule_has_register(rule) ? sframe_register_value(stepper, rule.reg) : cfa;

	return sframe_rule_loads(rule) ? sframe_load(stepper, base + rule.offset) : base + rule.offset;
}

int sframe_step_by_row(struct sframe_stepper *stepper, const struct elfvet_sframe_row *row)
{
	const struct sframe_abi *abi = stepper->abi;

	if (row->ra_rule == ELFVET_SFRAME_RULE_UNDEFINED)
		return end_without_caller(row->signal_frame);
	stepper->status = 0;

	uint64_t cfa = rule_value(stepper, sframe_cfa_rule(row), 0, 0);
	uint64_t sp = cfa - abi->cfa_bias;

	check_sp(stepper, sp, row->signal_frame);

	uint64_t pc = rule_value(stepper, sframe_ra_rule(row), cfa, abi->ra);
	uint64_t fp = rule_value(stepper, sframe_fp_rule(row), cfa, abi->fp);

	if (stepper->status)
		return stepper->status;
	if (row->ra_signed)
		pc = strip_signature(pc, stepper->frame->signature_mask);
	if (!pc)
		return ELFVET_SFRAME_OUTERMOST;
	enter_caller(stepper, pc, sp, fp, row->signal_frame);
	return 0;
}

/* Gives the set of general registers whose values in the caller could be worked out. */
static uint64_t restore_registers(struct sframe_stepper *stepper, const struct eh_frame_row *row,
				  uint64_t cfa, uint64_t *values)
{
	uint64_t known = 0;

	for (unsigned reg = 0; GENERAL_REGISTERS >> reg & 1; reg++) {
		struct cfi_rule rule = eh_frame_rule(&row->columns, reg);
		bool holds_return_address = reg == stepper->abi->ra && !row->cie.signal_frame;

		stepper->status = 0;
		values[reg] = sframe_evaluate_register(stepper, rule, reg, cfa);
		if (!stepper->status && rule.kind != CFI_RULE_UNDEFINED && !holds_return_address)
			known |= UINT64_C(1) << reg;
	}
	return known;
}

static struct sframe_original original_of(const struct sframe_abi *abi, const struct eh_frame_row *row)
{
	return (struct sframe_original){
		.cfa = row->cfa,
		.ra = eh_frame_rule(&row->columns, row->cie.return_address_register),
		.fp = eh_frame_rule(&row->columns, abi->fp),
		.sp = eh_frame_rule(&row->columns, abi->sp),
		.ra_state = row->ra_state,
	};
}

int sframe_step_by_dwarf(struct sframe_stepper *stepper, const struct eh_frame_row *row)
{
	const struct sframe_abi *abi = stepper->abi;
	struct sframe_original rules = original_of(abi, row);
	bool signal_frame = row->cie.signal_frame;

	if (rules.ra.kind == CFI_RULE_UNDEFINED)
		return end_without_caller(signal_frame);
	stepper->status = 0;

	uint64_t cfa = sframe_evaluate_cfa(stepper, rules.cfa);
	uint64_t sp = rules.sp.kind > CFI_RULE_SAME_VALUE
			      ? sframe_evaluate_register(stepper, rules.sp, abi->sp, cfa)
			      : cfa - abi->cfa_bias;

	check_sp(stepper, sp, signal_frame);

	uint64_t pc = sframe_evaluate_register(stepper, rules.ra, row->cie.return_address_register, cfa);
	uint64_t fp = sframe_evaluate_register(stepper, rules.fp, abi->fp, cfa);

	if (stepper->status)
		return stepper->status;
	if (row->ra_state != CFI_RA_UNSIGNED)
		pc = strip_signature(pc, stepper->frame->signature_mask);
	if (!pc)
		return ELFVET_SFRAME_OUTERMOST;

	uint64_t values[32];
	uint64_t known = stepper->restores_registers ? restore_registers(stepper, row, cfa, values) : 0;

	enter_caller(stepper, pc, sp, fp, signal_frame);
	if (known && stepper->registers) {
		values[abi->sp] = sp;
		memcpy(stepper->registers->values, values, sizeof values);
		stepper->registers->known |= known;
	}
	return 0;
}

/* From used->dwarf. */
static bool translate(const struct sframe_abi *abi, uint64_t pc, struct sframe_used_row *used)
{
	struct sframe_original original = original_of(abi, &used->dwarf);
	struct sframe_translation translation = sframe_translate(abi, &used->dwarf.cie, &original);

	if (translation.obstacle)
		return false;
	used->row = sframe_translation_at(&translation, pc);
	used->is_uniform = !translation.plt_push_end;
	return true;
}

static bool find_in_sframe(const struct elfvet_sframe *table, uint64_t pc, struct elfvet_sframe_row *row)
{
	const struct elfvet_sframe_row *found = sframe_find(table, pc, row);

	if (found && found != row)
		*row = *found;
	return found != NULL;
}

/* Not inline, so that a lookup in SFrame alone needs no room for a DWARF row. */
__attribute__((noinline)) static bool find_in_eh_frame(const struct elfvet_sframe *table, uint64_t pc,
						       struct elfvet_sframe_row *row)
{
	struct sframe_used_row used;

	if (!sframe_eh_frame_find(&table->eh_frame, pc, &used.dwarf) || !translate(table->abi, pc, &used))
		return false;
	*row = used.row;
	return true;
}

bool elfvet_sframe_find(const struct elfvet_sframe *table, uint64_t pc, struct elfvet_sframe_row *row)
{
	return find_in_sframe(table, pc, row) || (table->eh_frame.count && find_in_eh_frame(table, pc, row));
}

int sframe_step(struct sframe_stepper *stepper, const struct elfvet_sframe *table,
		struct sframe_used_row *used)
{
	uint64_t pc = stepper->frame->pc - stepper->frame->after_call;

	sframe_used_row_init(used);

	bool has_sframe = table->function_count && find_in_sframe(table, pc, &used->row);

	if (!has_sframe || stepper->restores_registers)
		used->has_dwarf = sframe_eh_frame_find(&table->eh_frame, pc, &used->dwarf);
	if (!used->has_dwarf)
		return has_sframe ? sframe_step_by_row(stepper, &used->row) : ELFVET_SFRAME_NO_ROW;
	used->row = (struct elfvet_sframe_row){.signal_frame = used->dwarf.cie.signal_frame};
	if (!stepper->restores_registers && translate(table->abi, pc, used))
		return sframe_step_by_row(stepper, &used->row);
	return sframe_step_by_dwarf(stepper, &used->dwarf);
}

int elfvet_sframe_step_registers(const struct elfvet_sframe *table, struct elfvet_sframe_frame *frame,
				 struct elfvet_sframe_registers *registers, elfvet_sframe_read_fn *read,
				 void *context)
{
	struct sframe_stepper stepper = {table->abi, frame, registers, registers != NULL, read, context, 0};
	struct sframe_used_row used;

	return sframe_step(&stepper, table, &used);
}

int elfvet_sframe_step(const struct elfvet_sframe *table, struct elfvet_sframe_frame *frame,
		       elfvet_sframe_read_fn *read, void *context)
{
	return elfvet_sframe_step_registers(table, frame, NULL, read, context);
}
