#include "checks/unwind/judge.h"

#include "checks/unwind/evaluate.h"

static const struct frame_value CFA = {.base = FRAME_CFA};
static const struct frame_value RETURN_ADDRESS = {.base = FRAME_RETURN_ADDRESS};

struct question {
	const struct machine *machine;
	struct evaluation *evaluation;
	const struct cfi_row *row;
	const struct frame *frame;
	regset suspects; /* the registers whose rules need a close look */
};

const struct frame_slot *unwind_find_slot(const struct frame *frame, struct frame_value value)
{
	for (uint32_t i = 0; i < frame->slot_count; i++)
		if (unwind_same_value(frame->slots[i].value, value))
			return &frame->slots[i];
	return NULL;
}

unsigned unwind_find_register(const struct frame *frame, struct frame_value value)
{
	regset_for_each (reg, frame->known)
		if (unwind_same_value(frame_register(frame, reg), value))
			return reg;
	return REG_NONE;
}

static struct frame_value claimed_cfa(const struct question *question)
{
	const struct cfi_rule *rule = &question->row->cfa;

	if (rule->kind == CFI_RULE_NONE)
		return (struct frame_value){.base = FRAME_CONSTANT};
	if (rule->kind == CFI_RULE_VAL_EXPRESSION)
		return unwind_evaluate(question->evaluation, rule, false);

	struct frame_value base =
		frame_register(question->frame, question->machine->register_from_dwarf(rule->reg));

	/* What is known to be no stack address stays known, whatever is added to it. */
	return frame_value_is_stack(base) ? frame_value_add(base, rule->offset, 0) : base;
}

/* What an unwinder gets for a column by its rule. False if the analysis cannot follow the rule. */
static bool recover(const struct question *question, unsigned column, struct frame_value *value)
{
	const struct frame *frame = question->frame;
	struct cfi_rule rule = cfi_row_rule(question->row, column);
	struct frame_value address;

	switch (rule.kind) {
	case CFI_RULE_NONE:
	case CFI_RULE_SAME_VALUE:
		*value = frame_register(frame, question->machine->register_from_dwarf(column));
		return true;
	case CFI_RULE_REGISTER:
		*value = frame_register(frame, question->machine->register_from_dwarf(rule.reg));
		return question->machine->register_from_dwarf(rule.reg) < REG_GENERAL_COUNT;
	case CFI_RULE_OFFSET:
		*value = frame_load(frame, frame_value_add(CFA, rule.offset, 0));
		return true;
	case CFI_RULE_EXPRESSION:
		question->evaluation->reads_restored_register = false;
		address = unwind_evaluate(question->evaluation, &rule, true);
		*value = frame_load(frame, address);
		return frame_value_is_place(address) || question->evaluation->reads_restored_register;
	default:
		return false;
	}
}

/*
 * A rule is wrong if it misses a value that is known to be somewhere else. Code that keeps no copy of a
 * register, and claims none, follows a convention of its own or never returns: no rule could serve it better.
 */
static bool misses(const struct question *question, unsigned column, unsigned reg,
		   struct frame_value expected, struct verdict *verdict)
{
	const struct frame *frame = question->frame;
	enum cfi_rule_kind kind = cfi_row_rule(question->row, column).kind;
	struct frame_value value = {0};
	bool is_followed = recover(question, column, &value);

	/* An undefined register is never read. */
	if (kind == CFI_RULE_UNDEFINED || unwind_same_value(value, expected))
		return false;
	if (!is_followed) {
		verdict->doubt = "unwind rule that cannot be followed";
		return false;
	}

	bool may_be_right = regset_has(frame->untraced, reg) && value.base == FRAME_UNKNOWN;
	bool claims_save = kind != CFI_RULE_NONE && kind != CFI_RULE_SAME_VALUE;

	if (!may_be_right &&
	    (unwind_find_slot(frame, expected) || unwind_find_register(frame, expected) != REG_NONE))
		return true;
	if (may_be_right || claims_save || expected.base == FRAME_RETURN_ADDRESS)
		verdict->doubt = "saved register was lost sight of";
	return false;
}

