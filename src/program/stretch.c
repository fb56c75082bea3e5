#include "program/stretch.h"

#include "program/references.h"

enum {
	MARK_EVENT = 1 << 0,
	MARK_CALL = 1 << 1,
	MARK_STOP = 1 << 2, /* it does not go on to the next instruction */
};

/* What ends a stretch. */
struct bounds {
	size_t size; /* no instruction starts further on than this */
	uint32_t last_marks;
};

uint32_t stretch_mark(const void *paths, const struct insn *insn)
{
	static const uint8_t by_flow[] = {
		[FLOW_NEXT] = 0,
		[FLOW_BRANCH] = MARK_EVENT,
		[FLOW_CALL] = MARK_EVENT | MARK_CALL,
		[FLOW_INDIRECT_CALL] = MARK_EVENT | MARK_CALL,
		[FLOW_JUMP] = MARK_STOP,
		[FLOW_INDIRECT_JUMP] = MARK_STOP,
		[FLOW_RETURN] = MARK_STOP,
		[FLOW_TRAP] = MARK_STOP,
		[FLOW_UNKNOWN] = MARK_STOP,
	};
	bool matters = paths_watch(paths, insn) | (insn->attributes & INSN_PC_RELATIVE);

	return by_flow[insn->flow] | (matters ? MARK_EVENT : 0);
}

static void make_room(struct function_builder *builder)
{
	size_t old_capacity = builder->insns.capacity;

	if (builder->insns.count + LONGEST_STRETCH <= old_capacity)
		return;
	vector_reserve(&builder->insns, LONGEST_STRETCH);
	vector_reserve(&builder->exits, builder->insns.capacity);
	vector_reserve(&builder->reached_by, builder->insns.capacity);
	memset(builder->exits.items + old_capacity, BLOCK_STAYS, builder->insns.capacity - old_capacity);
	memset(builder->reached_by.items + old_capacity, 0, builder->insns.capacity - old_capacity);
}

static uint32_t *window_at(const struct function_builder *builder, uint64_t address)
{
	return &builder->window[(address - builder->function.address) >>
				builder->program->code.alignment_shift];
}

static void decode_words(struct function_builder *builder, struct stretch *stretch, const uint8_t *bytes,
			 uint64_t address, struct bounds bounds)
{
	const uint8_t *end = bytes + bounds.size;
	uint32_t index = (uint32_t)builder->insns.count;
	struct insn *insn = &builder->insns.items[index];
	uint32_t *known = window_at(builder, address);
	uint32_t *event = stretch->events;

	for (;; insn++, address += CACHED_WORD_SIZE) {
		uint32_t marks = decode_cached(&builder->decoder, bytes, address, insn);

		*event = index;
		*known++ = ++index;
		bytes += CACHED_WORD_SIZE;
		if (bytes >= end || *known || marks & bounds.last_marks)
			break;
		event += marks & MARK_EVENT;
	}
	stretch->last = index - 1;
	stretch->event_count = (unsigned)(event - stretch->events);
}

static void decode_bytes(struct function_builder *builder, struct stretch *stretch, struct span bytes,
			 uint64_t address, struct bounds bounds)
{
	uint32_t index = (uint32_t)builder->insns.count;

	stretch->event_count = 0;
	for (size_t offset = 0;; index++) {
		struct insn *insn = &builder->insns.items[index];

		builder->machine->decode(bytes.data + offset, bytes.size - offset, address + offset, insn);
		*window_at(builder, address + offset) = index + 1;
		offset += insn->length;

		uint32_t marks = stretch_mark(&builder->paths, insn);

		if (offset >= bounds.size || *window_at(builder, address + offset) ||
		    marks & bounds.last_marks)
			break;
		if (marks & MARK_EVENT || references_may_start_at(builder->program, insn))
			stretch->events[stretch->event_count++] = index;
	}
	stretch->last = index;
}

/* Away from the window, instructions are taken one at a time. */
static void decode_far_insn(struct function_builder *builder, struct stretch *stretch, struct span bytes,
			    uint64_t address)
{
	stretch->last = (uint32_t)builder->insns.count;
	stretch->event_count = 0;
	builder->machine->decode(bytes.data, bytes.size, address, &builder->insns.items[stretch->last]);
	*map_insert(&builder->far_insns, address) = stretch->last + 1;
}

void stretch_decode(struct function_builder *builder, struct stretch *stretch, struct span bytes,
		    uint64_t address, uint64_t limit, bool stops_at_calls)
{
	const struct machine *machine = builder->machine;
	uint64_t window_offset = address - builder->function.address;
	struct bounds bounds = {
		.size = MIN(MIN(limit - address, builder->window_bytes - window_offset),
			    LONGEST_STRETCH * machine->insn_alignment),
		.last_marks = stops_at_calls ? MARK_STOP | MARK_CALL : MARK_STOP,
	};

	make_room(builder);
	if (window_offset >= builder->window_bytes)
		decode_far_insn(builder, stretch, bytes, address);
	else if (builder->decoder.records && bytes.size >= align_up(bounds.size, CACHED_WORD_SIZE))
		decode_words(builder, stretch, bytes.data, address, bounds);
	else
		decode_bytes(builder, stretch, bytes, address, bounds);
	builder->insns.count = stretch->last + 1;
}

void stretch_cut_after(struct function_builder *builder, uint32_t index)
{
	while (builder->insns.count > index + 1)
		*window_at(builder, vector_pop(&builder->insns).address) = 0;
}
