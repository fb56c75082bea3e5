/*
 * A computed goto can go to any label whose address the function or the data holds:
 *
 *	ldr x1, [x19], #8	// filled in from `&&label`
 *	br x1
 *
 * See tests/checks/test_planted_faults.py.
 */
#include "discover/references.h"
#include "discover/resolvers/resolvers.h"
#include "discover/resolvers/values.h"

/* A copy that `optimize` made jumps to the labels of its original. */
static const struct start *original_of(const struct tracer *tracer)
{
	const struct start *covering = tracer->extent.covering;

	return covering && covering->copy_of ? object_start_at(tracer->object, covering->copy_of) : NULL;
}

static void add_label(struct tracer *tracer, struct label label)
{
	const struct program *program = tracer->program;
	const struct start *original = original_of(tracer);
	bool is_own = tracer_is_in_main_part(tracer, label.address) ||
		      (original && label.address > original->address && label.address < original->end);

	if (label.address == tracer->function.address || !is_own ||
	    !code_at(program->code, label.address).size ||
	    (!tracer->extent.covering && address_set_has(&program->entries, label.address)))
		return;

	uint64_t *seen = map_insert(&tracer->label_set, label.branch << 32 ^ label.address);

	if (!*seen)
		tracer_push(tracer, &tracer->open.labels, label);
	*seen = true;
}

static void add_computed_label(void *context, const struct reference *reference)
{
	uint64_t branch = reference->kind == REFERENCE_BRANCH ? reference->source : 0;

	if (reference->kind != REFERENCE_DATA)
		add_label(context,
			  (struct label){reference->target, branch, branch || !reference->is_number});
}

/* With return addresses signed in leaves too, a jump can be within the function and have no frame. */
static bool stays_in_function(const struct open_jump *jump)
{
	return jump->in_frame || jump->position.is_signed;
}

/* Without a size, a jump that may be a tail call takes no label from the data. */
static bool wants_stored_labels(const struct tracer *tracer)
{
	vector_for_each (jump, &tracer->open.jumps)
		if (!jump->is_settled && stays_in_function(jump))
			return true;
	return tracer->extent.covering;
}

static void add_stored_labels(struct tracer *tracer, uint64_t function, uint64_t end)
{
	const struct object *object = tracer->object;
	size_t index = sorted_count_below(SORTED(&object->stored), function + 1);

	for (; index < object->stored.count && object->stored.items[index].target < end; index++)
		add_label(tracer, (struct label){object->stored.items[index].target, 0,
						 object->stored.items[index].relocated});
}

static void collect_labels(struct tracer *tracer)
{
	const struct start *original = original_of(tracer);
	uint64_t address = tracer->function.address;

	if (wants_stored_labels(tracer))
		add_stored_labels(tracer, address, address + tracer->store.window_bytes);
	if (original)
		add_stored_labels(tracer, original->address, original->end);
	references_find(&tracer->function, true, add_computed_label, tracer);
}

static void offer_label(struct tracer *tracer, const struct open_jump *jump, struct label label)
{
	struct pending_edge edge = jump_edge(jump, label.address, EVIDENCE_ADDRESS_TAKEN);
	bool is_explained = tracer_is_reached_indirectly(tracer, label.address);

	if (label.branch) {
		if (label.branch == tracer_insn(tracer, jump->insn)->address)
			trace_edge(tracer, edge);
		return;
	}
	/* A jump that has a table, or may be a tail call, gets only the labels that nothing else explains. */
	if ((jump->has_table || !stays_in_function(jump)) && is_explained)
		return;
	if ((!tracer->extent.covering && !stays_in_function(jump)) || tracer_claim_misfits(tracer, &edge))
		return;
	if (!tracer->extent.covering) {
		unsigned pad = code_pad_at(tracer->program->code, label.address);

		if ((pad && !(pad & LANDS_JUMP)) || (jump->has_table && jump->adds_only_offsets))
			return;
		label.is_certain = false;
	}
	if (label.is_certain || is_explained) {
		trace_edge(tracer, edge);
		return;
	}
	edge.evidence = EVIDENCE_GUESS;
	edge.is_likely = jump->in_frame && tracer->function.fde;
	tracer_push(tracer, &tracer->open.guesses, edge);
}

/* Tracing may move the jumps, so they are found by their number each time. */
static void offer_labels(struct tracer *tracer, bool in_frame)
{
	struct open_ends *open = &tracer->open;

	for (size_t i = 0; i < open->examined_jumps; i++) {
		if (open->jumps.items[i].is_settled || open->jumps.items[i].in_frame != in_frame)
			continue;
		while (open->jumps.items[i].labels_seen < open->labels.count &&
		       tracer->store.links.count < MOST_LINKS)
			offer_label(tracer, &open->jumps.items[i],
				    open->labels.items[open->jumps.items[i].labels_seen++]);
	}
}

bool resolve_labels(struct tracer *tracer)
{
	size_t links_before = tracer->store.links.count;
	size_t unsettled = 0;

	vector_for_each (jump, &tracer->open.jumps)
		unsettled += !jump->is_settled;
	if (unsettled == 0)
		return false;
	collect_labels(tracer);
	if (!can_try_pairs(tracer, unsettled * tracer->open.labels.count))
		return false;
	/* Jumps within the frame choose first. */
	offer_labels(tracer, true);
	offer_labels(tracer, false);
	return tracer->store.links.count > links_before;
}

/* A search from a label finds only so many of its uses. The jumps that are left over search for the label. */
bool resolve_held_labels(struct tracer *tracer)
{
	if (!has_unexplained_jump(tracer))
		return false;

	const struct graph *graph = store_graph(&tracer->store);
	struct values values = {.object = tracer->object};
	VECTOR(struct pending_edge) edges = {0};
	uint64_t label;

	search_init(&values.search, graph, &tracer->store.graph_arena);
	vector_for_each (jump, &tracer->open.jumps) {
		const struct insn *insn = tracer_insn(tracer, jump->insn);

		if (jump_is_unexplained(jump) && graph_block_of(graph, insn)->successor_count == 0 &&
		    values_proven_constant(&values, insn, insn->target_reg, &label) &&
		    tracer_is_in_main_part(tracer, label) && tracer_has(tracer, label))
			tracer_push(tracer, &edges, jump_edge(jump, label, EVIDENCE_ADDRESS_TAKEN));
	}
	vector_for_each (edge, &edges)
		trace_edge(tracer, *edge);
	return edges.count && !tracer->function.incomplete;
}
