/* What one function's own code shows about landing pads. */
#include "flow/search.h"
#include "rewrite/survey/surveyor.h"

enum {
	LARGEST_SHIFT = 3, /* of an index that can still be doubled */
	MOST_COPIES = 4,
	MOST_LOST_PAGES = 16, /* in one function; all of any further page is doubted */
};

struct needs_finder {
	struct surveyor *surveyor;
	struct function_audit *audit;
	const struct graph *graph;
	struct search search;
	struct map lost_pages;
};

static struct search *search_of(struct needs_finder *finder)
{
	if (!finder->search.graph)
		search_init(&finder->search, finder->graph, finder->audit->scratch);
	return &finder->search;
}

static void add_need(struct needs_finder *finder, uint64_t address, unsigned kinds)
{
	vector_push(&finder->surveyor->needs,
		    (struct pad_need){address, finder->audit->function->address, kinds});
}

/* The last instruction of its block before `insn` that writes the register, or NULL. */
static const struct insn *last_write(const struct graph *graph, const struct insn *insn, unsigned reg)
{
	for (const struct insn *first = block_first(graph, graph_block_of(graph, insn)); insn-- != first;)
		if (regset_has(insn->writes, reg))
			return insn;
	return NULL;
}

/* Whether no instruction but `reader`, which may be NULL, reads what `reg` holds after `insn`. */
static bool is_read_only_by(struct needs_finder *finder, const struct insn *insn, unsigned reg,
			    const struct insn *reader)
{
	struct search_results uses;

	search_uses(search_of(finder), insn, reg, 0, &uses);
	for (uint32_t i = 0; i < uses.count; i++)
		if (uses.insns[i] != reader)
			return false;
	return !uses.incomplete;
}

/* Assembly may pass an argument in any register. It shows as a value that the function itself never reads. */
static bool may_hold_argument(struct needs_finder *finder, const struct insn *jump, unsigned reg)
{
	struct search_results writers;

	search_definitions(search_of(finder), jump, reg, regset_of(reg), &writers);
	for (uint32_t i = 0; i < writers.count; i++)
		if (!insn_is_call(writers.insns[i]) && is_read_only_by(finder, writers.insns[i], reg, NULL))
			return true;
	return writers.incomplete;
}

/* One of the linker's registers, in which no caller keeps anything, that is free at the jump; or REG_NONE. */
static unsigned find_scratch(struct needs_finder *finder, const struct insn *jump, regset taken)
{
	regset_for_each (reg, finder->audit->machine->linker_registers & ~taken)
		if (is_read_only_by(finder, jump, reg, NULL) && !may_hold_argument(finder, jump, reg))
			return reg;
	return REG_NONE;
}

/*
 *	adr x2, anchor
 *	add x1, x2, w1, sxtb #2
 *	br x1
 */
static void find_addition(struct needs_finder *finder, const struct insn *jump, struct spread_switch *table)
{
	const struct insn *addition = last_write(finder->graph, jump, jump->target_reg);

	if (!addition || addition->op != OP_ADD || addition->width != sizeof(uint64_t) ||
	    addition->src2 >= REG_GENERAL_COUNT || addition->src2 == addition->src ||
	    addition->shift > LARGEST_SHIFT || (addition->attributes & INSN_WRITES_FLAGS) ||
	    insn_authenticates(jump) || !survey_can_move(finder->surveyor, addition))
		return;

	const struct insn *anchor = last_write(finder->graph, addition, addition->src);

	if (!anchor || anchor->op != OP_ADDRESS || (anchor->attributes & INSN_PAGE))
		return;
	if (!is_read_only_by(finder, addition, addition->dst, jump) ||
	    (addition->src != addition->dst && !is_read_only_by(finder, addition, addition->src, NULL))) {
		table->scratch = find_scratch(finder, jump, addition->reads | addition->writes);
		if (table->scratch == REG_NONE || addition + 1 != jump ||
		    !survey_can_move(finder->surveyor, jump))
			return;
	}
	table->addition = addition->address;
	table->anchor = insn_target(anchor);
}

static void add_inner_jump(struct needs_finder *finder, const struct block *block)
{
	const struct insn *jump = block_last(finder->graph, block);
	uint64_t *cases = arena_new(&finder->surveyor->survey->arena, uint64_t, block->successor_count);
	struct inner_jump inner = {jump->address,
				   {.cases = cases, .scratch = REG_NONE},
				   finder->audit->function->address,
				   finder->audit->machine->landing_kind(jump)};

	for (uint32_t i = 0; i < block->successor_count; i++)
		cases[i] = edge_target(finder->graph, block_successor(finder->graph, block, i))->address;
	sorted_sort(cases, block->successor_count, sizeof *cases);
	for (uint32_t i = 0; i < block->successor_count; i++)
		if (!i || cases[i] != cases[i - 1])
			cases[inner.table.case_count++] = cases[i];
	if (block->exit == BLOCK_STAYS)
		find_addition(finder, jump, &inner.table);
	vector_push(&finder->surveyor->jumps, inner);
}

/* Frames lose sight of a copy at a call, but assembly knows which registers its callee leaves alone. */
static bool may_hold_link(struct needs_finder *finder, const struct insn *use, unsigned reg, unsigned copies)
{
	struct search_results writers;

	search_definitions(search_of(finder), use, reg, 0, &writers);
	if (writers.incomplete || copies > MOST_COPIES ||
	    (writers.at_boundary && !regset_has(finder->audit->machine->arguments, reg)))
		return true;
	for (uint32_t i = 0; i < writers.count; i++) {
		const struct insn *writer = writers.insns[i];

		if (insn_is_call(writer) || (writer->op == OP_COPY && writer->src < REG_GENERAL_COUNT &&
					     may_hold_link(finder, writer, writer->src, copies + 1)))
			return true;
	}
	return false;
}

