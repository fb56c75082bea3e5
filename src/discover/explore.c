/*
 * Exploration goes in rounds. Within a round the threads share nothing that changes what they find,
 * and between rounds their results are sorted, so the outcome is the same for any number of them.
 */
#include "discover/explorer.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "discover/build.h"

enum {
	FUNCTIONS_PER_BATCH = 32,
	GAPS_PER_BATCH = 8,
	MOST_SWEEPS = 4,
	/* What functions share is handled once for each of them, but only so often on average. */
	WORK_PER_BYTE = 4,
	SPARE_WORK = 1 << 22,
};

static const struct address_range everywhere = {0, UINT64_MAX};

static void build_listed_function(void *context, unsigned worker, size_t index)
{
	struct explorer *explorer = context;
	const struct function *function =
		explorer_build(explorer, worker, explorer->round.items[index], false);

	if (!function)
		return;
	if (!explorer->program->parts_are_settled)
		vector_for_each (part, &function->parts)
			address_set_add(&explorer->program->owned_parts, *part);
	if (function->awaits_owners)
		vector_push(&explorer->workers[worker].postponed, function->address);
	else
		explorer_accept(explorer, worker, function, everywhere);
}

static void collect_findings(struct explorer *explorer, struct explorer_worker *worker)
{
	struct exploration *result = explorer->result;

	vector_for_each (address, &worker->functions) {
		vector_push(&result->functions, *address);
		address_set_add(&explorer->program->entries, *address);
	}
	vector_for_each (reference, &worker->references)
		vector_push(&result->references, *reference);
	vector_for_each (range, &worker->covered)
		address_set_add_range(&result->covered, *range);
	worker->functions.count = worker->references.count = worker->covered.count = 0;
}

static void add_to_round(struct explorer *explorer, uint64_t address)
{
	const struct program *program = explorer->program;
	struct address_range *library = &explorer->fixed_library;

	if (code_at(program->code, address).size == 0) {
		library->start = library->end ? MIN(library->start, address) : address;
		library->end = MAX(library->end, address + 1);
		return;
	}
	if (address_set_has(&program->entries, address))
		return;
	address_set_add(&program->entries, address);
	vector_push(&explorer->round, address);
}

/* Takes in what the threads found, and makes their new callees the next round. */
static void end_round(struct explorer *explorer)
{
	explorer->round.count = 0;
	for (unsigned i = 0; i < explorer->threads; i++)
		collect_findings(explorer, &explorer->workers[i]);
	for (unsigned i = 0; i < explorer->threads; i++) {
		vector_for_each (callee, &explorer->workers[i].callees)
			add_to_round(explorer, *callee);
		explorer->workers[i].callees.count = 0;
	}
	sorted_sort(SORTED(&explorer->round));
}

static void follow_calls(struct explorer *explorer)
{
	while (explorer->round.count) {
		parallel_for(explorer->threads, explorer->round.count, FUNCTIONS_PER_BATCH,
			     build_listed_function, explorer);
		end_round(explorer);
	}
}

static int compare_references(const void *left_item, const void *right_item)
{
	const struct reference *left = left_item;
	const struct reference *right = right_item;

	if (left->target != right->target)
		return compare_u64(left->target, right->target);
	if (left->kind != right->kind)
		return compare_u64(left->kind, right->kind);
	if (left->source != right->source)
		return compare_u64(left->source, right->source);
	return left->size != right->size ? compare_u64(left->size, right->size)
					 : left->is_number - right->is_number;
}

static void sweep_gaps(struct explorer *explorer)
{
	struct exploration *result = explorer->result;
	size_t sorted_references = 0;

	vector_for_each (area, &explorer->program->code->areas)
		vector_push(&explorer->gaps, (struct address_range){area->address, code_area_end(area)});
	for (unsigned sweep = 0;; sweep++) {
		size_t functions_before = result->functions.count;

		if (result->references.count != sorted_references)
			vector_sort(&result->references, compare_references);
		sorted_references = result->references.count;
		sweep_update_gaps(explorer);
		if (sweep == MOST_SWEEPS)
			return;
		/* What the first sweep finds may run a part that has no owner yet. */
		explorer->sweeps_parts = sweep > 0;
		parallel_for(explorer->threads, explorer->gaps.count, GAPS_PER_BATCH, sweep_gap, explorer);
		end_round(explorer);
		follow_calls(explorer);
		if (result->functions.count == functions_before && explorer->sweeps_parts)
			return;
	}
}

