#include "discover/insn_store.h"

#include "isa/decode_cache.h"

/* What ends a batch. */
struct bounds {
	size_t size; /* no instruction starts further on than this */
	uint32_t last_marks;
};

enum {
	HIGHEST_PIECE = 48 /* the shift of the last instruction that puts an address together */
};

static uint32_t mark_insn(const void *opaque_store, const struct insn *insn)
{
	static const uint8_t by_flow[] = {
		[FLOW_NEXT] = 0,
		[FLOW_BRANCH] = MARK_BRANCH,
		[FLOW_CALL] = MARK_CALL,
		[FLOW_INDIRECT_CALL] = MARK_CALL,
		[FLOW_JUMP] = MARK_STOP,
		[FLOW_INDIRECT_JUMP] = MARK_STOP,
		[FLOW_RETURN] = MARK_STOP,
		[FLOW_TRAP] = MARK_STOP,
		[FLOW_UNKNOWN] = MARK_STOP,
	};
	const struct insn_store *store = opaque_store;
	bool makes_address = insn->op == OP_INSERT ? store->builds_addresses && insn->shift == HIGHEST_PIECE
						   : OP_BIT(insn->op) & store->address_ops;
	uint32_t marks =
		by_flow[insn->flow] | MARK_STOP * (insn->op == OP_SYSTEM_CALL) |
		MARK_POSITION * (((insn->writes & store->position) != 0) & (insn->flow == FLOW_NEXT)) |
		MARK_ADDRESS * (insn_reads_fixed_address(insn) | makes_address);

	return marks | (marks ? MARK_EVENT : 0);
}

void store_init(struct insn_store *store, const struct program *program)
{
	const struct machine *machine = program->machine;

	*store = (struct insn_store){
		.program = program,
		.position = regset_of(machine->stack_pointer) | regset_of(machine->frame_pointer) |
			    regset_of(machine->link_register),
		.address_ops = OP_BIT(OP_ADDRESS),
		.builds_addresses = !program->object->is_relocated,
	};
	if (machine->has_address_constants && store->builds_addresses)
		store->address_ops |= OP_BIT(OP_CONSTANT) | OP_BIT(OP_STORE);
	if (program->takes_shortcuts)
		store->decoder = decode_cache_create(machine, mark_insn, store);
}

void store_deinit(struct insn_store *store)
{
	memory_free(store->decoder);
	vector_deinit(&store->insns);
	vector_deinit(&store->exits);
	vector_deinit(&store->reached_by);
	vector_deinit(&store->links);
	vector_deinit(&store->window);
	map_deinit(&store->far_insns);
	arena_deinit(&store->graph_arena);
}

void store_reset(struct insn_store *store, struct address_range window)
{
	size_t needed = ((window.end - window.start) >> store->program->code->alignment_shift) + 1;

	if (store->insns.count) {
		memset(store->exits.items, BLOCK_STAYS, store->insns.count);
		memset(store->reached_by.items, 0, store->insns.count);
		memset(store->window.items, 0, store->window.count * sizeof(uint32_t));
	}
	if (needed > store->window.capacity) {
		vector_deinit(&store->window);
		store->window.items = memory_zeroed(2 * needed, sizeof(uint32_t));
		store->window.capacity = 2 * needed;
	}
	store->window_start = window.start;
	store->window_bytes = window.end - window.start;
	store->window.count = store->insns.count = store->links.count = 0;
	store->graph_link_count = SIZE_MAX;
	map_clear(&store->far_insns);
}

static void make_room(struct insn_store *store)
{
	size_t old_capacity = store->insns.capacity;

	if (store->insns.count + LONGEST_BATCH <= old_capacity)
		return;
	vector_reserve(&store->insns, LONGEST_BATCH);
	vector_reserve(&store->exits, store->insns.capacity);
	vector_reserve(&store->reached_by, store->insns.capacity);
	memset(store->exits.items + old_capacity, BLOCK_STAYS, store->insns.capacity - old_capacity);
	memset(store->reached_by.items + old_capacity, 0, store->insns.capacity - old_capacity);
}