/* Assembly may return by a jump. What follows a call has no pad for that, whichever register it uses. */
static bool may_return(struct needs_finder *finder, const struct insn *jump)
{
	const struct frame_analysis *frames = audit_frames(finder->audit);

	return !frames ||
	       frame_register(frame_before(frames, jump), jump->target_reg).base == FRAME_RETURN_ADDRESS ||
	       may_hold_link(finder, jump, jump->target_reg, 0);
}

static void reroute(struct needs_finder *finder, const struct insn *jump)
{
	struct survey *survey = finder->surveyor->survey;
	uint64_t function = finder->audit->function->address;
	unsigned scratch = find_scratch(finder, jump, 0);

	if (may_return(finder, jump))
		survey_leave(survey, FIX_BTI, function, jump->address, "it may return by a jump");
	else if (scratch == REG_NONE || insn_authenticates(jump) || !survey_can_move(finder->surveyor, jump))
		survey_leave(survey, FIX_BTI, function, jump->address, "its tail call cannot be rerouted");
	else
		vector_push(&survey->rerouted, (struct rerouted_jump){jump->address, scratch});
}

static void examine_block(struct needs_finder *finder, const struct block *block)
{
	const struct graph *graph = finder->graph;
	const struct insn *last = block_last(graph, block);

	for (uint32_t i = 0; i < block->successor_count; i++) {
		const struct edge *edge = block_successor(graph, block, i);

		if (edge->kind != EDGE_NEXT)
			address_set_add(&finder->surveyor->entered, edge_target(graph, edge)->address);
		if (edge->kind == EDGE_RESUME)
			add_need(finder, edge_target(graph, edge)->address, LANDS_JUMP);
	}
	if (last->flow != FLOW_INDIRECT_JUMP)
		return;
	if (block->successor_count)
		add_inner_jump(finder, block);
	/* A jump through the link register is a return, and finds a pad for jumps after the call. */
	if (block->exit == BLOCK_TAIL_CALLS && finder->audit->machine->landing_kind(last) == LANDS_JUMP &&
	    last->target_reg != finder->audit->machine->link_register)
		reroute(finder, last);
}

static void add_maker(struct needs_finder *finder, const struct insn *insn, uint64_t value)
{
	if (code_at(&finder->audit->object->code, value).size)
		vector_push(&finder->surveyor->makers, (struct address_maker){insn->address, value});
}

/*
 * The audit's references leave out an address that is only compared, but a new name must reach that too.
 * Gives false if the page was lost sight of.
 */
static bool follow_page(struct needs_finder *finder, const struct insn *holder, uint64_t page,
			unsigned copies)
{
	struct search_results uses;

	search_uses(search_of(finder), holder, holder->dst, 0, &uses);

	bool is_followed = !uses.incomplete;

	for (uint32_t i = 0; i < uses.count; i++) {
		const struct insn *use = uses.insns[i];
		bool adds_offset = (use->op == OP_ADD || use->op == OP_COPY) && use->src == holder->dst &&
				   use->src2 == REG_NONE && use->dst < REG_GENERAL_COUNT;

		if (adds_offset)
			add_maker(finder, use, page + (uint64_t)use->immediate);
		if (adds_offset && use->op == OP_COPY)
			is_followed &= copies < MOST_COPIES && follow_page(finder, use, page, copies + 1);
		else if (!adds_offset)
			is_followed &= use->memory.kind && use->memory.base == holder->dst;
	}
	return is_followed;
}

/* Once a page has been spilled, any addition may complete it. */
static void doubt_names(struct needs_finder *finder, uint64_t page)
{
	const struct graph *graph = finder->graph;

	if ((*map_insert(&finder->lost_pages, page))++)
		return;
	if (finder->lost_pages.count > MOST_LOST_PAGES) {
		map_insert(&finder->surveyor->doubted_names, page);
		return;
	}
	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++)
		if (insn->op == OP_ADD && insn->src2 == REG_NONE &&
		    insn->src != finder->audit->machine->stack_pointer &&
		    (uint64_t)insn->immediate < ADDRESS_PAGE_SIZE)
			map_insert(&finder->surveyor->doubted_names, page + (uint64_t)insn->immediate);
}

static bool page_has_code(const struct code *code, uint64_t page)
{
	vector_for_each (area, &code->areas)
		if (area->address < page + ADDRESS_PAGE_SIZE && code_area_end(area) > page)
			return true;
	return false;
}

static void examine_address(struct needs_finder *finder, const struct insn *insn)
{
	const struct code *code = &finder->audit->object->code;
	uint64_t target = insn_target(insn);

	if (!(insn->attributes & INSN_PAGE))
		add_maker(finder, insn, target);
	else if (page_has_code(code, target) && !follow_page(finder, insn, target, 0))
		doubt_names(finder, target);
}

void survey_pads_of(struct surveyor *surveyor, struct function_audit *audit)
{
	const struct function *function = audit->function;
	struct needs_finder finder = {surveyor, audit, .graph = audit->graph};

	if (!surveyor->entered.words)
		address_set_init(&surveyor->entered, &audit->object->code);
	for (uint32_t i = 0; i < audit->graph->block_count; i++)
		examine_block(&finder, &audit->graph->blocks[i]);
	vector_for_each (comeback, &function->comebacks)
		add_need(&finder, comeback->address, LANDS_JUMP);
	vector_for_each (index, &function->address_makers) {
		const struct insn *insn = &function->insns[*index];

		if (insn->op == OP_ADDRESS && insn->dst < REG_GENERAL_COUNT)
			examine_address(&finder, insn);
	}
	map_deinit(&finder.lost_pages);
}