/* A vector register may be described by its wider form. */
static unsigned column_of(const struct question *question, unsigned reg)
{
	const uint8_t *first = question->machine->first_vector_columns;

	if (reg < REG_GENERAL_COUNT)
		return reg;
	reg -= REG_VECTOR_0;
	return cfi_row_has_rule(question->row, first[1] + reg) ? first[1] + reg : first[0] + reg;
}

static void judge_registers(const struct question *question, unsigned return_column, struct verdict *verdict)
{
	const struct machine *machine = question->machine;

	if (misses(question, return_column, machine->link_register, RETURN_ADDRESS, verdict)) {
		verdict->faults |= 1 << FAULT_REGISTER;
		verdict->column = return_column;
		verdict->expected = RETURN_ADDRESS;
		return;
	}
	regset_for_each (reg, question->suspects) {
		unsigned column = column_of(question, reg);
		struct frame_value expected = frame_entry_value(reg);

		/* The frame pointer comes before the others, as a caller's CFA may hang on it. */
		if ((!verdict->faults || reg == machine->frame_pointer) &&
		    misses(question, column, reg, expected, verdict)) {
			verdict->faults |= 1 << FAULT_REGISTER;
			verdict->column = column;
			verdict->expected = expected;
		}
	}
}

/* The copy of the return address that the rule leads to or, if it leads to none, any other. */
static struct frame_value find_return_address(const struct question *question, unsigned return_column)
{
	struct frame_value value;

	if (recover(question, return_column, &value) && value.base == FRAME_RETURN_ADDRESS)
		return value;
	/* A copy that was lost sight of may have been signed or authenticated since. */
	if (regset_has(question->frame->untraced, question->machine->link_register))
		return (struct frame_value){0};

	const struct frame_slot *slot = unwind_find_slot(question->frame, RETURN_ADDRESS);
	unsigned reg = unwind_find_register(question->frame, RETURN_ADDRESS);

	return reg == REG_NONE && slot ? slot->value : frame_register(question->frame, reg);
}

static bool has_signing(const struct cfi_row *row, struct frame_value return_address)
{
	static const uint8_t signings[] = {
		[CFI_RA_UNSIGNED] = FRAME_UNSIGNED,
		[CFI_RA_SIGNED] = FRAME_SIGNED,
		[CFI_RA_SIGNED_WITH_PC] = FRAME_SIGNED_WITH_PC,
	};

	return row->ra_state == CFI_RA_COMPUTED || return_address.signing == signings[row->ra_state];
}

static void judge_ra_state(const struct question *question, unsigned return_column, struct verdict *verdict)
{
	struct frame_value value = find_return_address(question, return_column);

	if (value.base == FRAME_RETURN_ADDRESS && !has_signing(question->row, value)) {
		verdict->faults |= 1 << FAULT_RA_STATE;
		verdict->signing = value.signing;
		verdict->paths_disagree |= value.signing == FRAME_MAYBE_SIGNED;
	}
}

static bool is_from_argument(const struct question *question)
{
	const struct cfi_rule *rule = &question->row->cfa;

	return rule->kind == CFI_RULE_REGISTER && regset_has(question->machine->arguments, rule->reg);
}

/* An expression is how GCC describes the sp that its probe loop for an SVE frame leaves. */
static bool can_judge_cfa(const struct cfi_rule *rule, struct frame_value cfa)
{
	return rule->kind == CFI_RULE_VAL_EXPRESSION ? cfa.base == FRAME_CFA : cfa.base != FRAME_UNKNOWN;
}

static bool keeps_cfa_in_slot(const struct frame *frame)
{
	for (uint32_t i = 0; i < frame->slot_count; i++)
		if (frame->slots[i].value.base == FRAME_CFA)
			return true;
	return false;
}

