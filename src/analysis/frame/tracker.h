/* What the files of the frame analysis share. */
#pragma once

#include "analysis/frame/frame.h"

enum {
	SLOT_SIZE = 8,
	MOST_FRAME_SLOTS = 64,
};

struct tracker {
	const struct object *object;
	const struct function *function;
	const struct machine *machine;
	struct frame_analysis *analysis;
	struct arena *arena;
	const struct frame *entry;
	const int32_t *pushed_arguments; /* by block, for its last instruction; NULL if all are 0 */
	int64_t bytes_left;

	/*
	 * Constants, and stack addresses in slots, matter only where they flow into sp. They are left
	 * out until a first attempt finds that sp does not stay fixed.
	 */
	bool thorough;
	bool skips_steps; /* a shortcut: it passes over what plainly leaves the frame alone */
	bool forgets_popped;

	struct frame_value shadowed; /* what the function puts on the shadow call stack */

	struct frame *spare_frames;
	uint32_t spare_frame_count;

	/* The array that slots were last added to. */
	struct frame_slot *newest_slots;
	uint32_t newest_count;
	uint32_t newest_capacity;

	const struct frame *frame; /* the one being worked on */
	struct frame *draft;       /* the same, once it is a private copy; else NULL */
};

/* Starts a round of changes, after which `tracker->frame` is the result. */
static inline void tracker_begin(struct tracker *tracker, const struct frame *frame)
{
	tracker->frame = frame;
	tracker->draft = NULL;
}

/* Whether a slot may overlap the bytes at these offsets from any base. */
static inline bool frame_has_slots_near(const struct frame *frame, int64_t start, int64_t end)
{
	return frame->lowest_slot < end && start < (int64_t)frame->highest_slot + SLOT_SIZE;
}

/* These copy the frame if, and only if, it changes. */
void tracker_set_register(struct tracker *tracker, unsigned reg, struct frame_value value);
void tracker_forget_registers(struct tracker *tracker, regset registers);
void tracker_set_slots(struct tracker *tracker, const struct frame_slot *slots, uint32_t count);
void tracker_add_slot(struct tracker *tracker, struct frame_slot slot);
void tracker_add_untraced(struct tracker *tracker, regset registers);

/* Applies one instruction. */
void tracker_step(struct tracker *tracker, const struct insn *insn);

/*
 * For each block that can throw, the bytes of pushed arguments that the unwinder takes off the
 * stack before it enters the landing pad. NULL if there are none.
 */
const int32_t *find_pushed_arguments(const struct object *object, const struct graph *graph,
				     struct arena *arena);
