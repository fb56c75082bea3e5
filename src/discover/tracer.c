#include "discover/tracer.h"

#include "discover/diversion.h"

bool tracer_may_own(const struct tracer *tracer, uint64_t address)
{
	if (tracer_is_in_main_part(tracer, address))
		return true;

	struct extent extent = object_extent(tracer->object, address);
	const struct start *covering = extent.covering;

	if (map_find(&tracer->entered, extent.limit))
		return true;
	return covering &&
	       (covering == tracer->extent.covering || covering->claims_part ||
		(tracer->extent.covering && covering->address == tracer->extent.covering->copy_of));
}

uint64_t tracer_leftover_after(const struct tracer *tracer, uint64_t end)
{
	if (tracer_has(tracer, end) || !tracer_may_own(tracer, end - 1))
		return 0;

	uint64_t limit = tracer_is_in_main_part(tracer, end - 1)
				 ? tracer->extent.limit
				 : object_extent(tracer->object, end - 1).limit;

	/* Padding that runs into known code is just that. */
	for (uint64_t start = end; start < limit && !tracer_has(tracer, start);) {
		struct span bytes = code_at(tracer->program->code, start);

		if (bytes.size == 0)
			return 0;

		size_t padding = tracer->machine->padding_length(bytes.data, MIN(bytes.size, limit - start));

		if (padding == 0 && diversion_repeats_exit(tracer->object, start))
			padding = tracer->machine->fixed_length;
		if (padding == 0) {
			bool is_foreign = address_set_has(&tracer->program->entries, start) ||
					  object_is_marked_data(tracer->object, start);

			return is_foreign ? 0 : start;
		}
		start += padding;
	}
	return 0;
}

bool tracer_is_reached_indirectly(const struct tracer *tracer, uint64_t address)
{
	uint32_t insn = store_find(&tracer->store, address);

	return insn != NO_INSN && (tracer->store.reached_by.items[insn] & REACHED_INDIRECTLY);
}

/* The code's own arithmetic comes first, since a synchronous table describes no epilogue. */
bool tracer_is_in_frame(struct tracer *tracer, struct position position, uint64_t address)
{
	if (position.stack.sp != STACK_UNKNOWN)
		return position.stack.sp < 0;
	return position.stack.fp != STACK_UNKNOWN ||
	       claimed_frame(&tracer->claims, address).state == CLAIMS_FRAME;
}

bool tracer_claim_misfits(struct tracer *tracer, const struct pending_edge *edge)
{
	const struct machine *machine = tracer->machine;
	struct frame_claim claim = claimed_frame(&tracer->claims, edge->to);
	int32_t cfa = stack_position_of(machine, edge->position.stack, claim.cfa_register, claim.cfa_offset);

	if (cfa == machine->call_push_size && claim.is_signed == edge->position.is_signed)
		return false;
	return !claims_allow_jump(&tracer->claims, tracer_insn(tracer, edge->from)->address, edge->to);
}

void tracer_doubt(struct tracer *tracer, uint32_t index, const char *reason)
{
	const struct insn *insn = tracer_insn(tracer, index);

	tracer_push(tracer, &tracer->function.holes, (struct hole){insn->address, insn_end(insn), reason});
}

void tracer_give_up(struct tracer *tracer, const char *reason)
{
	if (!tracer->function.incomplete)
		tracer->function.incomplete = reason;
}

void tracer_lose_track(struct tracer *tracer, uint32_t index, const char *reason)
{
	tracer->store.exits.items[index] = BLOCK_IS_LOST;
	tracer->function.implausible = true;
	tracer_give_up(tracer, reason);
}