/* Few rows need it, so it is kept out of the loop over them. */
__attribute__((noinline)) static struct verdict judge_closely(const struct unwind_subject *subject,
							      const struct cfi_rows *rows,
							      const struct frame *frame, uint64_t pc,
							      regset suspects)
{
	const struct machine *machine = subject->machine;
	struct evaluation evaluation = {machine, subject->target, frame, .pc = pc};
	const struct question question = {machine, &evaluation, &rows->row, frame, suspects};
	unsigned return_column = rows->cie->return_address_register;
	struct frame_value cfa = claimed_cfa(&question);
	bool knows_sp = frame_value_is_stack(frame->registers[machine->stack_pointer]);
	struct verdict verdict = {
		.cfa_varies = frame_value_is_stack(cfa) && cfa.base != FRAME_CFA,
		.paths_disagree = cfa.base == FRAME_MIXED,
		.reads_pc = evaluation.reads_pc,
	};

	if (!unwind_has_caller(rows)) {
		verdict.doubt =
			subject->may_lack_caller ? NULL : "the unwind table claims that there is no caller";
		return verdict;
	}
	if (rows->row.cfa.kind == CFI_RULE_REGISTER && rows->row.cfa.offset > INT32_MAX &&
	    frame_register(frame, rows->row.cfa.reg).base != FRAME_CFA) {
		verdict.is_too_large = true;
		return verdict;
	}
	/* A context switch describes a frame that is not this function's. */
	if (!frame_value_is_stack(cfa) && (!knows_sp || is_from_argument(&question))) {
		verdict.doubt = "code runs on another stack";
		return verdict;
	}
	/* Saves count from the CFA, so a wrong one says all there is to say about them. */
	if (frame_value_equal(cfa, CFA)) {
		judge_registers(&question, return_column, &verdict);
	} else if (can_judge_cfa(&rows->row.cfa, cfa) ||
		   (evaluation.reads_empty_slot && keeps_cfa_in_slot(frame))) {
		verdict.faults = 1 << FAULT_CFA;
	} else {
		verdict.cfa_is_unknown = true;
		verdict.doubt = "unwind rule that cannot be followed";
	}
	if (machine->link_register != REG_NONE)
		judge_ra_state(&question, return_column, &verdict);
	return verdict;
}

/* Nearly all rows are right, and in a way that is quick to see. */

static bool has_plain_cfa(const struct cfi_row *row, const struct frame *frame)
{
	if (row->cfa.kind != CFI_RULE_REGISTER || row->cfa.reg >= REG_GENERAL_COUNT)
		return false;

	struct frame_value base = frame->registers[row->cfa.reg];

	return base.base == FRAME_CFA && base.scaled == 0 && -(int64_t)base.offset == row->cfa.offset;
}

static bool names_slot(const struct cfi_rule *rule, const struct frame_slot *slot)
{
	return rule->offset == slot->address.offset && rule->kind == CFI_RULE_OFFSET &&
	       slot->address.base == FRAME_CFA && slot->address.scaled == 0;
}

struct plain_saves {
	regset registers;                  /* with no rule and unchanged, or saved where the rule says */
	struct frame_value return_address; /* what its rule leads to; FRAME_UNKNOWN if that is not plain */
};

static struct plain_saves find_plain_saves(const struct machine *machine, const struct cfi_rows *rows,
					   const struct frame *frame)
{
	const struct cfi_row *row = &rows->row;
	unsigned return_column = rows->cie->return_address_register;
	regset ruled = row->has_rule[0] & REGSET_GENERAL;
	struct plain_saves saves = {.registers = frame->intact & ~ruled &
						 (row->has_rule[1] ? REGSET_GENERAL : ~(regset)0)};

	if (return_column == machine->link_register && !regset_has(ruled, return_column))
		saves.return_address = frame_register(frame, return_column);
	for (uint32_t i = 0; ruled && i < frame->slot_count; i++) {
		const struct frame_slot *slot = &frame->slots[i];
		bool is_return_address = slot->value.base == FRAME_RETURN_ADDRESS;
		unsigned column =
			is_return_address ? return_column : (unsigned)slot->value.base - FRAME_ENTRY_VALUE;

		if (!regset_has(ruled, column) || !names_slot(&row->rules[column], slot))
			continue;
		if (is_return_address)
			saves.return_address = slot->value;
		else
			saves.registers |= (regset)1 << column;
	}
	return saves;
}

static bool is_plain_with(const struct unwind_subject *subject, const struct cfi_rows *rows,
			  const struct frame *frame, struct plain_saves saves)
{
	return !rows->cie->signal_frame && !(subject->preserved & ~saves.registers) &&
	       saves.return_address.base == FRAME_RETURN_ADDRESS &&
	       has_signing(&rows->row, saves.return_address) && has_plain_cfa(&rows->row, frame);
}

