#include "checks/unwind/describe.h"

#include "cfi/text.h"

#include <inttypes.h>

/* "+32*vl/16", where vl is the SVE vector length in bytes; nothing for 0. */
static void put_scaled(struct cfi_text *text, int scaled)
{
	if (scaled == 0)
		return;
	cfi_text_offset(text, scaled);
	cfi_text_put(text, "*vl/16");
}

/* Spells the CFA from `reg`, if that is a known distance from it. */
static bool put_cfa_from(struct cfi_text *text, const struct frame *frame, unsigned reg)
{
	struct frame_value value = frame_register(frame, reg);

	if (value.base != FRAME_CFA)
		return false;
	cfi_text_put(text, "it is ");
	cfi_text_register(text, reg);
	cfi_text_offset(text, -(int64_t)value.offset);
	put_scaled(text, -value.scaled);
	return true;
}

static void put_cfa_fault(struct cfi_text *text, const struct machine *machine, const struct cfi_row *row,
			  const struct frame *frame)
{
	unsigned base =
		row->cfa.kind == CFI_RULE_REGISTER ? machine->register_from_dwarf(row->cfa.reg) : REG_NONE;
	struct frame_value stack = frame_register(frame, machine->stack_pointer);

	cfi_text_put(text, "the table says the CFA is ");
	cfi_text_cfa(text, &row->cfa);
	cfi_text_put(text, ", but ");
	if (put_cfa_from(text, frame, base) || put_cfa_from(text, frame, machine->stack_pointer))
		return;
	if (put_cfa_from(text, frame, machine->frame_pointer))
		cfi_text_put(text, ": ");
	if (stack.base == FRAME_MIXED)
		cfi_text_put(text, "sp depends on the path taken");
	else if (stack.base == FRAME_ALIGNED)
		cfi_text_put(text, "sp has been realigned");
	else
		cfi_text_put(text, "sp has moved by a run-time amount");
}

static void put_claimed_place(struct cfi_text *text, unsigned column, struct cfi_rule rule,
			      bool is_return_address)
{
	if (rule.kind == CFI_RULE_OFFSET || rule.kind == CFI_RULE_EXPRESSION) {
		cfi_text_put(text, " is saved at ");
		cfi_text_rule(text, &rule);
	} else if (rule.kind == CFI_RULE_REGISTER || is_return_address) {
		cfi_text_put(text, " is in ");
		cfi_text_register(text, rule.kind == CFI_RULE_REGISTER ? rule.reg : column);
	} else {
		cfi_text_put(text, " is unchanged");
	}
}

static void put_true_place(struct cfi_text *text, const struct machine *machine, const struct frame *frame,
			   struct frame_value value)
{
	const struct frame_slot *slot = unwind_find_slot(frame, value);

	if (!slot) {
		unsigned reg = unwind_find_register(frame, value);

		cfi_text_put(text, "in ");
		cfi_text_register(text, reg < REG_VECTOR_0
						? reg
						: reg - REG_VECTOR_0 + machine->first_vector_columns[0]);
	} else if (slot->address.base == FRAME_CFA) {
		cfi_text_put(text, "saved at [cfa");
		cfi_text_offset(text, slot->address.offset);
		put_scaled(text, slot->address.scaled);
		cfi_text_put(text, "]");
	} else {
		cfi_text_put(text, "saved at a varying distance from the CFA");
	}
}

static void put_register_fault(struct cfi_text *text, const struct machine *machine,
			       const struct verdict *verdict, const struct cfi_row *row,
			       const struct frame *frame)
{
	bool is_return_address = verdict->expected.base == FRAME_RETURN_ADDRESS;

	cfi_text_put(text, "the table says ");
	if (is_return_address)
		cfi_text_put(text, "the return address");
	else
		cfi_text_register(text, verdict->column);
	put_claimed_place(text, verdict->column, cfi_row_rule(row, verdict->column), is_return_address);
	cfi_text_put(text, is_return_address ? ", but it is " : ", but the caller's value is ");
	put_true_place(text, machine, frame, verdict->expected);
}

static void put_ra_state_fault(struct cfi_text *text, const struct verdict *verdict,
			       const struct cfi_row *row)
{
	static const char *const signings[] = {
		[FRAME_UNSIGNED] = "unsigned",
		[FRAME_SIGNED] = "signed",
		[FRAME_SIGNED_WITH_PC] = "signed-with-pc",
		[FRAME_MAYBE_SIGNED] = "signed on some paths only",
	};

	cfi_text_put(text, "the table says the return address is ");
	cfi_text_put(text, cfi_ra_state_name(row->ra_state));
	cfi_text_put(text, ", but it is ");
	cfi_text_put(text, signings[verdict->signing]);
}

void unwind_describe(struct function_audit *audit, enum fault fault, const struct verdict *verdict,
		     const struct cfi_row *row, const struct frame *frame)
{
	CLEANUP(cfi_text_deinit) struct cfi_text text = {.target = &audit->object->unwind.target};

	if (fault == FAULT_CFA)
		put_cfa_fault(&text, audit->machine, row, frame);
	else if (fault == FAULT_REGISTER)
		put_register_fault(&text, audit->machine, verdict, row, frame);
	else
		put_ra_state_fault(&text, verdict, row);
	audit_describe(audit->log, "%s", cfi_text_take(&text));
}

void unwind_describe_damage(struct audit_log *log, const struct cfi_damage *damage)
{
	audit_describe(log, "damaged record at %s+0x%" PRIx64 ": %s", damage->section, damage->offset,
		       damage->cause);
}
