#include "discover/trace.h"

#include "discover/diversion.h"
#include "discover/transfers.h"

static void link_to_next(struct tracer *tracer, uint32_t index)
{
	vector_push(&tracer->store.links, (struct link){index, index + 1, EDGE_NEXT, EVIDENCE_INSTRUCTION});
}

static void add_waypoint(struct tracer *tracer, uint32_t first_insn, struct position position)
{
	tracer_push(tracer, &tracer->function.waypoints, (struct waypoint){first_insn, position});
}

static void enter_extent(struct tracer *tracer, struct run *run, uint64_t address)
{
	struct extent extent = tracer->extent;

	if (!tracer_is_in_main_part(tracer, address)) {
		extent = object_extent(tracer->object, address);
		map_insert(&tracer->entered, extent.limit);
		if (extent.covering && extent.covering->claims_part)
			tracer_push(tracer, &tracer->function.parts, extent.covering->address);
	}
	run->limit = extent.limit;
	run->covering = extent.covering;
}

static void note_address_maker(struct tracer *tracer, uint32_t index)
{
	const struct insn *insn = tracer_insn(tracer, index);
	struct address_range pages = tracer->program->code->pages;

	/* The large code model starts from its own address to find the GOT, and counts all else from there.
	 */
	tracer->open.counts_from_got |= insn->op == OP_ADDRESS && insn_target(insn) == insn->address &&
					!(insn->attributes & INSN_PAGE);
	if (insn_reads_fixed_address(insn) || insn->op == OP_INSERT ||
	    insn_target(insn) - pages.start < pages.end - pages.start)
		tracer_push(tracer, &tracer->function.address_makers, index);
}

/* Returns whether control goes on to the next instruction. */
static inline bool follow_event(struct tracer *tracer, struct run *run, struct event event)
{
	if (event.marks & MARK_ADDRESS)
		note_address_maker(tracer, event.insn);
	if (event.marks & MARK_POSITION) {
		position_step(tracer->machine, &run->position, tracer_insn(tracer, event.insn));
		add_waypoint(tracer, event.insn + 1, run->position);
	}
	if (event.marks & MARK_CALL)
		return follow_call(tracer, run, event.insn);
	if (event.marks & MARK_BRANCH) {
		follow_jump(tracer, run, event.insn);
		if (tracer->store.exits.items[event.insn] != BLOCK_STAYS)
			add_waypoint(tracer, event.insn + 1, run->position);
	}
	return !(event.marks & MARK_STOP) || follow_stop(tracer, run, event.insn);
}

/* Whether the run goes on from the last instruction of a batch to one that is not decoded yet. */
static bool goes_on_after_batch(struct tracer *tracer, struct run *run, uint32_t index, bool has_more_bytes)
{
	uint64_t next = insn_end(tracer_insn(tracer, index));

	if (next >= run->limit) {
		if (!follow_over_limit(tracer, run, index))
			return false;
		enter_extent(tracer, run, next);
	}
	if (has_more_bytes && index < MOST_INSNS && !tracer_has(tracer, next))
		return true;
	vector_push(&tracer->pending, tracer_edge_on(tracer, index, run->position));
	return false;
}

/* Decodes until the path ends or joins code that is known. */
static void decode_run(struct tracer *tracer, struct run *run, struct span bytes, uint64_t address)
{
	struct batch batch;

	for (;;) {
		/* Without a size, what follows a call is too often another function to be worth reading
		 * ahead. */
		uint32_t last_marks = run->covering ? MARK_STOP : MARK_STOP | MARK_CALL;
		uint64_t limit = tracer->program->takes_shortcuts ? run->limit : address + 1;

		store_decode(&tracer->store, &batch, bytes, (struct address_range){address, limit},
			     last_marks);

		uint64_t length = insn_end(vector_last(&tracer->store.insns)) - address;
		const struct event *last = &batch.events[batch.event_count - 1];

		for (const struct event *event = batch.events; event <= last; event++) {
			size_t handler_count = tracer->open.handlers.count;

			if (!follow_event(tracer, run, *event)) {
				store_cut_after(&tracer->store, event->insn);
				return;
			}
			if (event == last &&
			    !goes_on_after_batch(tracer, run, event->insn, length < bytes.size))
				return;
			if ((event->marks & MARK_BRANCH) || tracer->open.handlers.count != handler_count)
				link_to_next(tracer, event->insn);
		}
		address += length;
		bytes = (struct span){bytes.data + length, bytes.size - length};
	}
}

