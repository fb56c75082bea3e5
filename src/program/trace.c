/* Decodes a function along its direct control flow. */
#include "program/references.h"
#include "program/run.h"
#include "program/stretch.h"

static void mark_reached(struct function_builder *builder, uint32_t insn, enum edge_kind kind)
{
	bool is_indirect = kind > EDGE_TAKEN;

	builder->reached_by.items[insn] |=
		(kind == EDGE_TAKEN ? REACHED_BY_BRANCH : 0) | (is_indirect ? REACHED_INDIRECTLY : 0);
	builder->function.has_indirect_edges |= is_indirect;
}

static bool has_plain_calls(const struct function_builder *builder, const struct run *run)
{
	const struct program *program = builder->program;
	const struct cfi_fde *fde = run->covering ? run->covering->fde : NULL;

	return fde && !fde->lsda && !builder->doubts_calls &&
	       !(program->names_setjmp && image_is_relocatable(program->image));
}

static void enter_extent(struct function_builder *builder, struct run *run, uint64_t address)
{
	struct extent extent = builder->extent;

	if (!builder_is_in_main_part(builder, address)) {
		extent = program_extent(builder->program, address);
		map_insert(&builder->entered, extent.limit);
	}

	run->limit = extent.limit;
	run->covering = extent.covering;
	run->has_plain_calls = has_plain_calls(builder, run);
}

/* Assembly falls through into the next function; a compiler stops where code cannot be reached. */
static bool cross_limit(struct function_builder *builder, struct run *run, uint32_t index)
{
	const struct insn *insn = &builder->insns.items[index];
	uint64_t next = insn_end(insn);
	bool at_declared_end = run->covering && next >= run->covering->end;
	bool at_end_of_code = code_at(&builder->program->code, next).size == 0;

	struct frame_rule rule = unwind_view_rule(&builder->unwind, insn->address);
	bool in_frame = is_in_frame(builder, run, insn->address);

	if (at_declared_end &&
	    (at_end_of_code || in_frame || rule.is_signed || rule.state == FRAME_WITHOUT_CALLER)) {
		if (builder->exits.items[index] == BLOCK_STAYS)
			builder->exits.items[index] = BLOCK_DIES;
		return false;
	}
	if (at_end_of_code) {
		lose_track(builder, index, "runs past the end of its section");
		return false;
	}
	builder->function.implausible |= (builder->function.flags & START_SPECULATIVE) != 0;
	if (!in_frame && insn->flow == FLOW_NEXT && address_set_has(&builder->program->entries, next)) {
		builder->exits.items[index] = BLOCK_TAIL_CALLS;
		return false;
	}
	enter_extent(builder, run, next);
	return true;
}

static inline void step(struct function_builder *builder, struct run *run, struct event event)
{
	const struct insn *insn = &builder->insns.items[event.insn];

	if (event.marks & MARK_PATHS)
		paths_step(&builder->paths, &run->state, insn, event.insn);
	if ((event.marks & MARK_REFERENCE) && references_may_start_at(builder->program, insn)) {
		builder->function.may_refer_to_code = true;
		builder->function.may_refer_past_entries |= !references_page_makes_entry(
			builder->program, insn, builder->insns.items + builder->insns.count);
	}
}

static void note_exit(struct function_builder *builder, const struct run *run, uint32_t index)
{
	enum block_exit exit = builder->exits.items[index];

	if (exit == BLOCK_RETURNS || exit == BLOCK_TAIL_CALLS)
		paths_leave(&builder->paths, run->state);
}

/* Handles an event in the middle of a stretch; returns whether the run goes on. */
static bool follow_event(struct function_builder *builder, struct run *run, struct event event)
{
	if ((event.marks & MARK_CALL) && follow_plain_call(builder, run, event.insn))
		return true;
	if ((event.marks & MARK_BRANCH) && follow_plain_branch(builder, run, event.insn))
		return true;
	step(builder, run, event);
	if (!(event.marks & (MARK_CALL | MARK_BRANCH)))
		return true;

	bool goes_on = follow_flow(builder, run, event.insn);

	note_exit(builder, run, event.insn);
	if (event.marks & MARK_BRANCH)
		add_link(builder, event.insn, event.insn + 1, EDGE_NEXT);
	return goes_on;
}

