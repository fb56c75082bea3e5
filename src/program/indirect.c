/* Finds the targets of indirect jumps that no table explains, and the code that nothing reaches. */
#include "program/builder.h"

#include "program/diversion.h"
#include "program/references.h"

/* Of an indirect jump and a place where it might go. */
enum {
	MOST_PAIRS = 1 << 22
};

static bool can_try_pairs(struct function_builder *builder, size_t count)
{
	if (count > MOST_PAIRS)
		builder_give_up(builder, "too many indirect jumps in one function");
	return count <= MOST_PAIRS;
}

static void add_label(struct function_builder *builder, struct label label)
{
	if (label.address == builder->function.address || !builder_is_in_main_part(builder, label.address) ||
	    !code_at(&builder->program->code, label.address).size)
		return;
	if (!builder->extent.covering && address_set_has(&builder->program->entries, label.address))
		return;

	uint64_t *seen = map_insert(&builder->label_set, label.address << 1 | label.is_branched_to);

	if (!*seen)
		vector_push(&builder->labels, label);
	*seen = true;
}

static void add_computed_label(void *context, const struct reference *reference)
{
	bool is_branched_to = reference->kind == REFERENCE_BRANCH;

	if (reference->kind != REFERENCE_DATA)
		add_label(context, (struct label){reference->target, true, is_branched_to});
}

/* With return addresses signed in leaves too, a jump can be within the function and have no frame. */
static bool stays_in_function(struct function_builder *builder, const struct open_jump *jump)
{
	uint64_t address = builder->insns.items[jump->insn].address;

	return jump->in_frame || unwind_view_rule(&builder->unwind, address).is_signed;
}

/* Without a size, a jump that may be a tail call takes no label from the data. */
static bool wants_stored_labels(struct function_builder *builder)
{
	if (builder->extent.covering)
		return true;
	vector_for_each (jump, &builder->jumps)
		if (!jump->is_settled && stays_in_function(builder, jump))
			return true;
	return false;
}

static void collect_labels(struct function_builder *builder)
{
	const struct program *program = builder->program;
	uint64_t end = builder->function.address + (wants_stored_labels(builder) ? builder->window_bytes : 0);
	size_t index = sorted_count_below(SORTED(&program->stored), builder->function.address + 1);

	for (; index < program->stored.count && program->stored.items[index].target < end; index++)
		add_label(builder, (struct label){program->stored.items[index].target,
						  program->stored.items[index].relocated, false});
	builder_update_graph(builder);
	references_find(program, &builder->graph, &builder->graph_arena, add_computed_label, builder);
}

static bool is_reached_indirectly(const struct function_builder *builder, uint64_t address)
{
	uint32_t insn = builder_find(builder, address);

	return insn != NO_INSN && (builder->reached_by.items[insn] & REACHED_INDIRECTLY);
}

static void offer_label(struct function_builder *builder, size_t jump_index, struct label label)
{
	struct open_jump *jump = &builder->jumps.items[jump_index];
	struct pending_edge edge = {label.address, jump->insn, EDGE_INDIRECT, jump->state};
	bool is_internal = stays_in_function(builder, jump);

	if (!unwind_view_same_frame(&builder->unwind, builder->insns.items[jump->insn].address,
				    label.address))
		return;
	/* A jump that has a table, or may be a tail call, gets only the labels that nothing else explains. */
	if ((jump->has_table || !is_internal) && !label.is_branched_to &&
	    is_reached_indirectly(builder, label.address))
		return;
	if (!label.is_branched_to && !builder->extent.covering) {
		unsigned pad = program_pad_at(builder->program, label.address);

		if (!is_internal || (pad && !(pad & LANDS_JUMP)))
			return;
		label.is_certain = false;
	}
	if (label.is_certain || is_reached_indirectly(builder, label.address)) {
		trace_edge(builder, edge);
	} else {
		edge.kind = EDGE_GUESSED;
		vector_push(&builder->guesses, edge);
	}
}

static size_t count_unsettled_jumps(const struct function_builder *builder)
{
	size_t count = 0;

	vector_for_each (jump, &builder->jumps)
		count += !jump->is_settled;
	return count;
}

bool indirect_follow_labels(struct function_builder *builder)
{
	size_t links_before = builder->links.count;
	size_t jump_count = builder->examined_jumps;
	size_t unsettled = count_unsettled_jumps(builder);

	if (unsettled == 0)
		return false;
	collect_labels(builder);
	if (!can_try_pairs(builder, unsettled * builder->labels.count))
		return false;
	/* Jumps within the frame choose first. */
	for (int in_frame = 1; in_frame >= 0; in_frame--) {
		for (size_t i = 0; i < jump_count; i++) {
			if (builder->jumps.items[i].is_settled ||
			    builder->jumps.items[i].in_frame != in_frame)
				continue;
			while (builder->jumps.items[i].labels_seen < builder->labels.count &&
			       builder->links.count < MOST_LINKS)
				offer_label(builder, i,
					    builder->labels.items[builder->jumps.items[i].labels_seen++]);
		}
	}
	return builder->links.count > links_before;
}