/* A start that claims to be a part waits for a function that runs it, unless other code may call it. */
static void follow_starts(struct explorer *explorer)
{
	vector_for_each (start, &explorer->program->object->starts)
		if (!start->claims_part || start->is_global ||
		    (start->evidence & EVIDENCE_BIT(EVIDENCE_STARTUP)))
			add_to_round(explorer, start->address);
	follow_calls(explorer);
	explorer->program->parts_are_settled = true;
	for (unsigned i = 0; i < explorer->threads; i++)
		vector_for_each (address, &explorer->workers[i].postponed)
			vector_push(&explorer->round, *address);
	follow_calls(explorer);
}

static void explorer_deinit(struct explorer *explorer)
{
	for (unsigned i = 0; i < explorer->threads; i++) {
		struct explorer_worker *worker = &explorer->workers[i];

		tracer_destroy(worker->tracer);
		vector_deinit(&worker->functions);
		vector_deinit(&worker->callees);
		vector_deinit(&worker->references);
		vector_deinit(&worker->postponed);
		vector_deinit(&worker->covered);
	}
	memory_free(explorer->workers);
	vector_deinit(&explorer->round);
	vector_deinit(&explorer->gaps);
}

int64_t exploration_work_limit(const struct program *program)
{
	size_t code_bytes = program->code->position_count << program->code->alignment_shift;

	return SPARE_WORK + WORK_PER_BYTE * (int64_t)code_bytes;
}

void explore(struct exploration *exploration, struct program *program, unsigned threads, bool all_references,
	     function_visitor *visit, void *context)
{
	*exploration = (struct exploration){0};

	struct explorer explorer = {
		.result = exploration,
		.program = program,
		.all_references = all_references || !program->takes_shortcuts,
		.visit = visit,
		.context = context,
		.threads = MAX(threads, 1),
		.workers = memory_zeroed(MAX(threads, 1), sizeof(struct explorer_worker)),
		.work_left = exploration_work_limit(program),
	};

	address_set_init(&exploration->covered, program->code);
	address_set_init(&exploration->jump_targets, program->code);
	follow_starts(&explorer);
	sweep_gaps(&explorer);
	sorted_sort(SORTED(&exploration->functions));
	exploration->abandoned = explorer.work_left < 0;
	coverage_settle(&explorer);
	explorer_deinit(&explorer);
}

void exploration_deinit(struct exploration *exploration)
{
	vector_deinit(&exploration->functions);
	vector_deinit(&exploration->references);
	vector_deinit(&exploration->holes);
	address_set_deinit(&exploration->covered);
	address_set_deinit(&exploration->jump_targets);
}

struct address_range exploration_code_of(const struct exploration *exploration, const struct object *object,
					 uint64_t function)
{
	size_t next = sorted_count_below(SORTED(&exploration->functions), function + 1);
	uint64_t end = object_extent(object, function).limit;

	if (next < exploration->functions.count)
		end = MIN(end, exploration->functions.items[next]);
	return (struct address_range){function, end};
}

uint64_t exploration_function_at(const struct exploration *exploration, uint64_t address)
{
	const uint64_t *function = sorted_floor(SORTED(&exploration->functions), address);

	return function && address_set_has(&exploration->covered, address) ? *function : 0;
}

evidence_set exploration_evidence(const struct exploration *exploration, const struct program *program,
				  uint64_t address)
{
	const struct start *start = object_start_at(program->object, address);
	evidence_set evidence = start ? start->evidence : 0;

	if (address_set_has(&program->called, address))
		evidence |= EVIDENCE_BIT(EVIDENCE_CALLED);
	if (address_set_has(&program->jumped_to, address))
		evidence |= EVIDENCE_BIT(EVIDENCE_JUMPED_TO);

	/* Of the references to one address, those that only read through it come first. */
	const struct reference *last = sorted_floor(SORTED(&exploration->references), address);

	if (sorted_find(SORTED(&program->object->stored), address) ||
	    (last && last->target == address && last->kind != REFERENCE_DATA))
		evidence |= EVIDENCE_BIT(EVIDENCE_ADDRESS_TAKEN);
	return evidence ? evidence : EVIDENCE_BIT(EVIDENCE_GUESS);
}
