/* Callee-saved registers come back as they were. */
#include "checks/abi/abi.h"

enum {
	FEWEST_FOR_CONVENTION = 32, /* functions that change one register */
	FEWEST_FOR_LANGUAGE = 16,   /* exits that change any */
};

/* How a function uses the callee-saved registers while they hold its caller's values. */
struct entry_uses {
	regset copied;   /* it may have kept the value somewhere */
	regset as_input; /* it computes with the value, so the register carries something between functions */
};

static struct entry_uses find_entry_uses(const struct function_audit *audit,
					 const struct frame_analysis *frames)
{
	const struct graph *graph = audit->graph;
	struct entry_uses uses = {0};
	regset from_general = 0; /* vectors that are filled from a general register */
	bool to_general = false;

	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++) {
		regset read = insn->reads & frame_before(frames, insn)->intact;
		regset addressing =
			insn->memory.kind ? regset_of(insn->memory.base) | regset_of(insn->memory.index) : 0;
		bool computes = insn->op == OP_ADD || insn->op == OP_SUB;

		uses.as_input |= read & (computes ? ~(regset)0 : addressing);
		/* An instruction that merges into a register reads it too, and keeps nothing. */
		uses.copied |= computes ? 0 : read & ~addressing & ~(insn->writes == read ? read : 0);
		uses.copied |= insn->op == OP_STORE ? insn->reads & ~addressing : 0;
		/* An instruction does not say which vector it reads, as in `fmov x3, d8`. */
		if (insn->op == OP_OTHER && !insn->memory.kind && insn->flow == FLOW_NEXT) {
			to_general |= !insn->reads && (insn->writes & REGSET_GENERAL);
			from_general |= insn->reads ? insn->writes & ~REGSET_GENERAL : 0;
		}
	}
	uses.copied |= to_general ? from_general : 0;
	return uses;
}

/* The registers whose entry values still lie in the frame, so that nothing has overwritten or lost them. */
static regset still_saved(const struct frame *frame)
{
	regset saved = 0;

	for (uint32_t i = 0; i < frame->slot_count; i++)
		if (frame->slots[i].value.base >= FRAME_ENTRY_VALUE)
			saved |= regset_of(frame->slots[i].value.base - FRAME_ENTRY_VALUE);
	return saved;
}

void abi_check_registers(struct function_audit *audit, const struct frame_analysis *frames)
{
	const struct graph *graph = audit->graph;
	const struct machine *machine = audit->machine;
	regset preserved = machine->callee_saved & ~regset_of(machine->stack_pointer);
	struct entry_uses uses = {0};
	bool knows_uses = false;

	for (uint32_t i = 0; i < graph->leaving_count; i++) {
		const struct insn *exit = block_last(graph, graph_leaving_block(graph, i));
		const struct frame *frame = frame_before(frames, exit);
		regset changed = preserved & ~frame->intact;

		if (!changed)
			continue;
		uses = knows_uses ? uses : find_entry_uses(audit, frames);
		knows_uses = true;
		audit_observe(audit, (uint32_t)(changed & uses.as_input));

		struct frame_value sp = frame->registers[machine->stack_pointer];
		bool is_balanced = sp.base == FRAME_CFA && sp.offset == -machine->call_push_size;
		/* An indirect jump may go on in other code of the same routine. */
		bool is_final =
			is_balanced && (exit->flow == FLOW_RETURN ||
					(exit->flow != FLOW_INDIRECT_JUMP && !audit->function->is_guessed));
		regset forgotten = frames->is_fixed ? still_saved(frame) & ~frame->untraced : 0;
		regset sure = is_final ? changed & (~uses.copied | forgotten) : 0;

		audit_remember(audit, sure ? MEMO_CHANGED : MEMO_MAYBE_CHANGED, sure ? sure : changed,
			       exit->address);
	}
}

/* Global register variables, and the registers of a language that has a convention of its own. */
static regset find_conventions(const struct audit *audit)
{
	uint64_t last_function[REG_COUNT] = {0};
	uint32_t counts[REG_COUNT] = {0};
	regset conventions = audit_observed(audit);
	size_t exits = 0;

	vector_for_each (memo, &audit->log.memos) {
		exits += memo->check == audit->check && memo->kind == MEMO_CHANGED;
		regset_for_each (reg,
				 memo->check == audit->check && memo->kind == MEMO_CHANGED ? memo->key : 0) {
			counts[reg] += memo->function != last_function[reg];
			last_function[reg] = memo->function;
			conventions |= counts[reg] >= FEWEST_FOR_CONVENTION ? regset_of(reg) : 0;
		}
	}
	/* Many such exits beside a register variable show a compiler, and no slip of the hand. */
	return conventions && exits >= FEWEST_FOR_LANGUAGE ? ~(regset)0 : conventions;
}

static void report(struct audit *audit, const struct memo *memo, regset registers)
{
	const char *names = "";

	regset_for_each (reg, registers)
		names = arena_format(&audit->log.arena, "%s%s%s", names, *names ? ", " : "",
				     audit->machine->register_name(reg));
	audit_report_in_file(audit, &rule_abi_clobbered_register, memo->address, memo->function);
	audit_describe(&audit->log, "function returns with %s changed", names);
}

void abi_settle_registers(struct audit *audit)
{
	regset conventions = find_conventions(audit);

	vector_for_each (memo, &audit->log.memos) {
		if (memo->check != audit->check || memo->kind == MEMO_MISALIGNED)
			continue;

		bool is_public = abi_is_public(audit, memo->function);

		/* The frames of its callers follow what an outlined routine does. */
		if (!is_public && callee_may_share_frame(&audit->object, memo->function))
			continue;
		if (!is_public)
			audit_skip_in_file(audit, memo->address,
					   "private routine changes registers that its callers may not save");
		else if (memo->kind == MEMO_MAYBE_CHANGED)
			audit_skip_in_file(audit, memo->address, "saved register was lost sight of");
		else if (memo->key & conventions)
			audit_skip_in_file(audit, memo->address, "register seems to be a global variable");
		else
			report(audit, memo, memo->key);
	}
}