uint64_t builder_leftover_after(const struct function_builder *builder, uint64_t end)
{
	const struct program *program = builder->program;

	if (builder_find(builder, end) != NO_INSN || !builder_may_own(builder, end - 1))
		return 0;

	uint64_t limit = builder_is_in_main_part(builder, end - 1) ? builder->extent.limit
								   : program_extent(program, end - 1).limit;
	uint64_t start = end;

	/* Padding that runs into known code is just that. */
	while (start < limit && builder_find(builder, start) == NO_INSN) {
		struct span bytes = code_at(&program->code, start);
		size_t padding = bytes.size ? builder->machine->padding_length(bytes.data,
									       MIN(bytes.size, limit - start))
					    : 0;

		if (padding == 0) {
			bool is_foreign = address_set_has(&program->entries, start) ||
					  program_is_marked_data(program, start);

			return bytes.size && !is_foreign ? start : 0;
		}
		start += padding;
	}
	return 0;
}

static bool is_unexplained(const struct open_jump *jump)
{
	return jump->in_frame && !jump->has_table && !jump->switches_stack;
}

static bool assume_target(struct function_builder *builder, uint64_t target)
{
	size_t jump_count = builder->examined_jumps;
	bool adopted = false;

	for (size_t i = 0; i < jump_count; i++) {
		const struct open_jump *jump = &builder->jumps.items[i];

		if (is_unexplained(jump) &&
		    unwind_view_same_frame(&builder->unwind, builder->insns.items[jump->insn].address,
					   target)) {
			trace_edge(builder,
				   (struct pending_edge){target, jump->insn, EDGE_ASSUMED, jump->state});
			adopted = true;
		}
	}
	return adopted;
}

static bool has_unexplained_jump(const struct function_builder *builder)
{
	vector_for_each (jump, &builder->jumps)
		if (is_unexplained(jump))
			return true;
	return false;
}

/* It stops at the first new jump, whose table may explain the rest. */
static bool assume_leftovers_are_targets(struct function_builder *builder, bool needs_pad)
{
	bool adopted = false;
	size_t pairs = builder->links.count;

	for (size_t i = 0; i < builder->runs.count && builder->examined_jumps == builder->jumps.count; i++) {
		uint64_t start = builder_leftover_after(builder, builder->runs.items[i].end);

		if (!start || (needs_pad && !(program_pad_at(builder->program, start) & LANDS_JUMP)))
			continue;
		pairs += builder->examined_jumps;
		if (!can_try_pairs(builder, pairs))
			return false;
		adopted |= assume_target(builder, start);
	}
	return adopted;
}

static int compare_later_first(const void *left, const void *right)
{
	return compare_u64(((const struct pending_edge *)right)->to, ((const struct pending_edge *)left)->to);
}

/*
 * A compiler emits code after a call only if it thinks that the call returns. The earliest call goes
 * first, since what it leads to may explain the code after a later one that really does not return.
 */
static bool revive_dead_ends(struct function_builder *builder)
{
	bool revived = false;

	vector_sort(&builder->dead_ends, compare_later_first);
	while (builder->dead_ends.count && builder->examined_jumps == builder->jumps.count) {
		struct pending_edge edge = vector_pop(&builder->dead_ends);
		uint64_t start = builder_leftover_after(builder, edge.to);

		if (!start || diversion_covers(builder->program, start) ||
		    (builder->insns.items[edge.from].flow == FLOW_TRAP &&
		     !unwind_view_same_frame(&builder->unwind, edge.to - 1, start)))
			continue;
		builder->exits.items[edge.from] = BLOCK_STAYS;
		trace_edge(builder, edge);
		revived = true;
	}
	return revived;
}

/* Adds an edge from an instruction that control otherwise just runs through. */
static void add_side_edge(struct function_builder *builder, uint32_t from, uint64_t to, enum edge_kind kind)
{
	uint32_t next = builder_find(builder, insn_end(&builder->insns.items[from]));

	if (next == from + 1 && builder->exits.items[from] == BLOCK_STAYS)
		vector_push(&builder->links, (struct link){from, next, EDGE_NEXT});
	trace_edge(builder, (struct pending_edge){to, from, kind, PATH_UNKNOWN});
}