static uint32_t *window_at(const struct insn_store *store, uint64_t address)
{
	return &store->window.items[(address - store->window_start) >> store->program->code->alignment_shift];
}

/* Out of line, so that the loop has the registers to itself. */
__attribute__((noinline)) static void decode_words(struct insn_store *store, struct batch *batch,
						   const uint8_t *bytes, uint64_t address,
						   struct bounds bounds)
{
	struct decode_cache *decoder = store->decoder;
	uint32_t index = (uint32_t)store->insns.count;
	struct insn *insn = &store->insns.items[index];
	uint32_t *known = window_at(store, address);
	struct event *event = batch->events;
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
	batch->event_count = (unsigned)(event - batch->events) + 1;
}

/* Without the cache. Gives the length. */
static size_t decode_one(struct insn_store *store, struct event *event, uint32_t index, struct span bytes,
			 uint64_t address)
{
	struct insn *insn = &store->insns.items[index];

	store->program->machine->decode(bytes.data, bytes.size, address, insn);
	*event = (struct event){index, mark_insn(store, insn)};
	return insn->length;
}

static void decode_bytes(struct insn_store *store, struct batch *batch, struct span bytes, uint64_t address,
			 struct bounds bounds)
{
	struct event *event = batch->events;
	uint32_t index = (uint32_t)store->insns.count;

	for (size_t offset = 0;; index++) {
		*window_at(store, address + offset) = index + 1;
		offset += decode_one(store, event, index, span_slice(bytes, offset, bytes.size - offset),
				     address + offset);
		if (offset >= bounds.size || *window_at(store, address + offset) ||
		    event->marks & bounds.last_marks)
			break;
		event += event->marks & MARK_EVENT;
	}
	batch->event_count = (unsigned)(event - batch->events) + 1;
}

/* Away from the window, instructions are taken one at a time. */
static void decode_far_insn(struct insn_store *store, struct batch *batch, struct span bytes,
			    uint64_t address)
{
	uint32_t index = (uint32_t)store->insns.count;

	decode_one(store, batch->events, index, bytes, address);
	batch->event_count = 1;
	*map_insert(&store->far_insns, address) = index + 1;
}

void store_decode(struct insn_store *store, struct batch *batch, struct span bytes,
		  struct address_range range, uint32_t last_marks)
{
	uint64_t window_offset = range.start - store->window_start;
	struct bounds bounds = {
		.size = MIN(MIN(range.end - range.start, store->window_bytes - window_offset),
			    LONGEST_BATCH * store->program->machine->insn_alignment),
		.last_marks = last_marks,
	};

	make_room(store);
	if (window_offset >= store->window_bytes)
		decode_far_insn(store, batch, bytes, range.start);
	else if (store->decoder && bytes.size >= align_up(bounds.size, CACHED_WORD_SIZE))
		decode_words(store, batch, bytes.data, range.start, bounds);
	else
		decode_bytes(store, batch, bytes, range.start, bounds);
	store->insns.count = batch->events[batch->event_count - 1].insn + 1;
	if (window_offset < store->window_bytes) {
		size_t last =
			(size_t)(window_at(store, vector_last(&store->insns)->address) - store->window.items);

		store->window.count = MAX(store->window.count, last + 1);
	}
}

void store_cut_after(struct insn_store *store, uint32_t index)
{
	while (store->insns.count > index + 1)
		*window_at(store, vector_pop(&store->insns).address) = 0;
}

struct graph *store_graph(struct insn_store *store)
{
	if (store->graph_link_count != store->links.count) {
		store->graph_link_count = store->links.count;
		arena_reset(&store->graph_arena);
		graph_build(&store->graph, store->insns.items, store->exits.items,
			    (uint32_t)store->insns.count, store->links.items, (uint32_t)store->links.count,
			    &store->graph_arena);
	}
	return &store->graph;
}
