/* Changes frames by copying them on the first write. */
#include "analysis/frame/tracker.h"

enum {
	SPARE_SLOTS = 12,
	FRAMES_PER_BATCH = 16,
};

static struct frame *copy_frame(struct tracker *tracker)
{
	if (!tracker->spare_frame_count) {
		tracker->spare_frames =
			arena_allocate(tracker->arena, FRAMES_PER_BATCH, sizeof(struct frame));
		tracker->spare_frame_count = FRAMES_PER_BATCH;
	}
	tracker->spare_frame_count--;
	/* In two parts, each small enough for the compiler to copy it without a call. */
	memcpy(tracker->spare_frames, tracker->frame, offsetof(struct frame, registers));
	memcpy(tracker->spare_frames->registers, tracker->frame->registers, sizeof tracker->frame->registers);
	return tracker->spare_frames++;
}

/* Past the budget, frames are changed in place: the result is thrown away, and only has to come. */
static struct frame *draft(struct tracker *tracker)
{
	if (tracker->draft)
		return tracker->draft;
	tracker->bytes_left -= (int64_t)sizeof(struct frame);
	if (tracker->bytes_left < 0)
		tracker->draft = (struct frame *)tracker->frame;
	else
		tracker->draft = copy_frame(tracker);
	tracker->frame = tracker->draft;
	return tracker->draft;
}

static void note_stack_pointer(struct frame_analysis *analysis, struct frame_value value)
{
	analysis->sp_bits |= (uint32_t)value.offset;
	if (value.base == FRAME_CFA && value.scaled == 0)
		analysis->lowest_offset = MIN(analysis->lowest_offset, value.offset);
	else
		analysis->is_fixed = false;
}

void tracker_set_register(struct tracker *tracker, unsigned reg, struct frame_value value)
{
	if (reg >= REG_COUNT)
		return;
	if (reg >= REG_GENERAL_COUNT && !frame_value_equal(value, frame_entry_value(reg)))
		value = (struct frame_value){0};
	if (frame_value_equal(frame_register(tracker->frame, reg), value))
		return;

	struct frame *frame = draft(tracker);

	frame->known &= ~regset_of(reg);
	frame->intact &= ~regset_of(reg);
	if (value.base != FRAME_UNKNOWN)
		frame->known |= regset_of(reg);
	if (value.base == FRAME_ENTRY_VALUE + reg)
		frame->intact |= regset_of(reg);
	if (reg < REG_GENERAL_COUNT)
		frame->registers[reg] = value;
	if (reg == tracker->machine->stack_pointer)
		note_stack_pointer(tracker->analysis, value);
}

void tracker_forget_registers(struct tracker *tracker, regset registers)
{
	registers &= tracker->frame->known;
	if (!registers)
		return;

	struct frame *frame = draft(tracker);

	frame->known &= ~registers;
	frame->intact &= ~registers;
	regset_for_each (reg, registers & REGSET_GENERAL)
		frame->registers[reg] = (struct frame_value){0};
	if (regset_has(registers, tracker->machine->stack_pointer))
		tracker->analysis->is_fixed = false;
}

static void cover_slot(struct frame *frame, struct frame_slot slot)
{
	frame->lowest_slot = MIN(frame->lowest_slot, slot.address.offset);
	frame->highest_slot = MAX(frame->highest_slot, slot.address.offset);
}

void tracker_set_slots(struct tracker *tracker, const struct frame_slot *slots, uint32_t count)
{
	struct frame *frame = draft(tracker);

	tracker->bytes_left -= (int64_t)(count * sizeof(*slots));
	frame->slot_count = tracker->bytes_left < 0 ? 0 : count;
	frame->slots = arena_copy(tracker->arena, slots, frame->slot_count, sizeof(*slots));

	frame->lowest_slot = INT32_MAX;
	frame->highest_slot = INT32_MIN;
	for (uint32_t i = 0; i < frame->slot_count; i++)
		cover_slot(frame, slots[i]);
}

/* A prologue adds one slot after another, so its frames share one array, each a longer part of it. */
void tracker_add_slot(struct tracker *tracker, struct frame_slot slot)
{
	struct frame *frame = draft(tracker);

	if (frame->slots != tracker->newest_slots || frame->slot_count != tracker->newest_count ||
	    frame->slot_count == tracker->newest_capacity) {
		tracker->newest_capacity = frame->slot_count + SPARE_SLOTS;
		tracker->bytes_left -= (int64_t)(tracker->newest_capacity * sizeof(slot));
		if (tracker->bytes_left < 0)
			return;
		tracker->newest_slots =
			arena_allocate(tracker->arena, tracker->newest_capacity, sizeof(slot));
		frame->slots = memcpy(tracker->newest_slots, frame->slots, frame->slot_count * sizeof(slot));
	}
	tracker->newest_slots[frame->slot_count++] = slot;
	tracker->newest_count = frame->slot_count;
	cover_slot(frame, slot);
}

void tracker_add_untraced(struct tracker *tracker, regset registers)
{
	if (registers & ~tracker->frame->untraced)
		draft(tracker)->untraced |= registers;
}
