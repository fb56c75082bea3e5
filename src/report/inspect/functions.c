/* Watches an audit, and describes the functions that were asked for. */
#include "checks/unwind/finder.h"
#include "report/inspect/inspect.h"
#include "report/pattern.h"

static const char *const evidence_names[EVIDENCE_COUNT] = {
	[EVIDENCE_INSTRUCTION] = "instruction",
	[EVIDENCE_TABLE] = "table",
	[EVIDENCE_CALLED] = "called",
	[EVIDENCE_JUMPED_TO] = "jumped-to",
	[EVIDENCE_ADDRESS_TAKEN] = "address-taken",
	[EVIDENCE_EXPORTED] = "exported",
	[EVIDENCE_STARTUP] = "startup",
	[EVIDENCE_SYMBOL] = "symbol",
	[EVIDENCE_UNWIND_CLAIM] = "unwind-claim",
	[EVIDENCE_RUNTIME_TABLE] = "runtime-table",
	[EVIDENCE_GUESS] = "guess",
};
static const char *const edge_names[] = {
	[EDGE_NEXT] = "next",     [EDGE_TAKEN] = "taken",         [EDGE_INDIRECT] = "indirect",
	[EDGE_RESUME] = "resume", [EDGE_EXCEPTION] = "exception",
};
static const char *const exit_names[] = {
	[BLOCK_STAYS] = NULL,           [BLOCK_RETURNS] = "return",  [BLOCK_TAIL_CALLS] = "tail-call",
	[BLOCK_DIES] = "never-returns", [BLOCK_IS_LOST] = "unknown",
};
static const char *const outcome_names[] = {
	[OUTCOME_JUDGED] = "judged",
	[OUTCOME_NOT_APPLICABLE] = "not-applicable",
	[OUTCOME_SKIPPED] = "skipped",
};

struct described {
	uint64_t address;
	json_t *json;
};

struct watch {
	struct inspection *inspection;
	VECTOR(struct described) functions;
};

static bool holds(const struct function *function, uint64_t address)
{
	vector_for_each (run, &function->runs)
		if (address_range_has(*run, address))
			return true;
	return false;
}

static bool is_wanted(struct inspection *inspection, const struct function *function, const char *name)
{
	bool is_meant = inspection->wanted.count == 0;

	vector_for_each (wanted, &inspection->wanted) {
		bool matches = name && pattern_matches_symbol(wanted->text, name);

		vector_for_each (address, &wanted->addresses)
			matches = matches || holds(function, *address);
		wanted->is_found |= matches;
		is_meant |= matches;
	}
	return is_meant;
}

static json_t *at(const struct image *image, const char *key, uint64_t address)
{
	json_t *object = json_object();

	json_set_location(object, key, image_locate(image, address));
	return object;
}

static json_t *describe_block(struct function_audit *audit, const struct block *block)
{
	const struct image *image = audit->audit->image;
	const struct graph *graph = audit->graph;
	const struct frame_analysis *frames = audit_frames(audit);
	const struct insn *last = block_last(graph, block);
	uint64_t last_address = image_locate(image, last->address).address;
	json_t *object = at(image, "address", block_first(graph, block)->address);
	json_t *edges = json_array();

	for (uint32_t i = 0; i < block->successor_count; i++) {
		const struct edge *edge = block_successor(graph, block, i);
		json_t *described = at(image, "to", edge_target(graph, edge)->address);

		json_object_update_new(described, json_pack("{ss ss}", "kind", edge_names[edge->kind],
							    "evidence", evidence_names[edge->evidence]));
		json_array_append_new(edges, described);
	}
	json_object_update_new(
		object,
		json_pack("{so so ss? so so}", "end", json_address(last_address + last->length), "last",
			  json_address(last_address), "exit", exit_names[block->exit], "edges", edges,
			  "frames", frames ? inspect_frames(image, frames, block) : json_array()));
	return object;
}

static json_t *describe_outcome(struct outcome outcome)
{
	return json_pack("{ss ss?}", "outcome", outcome_names[outcome.kind], "reason", outcome.reason);
}

