#include "checks/unwind/directive.h"

static bool is_fixed_place(struct frame_value address)
{
	return address.base == FRAME_CFA && address.scaled == 0;
}

/* The row's own register is kept if it can be, since later directives count on it. */
static const char *for_cfa(struct function_audit *audit, const struct cfi_row *row, const struct frame *frame)
{
	const struct machine *machine = audit->machine;
	const unsigned bases[] = {
		row->cfa.kind == CFI_RULE_REGISTER ? machine->register_from_dwarf(row->cfa.reg) : REG_NONE,
		machine->stack_pointer,
		machine->frame_pointer,
	};

	for (size_t i = 0; i < ARRAY_LENGTH(bases); i++) {
		struct frame_value value = frame_register(frame, bases[i]);

		if (is_fixed_place(value))
			return arena_format(&audit->log->arena, ".cfi_def_cfa %u, %ld", bases[i],
					    -(long)value.offset);
	}
	return NULL;
}

static const char *for_register(struct function_audit *audit, const struct verdict *verdict,
				const struct frame *frame)
{
	struct arena *arena = &audit->log->arena;
	const struct frame_slot *slot = unwind_find_slot(frame, verdict->expected);
	unsigned holder = unwind_find_register(frame, verdict->expected);
	struct frame_value sp = frame_register(frame, audit->machine->stack_pointer);
	/* A slot that was popped still holds the value, but only until a signal comes. */
	bool is_popped = slot && sp.base == slot->address.base && slot->address.offset < sp.offset;

	if (slot && is_fixed_place(slot->address) && (!is_popped || holder == REG_NONE))
		return arena_format(arena, ".cfi_offset %u, %ld", verdict->column,
				    (long)slot->address.offset);
	if (holder != REG_NONE && holder == audit->machine->register_from_dwarf(verdict->column))
		return arena_format(arena, ".cfi_same_value %u", verdict->column);
	if (holder < REG_GENERAL_COUNT)
		return arena_format(arena, ".cfi_register %u, %u", verdict->column, holder);
	return NULL;
}

const char *unwind_directive(struct function_audit *audit, enum fault fault, const struct verdict *verdict,
			     const struct cfi_row *row, const struct frame *frame)
{
	if (fault == FAULT_CFA)
		return for_cfa(audit, row, frame);
	if (fault == FAULT_REGISTER)
		return for_register(audit, verdict, frame);
	if ((verdict->signing == FRAME_SIGNED && row->ra_state == CFI_RA_UNSIGNED) ||
	    (verdict->signing == FRAME_UNSIGNED && row->ra_state == CFI_RA_SIGNED))
		return ".cfi_negate_ra_state";
	return NULL;
}