/* Handles the last instruction of a stretch; returns whether the run goes on. */
static bool follow_last(struct function_builder *builder, struct run *run, struct event event,
			bool has_more_bytes)
{
	uint32_t index = event.insn;
	const struct insn *insn = &builder->insns.items[index];
	size_t pads_before = builder->landing_pads.count;
	uint64_t next = insn_end(insn);

	step(builder, run, event);
	if (builder->program->patched_jumps.count && static_keys_follow(builder, index, run->state))
		return false;

	bool is_plain = insn->flow == FLOW_NEXT && insn->op != OP_SYSTEM_CALL;
	bool goes_on = (is_plain || follow_flow(builder, run, index)) &&
		       (next < run->limit || cross_limit(builder, run, index));

	note_exit(builder, run, index);
	if (!goes_on)
		return false;
	if (!has_more_bytes || index >= MOST_INSNS || builder_find(builder, next) != NO_INSN) {
		vector_push(&builder->pending, (struct pending_edge){next, index, EDGE_NEXT, run->state});
		return false;
	}
	if (insn->flow == FLOW_BRANCH || builder->landing_pads.count != pads_before)
		add_link(builder, index, index + 1, EDGE_NEXT);
	return true;
}

/* Decodes until the path ends or joins code that is known, and gives the address after the run. */
static uint64_t decode_run(struct function_builder *builder, struct run *run, struct span bytes,
			   uint64_t address)
{
	struct stretch stretch;

	for (;;) {
		/* Any nop of a kernel module may be a branch. */
		uint64_t limit = builder->program->patched_jumps.count ? address + 1 : run->limit;

		stretch_decode(builder, &stretch, bytes, address, limit, !run->has_plain_calls);
		for (unsigned i = 0; i + 1 < stretch.event_count; i++) {
			if (!follow_event(builder, run, stretch.events[i])) {
				stretch_cut_after(builder, stretch.events[i].insn);
				return insn_end(vector_last(&builder->insns));
			}
		}

		uint64_t length = insn_end(vector_last(&builder->insns)) - address;

		address += length;
		if (!follow_last(builder, run, stretch.events[stretch.event_count - 1], length < bytes.size))
			return address;
		bytes = (struct span){bytes.data + length, bytes.size - length};
	}
}

static struct span bytes_at(const struct function_builder *builder, uint64_t address)
{
	uint64_t offset = address - builder->function.address;

	if (offset < builder->bytes.size && code_is_aligned(&builder->program->code, address))
		return (struct span){builder->bytes.data + offset, builder->bytes.size - offset};
	return code_at(&builder->program->code, address);
}

static void take_edge(struct function_builder *builder, struct pending_edge edge)
{
	struct span bytes = bytes_at(builder, edge.to);
	uint32_t known = bytes.size ? builder_find(builder, edge.to) : NO_INSN;

	if (bytes.size == 0) {
		lose_track(builder, edge.from, "branch to an address that holds no code");
	} else if (builder->insns.count > MOST_INSNS || builder->links.count > MOST_LINKS) {
		lose_track(builder, edge.from, "too many instructions or branches in one function");
	} else if (known != NO_INSN) {
		add_link(builder, edge.from, known, edge.kind);
		mark_reached(builder, known, edge.kind);
		paths_join(&builder->paths, edge.state, known);
	} else {
		struct run run = {.first = (uint32_t)builder->insns.count, .state = edge.state};

		add_link(builder, edge.from, run.first, edge.kind);
		paths_enter(&builder->paths, edge.state, run.first);
		enter_extent(builder, &run, edge.to);

		uint64_t end = decode_run(builder, &run, bytes, edge.to);

		vector_push(&builder->runs, (struct address_range){edge.to, MIN(end, edge.to + bytes.size)});
		mark_reached(builder, run.first, edge.kind);
	}
}

void trace_edge(struct function_builder *builder, struct pending_edge edge)
{
	take_edge(builder, edge);
	/* Landing pads come last, because the unwinder may move the stack pointer on the way there. */
	while (builder->pending.count || builder->landing_pads.count)
		take_edge(builder, builder->pending.count ? vector_pop(&builder->pending)
							  : vector_pop(&builder->landing_pads));
}