static void on_function(void *context, struct function_audit *audit, const struct outcome *outcomes)
{
	struct watch *watch = context;
	const struct function *function = audit->function;
	const char *name = object_name_at(audit->object, function->address);

	if (!is_wanted(watch->inspection, function, name))
		return;
	audit->graph = function_graph(function);

	const struct placed_block *placed = unwind_place_blocks(audit);
	json_t *object = at(audit->audit->image, "address", function->address);
	json_t *blocks = json_array();
	json_t *results = json_object();

	for (uint32_t i = 0; i < audit->graph->block_count; i++)
		json_array_append_new(blocks, describe_block(audit, placed[i].block));
	for (size_t i = 0; i < check_count; i++)
		if (audit->audit->running >> i & 1 && checks[i]->scope == SCOPE_FUNCTION)
			json_object_set_new(results, checks[i]->name, describe_outcome(outcomes[i]));
	json_object_update_new(object,
			       json_pack("{so s[] so s[] s[] so}", "name", json_text(name), "evidence",
					 "checks", results, "unchecked", "findings", "blocks", blocks));
	vector_push(&watch->functions, (struct described){function->address, object});
}

static json_t *member_of(const struct watch *watch, uint64_t function, const char *key)
{
	const struct described *described = sorted_find(SORTED(&watch->functions), function);

	return described ? json_object_get(described->json, key) : NULL;
}

/* A check may skip an instruction only when it has seen the whole file. */
static void add_skip(const struct watch *watch, const struct skip *skip)
{
	json_t *results = member_of(watch, skip->function, "checks");

	if (!results)
		return;

	json_t *object = at(watch->inspection->image, "address", skip->hole.start);
	json_t *names = json_array();

	for (size_t i = 0; i < check_count; i++) {
		if (!(skip->checks >> i & 1))
			continue;
		json_array_append_new(names, json_string(checks[i]->name));
		if (!json_is_string(json_object_get(json_object_get(results, checks[i]->name), "reason")))
			json_object_set_new(results, checks[i]->name,
					    describe_outcome(SKIPPED(skip->hole.reason)));
	}
	json_object_update_new(object, json_pack("{sI ss so}", "size",
						 (json_int_t)(skip->hole.end - skip->hole.start), "reason",
						 skip->hole.reason, "checks", names));
	json_array_append_new(member_of(watch, skip->function, "unchecked"), object);
}

static void add_finding(const struct watch *watch, const struct finding *finding)
{
	json_t *list = finding->whole_file ? NULL : member_of(watch, finding->function_address, "findings");

	if (!list)
		return;

	json_t *object = at(watch->inspection->image, "address", finding->address);

	json_object_update_new(object, json_pack("{ss so}", "rule", finding->rule->id, "message",
						 json_text(finding->message)));
	json_array_append_new(list, object);
}

static void on_end(void *context, const struct audit *audit)
{
	struct watch *watch = context;

	sorted_sort(SORTED(&watch->functions));
	vector_for_each (function, &watch->functions) {
		evidence_set evidence =
			exploration_evidence(&audit->exploration, &audit->program, function->address);

		for (unsigned kind = 0; kind < EVIDENCE_COUNT; kind++)
			if (evidence & EVIDENCE_BIT(kind))
				json_array_append_new(json_object_get(function->json, "evidence"),
						      json_string(evidence_names[kind]));
		json_array_append_new(watch->inspection->functions, function->json);
	}
	vector_for_each (skip, &audit->log.skips)
		add_skip(watch, skip);
	vector_for_each (finding, &audit->log.findings)
		add_finding(watch, finding);
}

void inspection_run(struct inspection *inspection, struct audit_options options)
{
	struct watch watch = {.inspection = inspection};
	const struct audit_observer observer = {&watch, on_function, on_end};
	struct audit_result result;

	inspection->functions = json_array();
	options.observer = &observer;
	options.threads = 1;
	audit_image(inspection->image, &options, &result);
	audit_result_deinit(&result);
	vector_deinit(&watch.functions);
}

void inspection_deinit(struct inspection *inspection)
{
	vector_for_each (wanted, &inspection->wanted)
		vector_deinit(&wanted->addresses);
	vector_deinit(&inspection->wanted);
	json_decref(inspection->functions);
}
