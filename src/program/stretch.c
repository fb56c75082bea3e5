#include "program/stretch.h"

#include "program/references.h"

/* What ends a stretch. */
struct bounds {
	size_t size; /* no instruction starts further on than this */
	uint32_t last_marks;
};

uint32_t stretch_mark(const void *opaque_builder, const struct insn *insn)
{
	static const uint8_t by_flow[] = {
		[FLOW_NEXT] = 0,
		[FLOW_BRANCH] = MARK_BRANCH,
		[FLOW_CALL] = MARK_CALL,
		[FLOW_INDIRECT_CALL] = MARK_CALL,
		[FLOW_JUMP] = MARK_STOP,
		[FLOW_INDIRECT_JUMP] = MARK_STOP,
		[FLOW_RETURN] = MARK_STOP | MARK_PATHS,
		[FLOW_TRAP] = MARK_STOP,
		[FLOW_UNKNOWN] = MARK_STOP,
	};
	const struct function_builder *builder = opaque_builder;
	uint32_t marks = by_flow[insn->flow] | MARK_STOP * (insn->op == OP_SYSTEM_CALL) |
			 MARK_PATHS * paths_watch(&builder->paths, insn) |
			 MARK_REFERENCE * references_form_is_relevant(builder->program, insn);

	return marks | (marks ? MARK_EVENT : 0);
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

/* Out of line, so that the loop has the registers to itself. */
__attribute__((noinline)) static void decode_words(struct function_builder *builder, struct stretch *stretch,
						   const uint8_t *bytes, uint64_t address,
						   struct bounds bounds)
{
	struct decode_cache *decoder = builder->decoder;
	uint32_t index = (uint32_t)builder->insns.count;
	struct insn *insn = &builder->insns.items[index];
	uint32_t *known = window_at(builder, address);
	struct event *event = stretch->events;
	const uint64_t end = address + bounds.size;

	for (;; insn++, bytes += CACHED_WORD_SIZE) {
		uint32_t marks = decode_cached(decoder, bytes, address, insn);

		event->insn = index;
		*known++ = ++index;
		event->marks = marks;
		address += CACHED_WORD_SIZE;
		if (address >= end || (*known | (marks & bounds.last_marks)))
			break;
		event += marks & MARK_EVENT;
	}
	stretch->event_count = (unsigned)(event - stretch->events) + 1;
}

/* Without the cache. Gives the length. */
static size_t decode_one(struct function_builder *builder, struct event *event, uint32_t index,
			 struct span bytes, uint64_t address)
{
	struct insn *insn = &builder->insns.items[index];

	builder->machine->decode(bytes.data, bytes.size, address, insn);
	*event = (struct event){index, stretch_mark(builder, insn)};
	return insn->length;
}

static void decode_bytes(struct function_builder *builder, struct stretch *stretch, struct span bytes,
			 uint64_t address, struct bounds bounds)
{
	struct event *event = stretch->events;
	uint32_t index = (uint32_t)builder->insns.count;

	for (size_t offset = 0;; index++) {
		*window_at(builder, address + offset) = index + 1;
		offset += decode_one(builder, event, index, span_slice(bytes, offset, bytes.size - offset),
				     address + offset);
		if (offset >= bounds.size || *window_at(builder, address + offset) ||
		    event->marks & bounds.last_marks)
			break;
		event += event->marks & MARK_EVENT;
	}
	stretch->event_count = (unsigned)(event - stretch->events) + 1;
}

/* Away from the window, instructions are taken one at a time. */
static void decode_far_insn(struct function_builder *builder, struct stretch *stretch, struct span bytes,
			    uint64_t address)
{
	uint32_t index = (uint32_t)builder->insns.count;

	decode_one(builder, stretch->events, index, bytes, address);
	stretch->event_count = 1;
	*map_insert(&builder->far_insns, address) = index + 1;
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
	else if (builder->decoder && bytes.size >= align_up(bounds.size, CACHED_WORD_SIZE))
		decode_words(builder, stretch, bytes.data, address, bounds);
	else
		decode_bytes(builder, stretch, bytes, address, bounds);
	builder->insns.count = stretch->events[stretch->event_count - 1].insn + 1;
}

void stretch_cut_after(struct function_builder *builder, uint32_t index)
{
	while (builder->insns.count > index + 1)
		*window_at(builder, vector_pop(&builder->insns).address) = 0;
}