static void start_run(struct tracer *tracer, struct pending_edge edge, struct span bytes)
{
	struct run run = {.first = (uint32_t)tracer->store.insns.count, .position = edge.position};

	add_waypoint(tracer, run.first, edge.position);
	enter_extent(tracer, &run, edge.to);
	decode_run(tracer, &run, bytes, edge.to);

	uint64_t end = MIN(insn_end(vector_last(&tracer->store.insns)), edge.to + bytes.size);

	tracer_push(tracer, &tracer->function.runs, (struct address_range){edge.to, end});
}

static bool positions_differ(struct position one, struct position other)
{
	return one.stack.sp != other.stack.sp || one.stack.fp != other.stack.fp ||
	       one.is_signed != other.is_signed;
}

/* Such a jump only stands for running on, and so does not make its target a likely case of a switch. */
static bool comes_back_from_stub(const struct tracer *tracer, struct pending_edge edge)
{
	return tracer->function.parts.count && edge.kind == EDGE_TAKEN &&
	       diversion_is_stub(tracer->object, tracer_insn(tracer, edge.from)->address);
}

static void take_edge(struct tracer *tracer, struct pending_edge edge)
{
	struct function *function = &tracer->function;
	struct insn_store *store = &tracer->store;
	struct span bytes = code_at(tracer->program->code, edge.to);

	if (bytes.size == 0) {
		tracer_lose_track(tracer, edge.from, "branch to an address that holds no code");
		return;
	}
	if (store->insns.count > MOST_INSNS || store->links.count > MOST_LINKS) {
		tracer_lose_track(tracer, edge.from, "too many instructions or branches in one function");
		return;
	}

	uint32_t known = store_find(store, edge.to);
	uint32_t target = known == NO_INSN ? (uint32_t)store->insns.count : known;

	if (edge.from != NO_INSN)
		vector_push(&store->links, (struct link){edge.from, target, edge.kind, edge.evidence});
	if (known == NO_INSN)
		start_run(tracer, edge, bytes);
	else
		function->paths_disagree |=
			positions_differ(edge.position, function_position_before(function, known));
	function->paths_disagree |= edge.position.stack.sp == STACK_UNKNOWN;
	function->has_indirect_edges |= edge.kind > EDGE_TAKEN;
	if (edge.kind != EDGE_NEXT && !comes_back_from_stub(tracer, edge))
		store->reached_by.items[target] |=
			edge.kind == EDGE_TAKEN ? REACHED_BY_BRANCH : REACHED_INDIRECTLY;
}

void trace_edge(struct tracer *tracer, struct pending_edge edge)
{
	take_edge(tracer, edge);
	/* Handlers come last, because the unwinder may move the stack pointer on the way there. */
	while (tracer->pending.count || tracer->open.handlers.count)
		take_edge(tracer, tracer->pending.count ? vector_pop(&tracer->pending)
							: vector_pop(&tracer->open.handlers));
	tracer->function.insns = tracer->store.insns.items;
	tracer->function.insn_count = (uint32_t)tracer->store.insns.count;
}

void trace_side_edge(struct tracer *tracer, uint32_t from, uint64_t to, enum edge_kind kind,
		     enum evidence evidence)
{
	const struct insn *insn = tracer_insn(tracer, from);
	struct position position = function_position_before(&tracer->function, from);

	if (insn->flow != FLOW_JUMP && store_find(&tracer->store, insn_end(insn)) == from + 1 &&
	    tracer->store.exits.items[from] == BLOCK_STAYS)
		link_to_next(tracer, from);
	position_step(tracer->machine, &position, insn);
	trace_edge(tracer, (struct pending_edge){to, from, kind, evidence, position, false});
}