bool unwind_is_plain(const struct unwind_subject *subject, const struct cfi_rows *rows,
		     const struct frame *frame)
{
	return subject->takes_shortcuts &&
	       is_plain_with(subject, rows, frame, find_plain_saves(subject->machine, rows, frame));
}

struct verdict unwind_judge(const struct unwind_subject *subject, const struct cfi_rows *rows,
			    const struct frame *frame, uint64_t pc)
{
	if (!subject->takes_shortcuts)
		return judge_closely(subject, rows, frame, pc, subject->preserved);

	struct plain_saves saves = find_plain_saves(subject->machine, rows, frame);

	if (is_plain_with(subject, rows, frame, saves))
		return (struct verdict){.is_plain = true};
	return judge_closely(subject, rows, frame, pc, subject->preserved & ~saves.registers);
}

/* In a function's body, frames mostly differ in registers that are already saved. */
bool unwind_stays_plain(const struct cfi_rows *rows, const struct frame *judged, const struct frame *frame)
{
	regset ruled = rows->row.has_rule[0] & REGSET_GENERAL;

	return frame->slots == judged->slots && frame->slot_count == judged->slot_count &&
	       !(judged->intact & ~frame->intact & ~ruled) &&
	       regset_has(ruled, rows->cie->return_address_register) && has_plain_cfa(&rows->row, frame);
}

/*
 * An outlined routine is a straight piece of its caller, and may set any register for it. Its table
 * cannot say so, and need not: the caller's row knows where that register's old value is.
 */
bool unwind_may_be_outlined(const struct machine *machine, const struct graph *graph)
{
	return machine->has_outlined_frames && graph->block_count == 1 && !graph->blocks[0].has_call;
}

bool unwind_block_ends_thread(const struct machine *machine, const struct graph *graph,
			      const struct block *block)
{
	const struct insn *last = block_last(graph, block);

	if (!(block->ops & OP_BIT(OP_SYSTEM_CALL)))
		return false;
	return block->exit == BLOCK_DIES ||
	       (last->op == OP_SYSTEM_CALL && system_call_is_final(machine, block_first(graph, block), last));
}

static bool ends_thread(const struct machine *machine, const struct graph *graph)
{
	for (uint32_t i = 0; (graph->ops & OP_BIT(OP_SYSTEM_CALL)) && i < graph->block_count; i++)
		if (unwind_block_ends_thread(machine, graph, &graph->blocks[i]))
			return true;
	return false;
}

static bool is_private_and_straight(const struct frame_analysis *frames)
{
	const struct function *function = frames->function;

	if (function_has_evidence(function, EVIDENCE_EXPORTED))
		return false;
	if (frames->graph->block_count == 1)
		return !frames->graph->blocks[0].has_call;
	return callee_may_share_frame(function->program->object, function->address);
}

struct unwind_subject unwind_subject_of(const struct frame_analysis *frames)
{
	const struct program *program = frames->function->program;
	const struct machine *machine = program->machine;
	const struct graph *graph = frames->graph;
	regset preserved = machine->callee_saved & ~regset_of(machine->stack_pointer);
	const struct insn *unsaving_exit = NULL;
	bool may_lack_caller =
		frames->function->address == program->object->entry_point || ends_thread(machine, graph);

	for (uint32_t i = 0; i < graph->leaving_count; i++) {
		const struct block *block = graph_leaving_block(graph, i);
		const struct frame *frame = frame_before(frames, block_last(graph, block));
		regset changed = preserved & ~frame->intact;

		/* A register that is handed back changed, and is never saved, is a global variable or a
		 * result. */
		if (changed && is_private_and_straight(frames)) {
			preserved &= ~changed;
		} else if (frames->is_fixed && (changed & ~frames->kept)) {
			preserved &= ~changed | frames->kept;
			unsaving_exit = block_last(graph, block);
		}
	}
	return (struct unwind_subject){machine,
				       &program->object->unwind.target,
				       program->takes_shortcuts,
				       may_lack_caller,
				       unsaving_exit,
				       preserved};
}