/* With -fnon-call-exceptions, and after a call was optimised away, a site holds no call. */
static bool reach_remaining_landing_pads(struct function_builder *builder)
{
	bool reached = false;

	for (size_t i = 0; i < builder->unwind.sites.count; i++) {
		struct landing_site site = builder->unwind.sites.items[i];
		uint32_t from = builder_find(builder, site.start);

		if (from == NO_INSN || is_reached_indirectly(builder, site.pad) ||
		    builder->insns.items[from].flow != FLOW_NEXT ||
		    !code_at(&builder->program->code, site.pad).size)
			continue;
		add_side_edge(builder, from, site.pad, EDGE_EXCEPTION);
		reached = true;
	}
	return reached;
}

static uint32_t find_first_call(const struct function_builder *builder)
{
	for (uint32_t i = 0; i < builder->insns.count; i++)
		if (insn_is_call(&builder->insns.items[i]))
			return i;
	return NO_INSN;
}

/*
 * After a recovered panic, Go's runtime resumes a function at a call of deferreturn that nothing
 * else leads to. The frame is as at any other call; the one that grows the stack is decoded last.
 */
static bool reach_go_recovery(struct function_builder *builder)
{
	uint32_t call = builder->function.flags & START_GO ? find_first_call(builder) : NO_INSN;
	bool reached = false;

	for (size_t i = 0; call != NO_INSN && i < builder->runs.count; i++) {
		uint64_t start = builder_leftover_after(builder, builder->runs.items[i].end);
		struct insn insn;

		if (!start || !program_decode(builder->program, start, &insn) || insn.flow != FLOW_CALL)
			continue;

		const char *callee = program_name_at(builder->program, insn_target(&insn));

		if (callee && strcmp(callee, "runtime.deferreturn") == 0) {
			add_side_edge(builder, call, start, EDGE_ASSUMED);
			reached = true;
		}
	}
	return reached;
}

struct resume_points {
	struct function_builder *builder;
	VECTOR(struct reference) found;
};

static void add_resume_point(void *context, const struct reference *reference)
{
	struct resume_points *points = context;

	if (reference->kind == REFERENCE_ESCAPES &&
	    builder_is_in_main_part(points->builder, reference->target))
		vector_push(&points->found, *reference);
}

static bool has_leftover(const struct function_builder *builder)
{
	if (builder_fills_main_part(builder))
		return false;
	vector_for_each (run, &builder->runs)
		if (builder_leftover_after(builder, run->end))
			return true;
	return false;
}

/*
 * __builtin_setjmp and OCaml's handlers store a label for another function to jump to, with the
 * frame as it was. The unwind table tells such a label from a function within the same entry.
 */
static bool reach_resume_points(struct function_builder *builder)
{
	struct resume_points points = {.builder = builder};
	bool reached = false;

	if (!builder->function.fde || !builder->extent.covering || !has_leftover(builder))
		return false;
	builder_update_graph(builder);
	references_find(builder->program, &builder->graph, &builder->graph_arena, add_resume_point, &points);
	vector_for_each (point, &points.found) {
		uint32_t from = builder_find(builder, point->source);

		if (builder_find(builder, point->target) == NO_INSN &&
		    code_at(&builder->program->code, point->target).size &&
		    !program_is_marked_data(builder->program, point->target) &&
		    unwind_view_rule(&builder->unwind, point->target).state == FRAME_BUILT &&
		    unwind_view_same_frame(&builder->unwind, point->source, point->target)) {
			add_side_edge(builder, from, point->target, EDGE_ASSUMED);
			reached = true;
		}
	}
	vector_deinit(&points.found);
	return reached;
}

bool indirect_adopt_leftovers(struct function_builder *builder)
{
	bool has_adopter = has_unexplained_jump(builder);

	if (reach_remaining_landing_pads(builder) || reach_go_recovery(builder) ||
	    (!has_adopter && reach_resume_points(builder)) ||
	    (has_adopter && assume_leftovers_are_targets(builder, true)) || revive_dead_ends(builder))
		return true;
	if (!has_adopter || !builder->extent.covering || !assume_leftovers_are_targets(builder, false))
		return false;
	builder_give_up(builder, "indirect jump with unknown targets");
	return true;
}

void indirect_finish(struct function_builder *builder)
{
	struct graph *graph = &builder->graph;

	if (builder->jumps.count)
		builder_update_graph(builder);
	vector_for_each (jump, &builder->jumps) {
		struct block *block = &graph->blocks[graph->block_of[jump->insn]];

		if (block->successor_count)
			block->exit = BLOCK_STAYS;
		else if (jump->switches_stack)
			block->exit = BLOCK_DIES;
		else if (!jump->in_frame)
			block->exit = builder_exit_by_jump(builder, builder->insns.items[jump->insn].address);
		else
			builder_give_up(builder, "indirect jump with unknown targets");
		if (block->exit == BLOCK_TAIL_CALLS)
			paths_leave(&builder->paths, jump->state);
	}
}
