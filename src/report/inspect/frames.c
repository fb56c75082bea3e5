/* Spells out frames as the analysis knows them, from the code alone. */
#include "report/inspect/inspect.h"

static json_t *describe_cfa(const struct machine *machine, const struct frame *frame)
{
	const unsigned bases[] = {machine->stack_pointer, machine->frame_pointer};

	for (size_t i = 0; i < ARRAY_LENGTH(bases); i++) {
		struct frame_value value = frame->registers[bases[i]];

		if (value.base == FRAME_CFA && value.scaled == 0)
			return json_sprintf("%s%+lld", machine->register_name(bases[i]),
					    -(long long)value.offset);
	}
	return json_null();
}

static void add_place(json_t *places, const struct machine *machine, struct frame_value value, json_t *place)
{
	const char *name = value.base == FRAME_RETURN_ADDRESS
				   ? "return"
				   : machine->register_name(value.base - FRAME_ENTRY_VALUE);

	json_object_set_new(places, name, place);
}

static json_t *describe_frame(const struct machine *machine, const struct frame *frame)
{
	json_t *places = json_object();
	bool is_signed = false;

	regset_for_each (reg, frame->known & ~frame->intact & REGSET_GENERAL) {
		if (frame->registers[reg].base >= FRAME_RETURN_ADDRESS)
			add_place(places, machine, frame->registers[reg],
				  json_string(machine->register_name(reg)));
		is_signed |= frame->registers[reg].signing;
	}
	for (const struct frame_slot *slot = frame->slots; slot < frame->slots + frame->slot_count; slot++) {
		if (slot->value.base < FRAME_RETURN_ADDRESS)
			continue;
		add_place(places, machine, slot->value,
			  slot->address.base == FRAME_CFA && !slot->address.scaled
				  ? json_sprintf("[cfa%+d]", slot->address.offset)
				  : json_string("stack"));
		if (slot->value.base == FRAME_RETURN_ADDRESS &&
		    !regset_has(frame->known, machine->link_register))
			is_signed |= slot->value.signing;
	}
	return json_pack("{so so sb}", "cfa", describe_cfa(machine, frame), "saved", places, "signed",
			 is_signed);
}

json_t *inspect_frames(const struct image *image, const struct frame_analysis *frames,
		       const struct block *block)
{
	const struct graph *graph = frames->graph;
	json_t *list = json_array();
	json_t *last = NULL;

	for (const struct insn *insn = block_first(graph, block); insn <= block_last(graph, block); insn++) {
		if (last && frame_before(frames, insn) == frame_before(frames, insn - 1))
			continue;

		json_t *frame =
			describe_frame(frames->function->program->machine, frame_before(frames, insn));

		if (!json_equal(frame, last)) {
			json_t *entry = json_object();

			json_set_location(entry, "address", image_locate(image, insn->address));
			json_object_update(entry, frame);
			json_array_append_new(list, entry);
		}
		json_decref(last);
		last = frame;
	}
	json_decref(last);
	return list;
}
