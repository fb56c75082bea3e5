#include "checks/unwind/disputes.h"

#include "base/map.h"
#include "checks/unwind/judge.h"
#include "flow/search.h"

enum {
	MOST_PADDING_INSNS = 16
};

/* What the table says at one instruction. Zero where there is no table. */
struct claim {
	const struct cfi_fde *fde;
	uint64_t layout; /* a hash of the CFA and the saves */
	enum cfi_ra_state ra_state;
};

struct block_claims {
	struct claim first;
	struct claim last;
	struct verdict verdict; /* on the first instruction */
	bool overlaps;          /* it starts inside the block before it */
};

static uint64_t hash_rule(uint64_t hash, uint64_t column, const struct cfi_rule *rule)
{
	bool is_expression = cfi_rule_is_expression(rule);
	const uint64_t words[] = {column, rule->kind, rule->reg, is_expression ? 0 : (uint64_t)rule->offset};

	hash = hash_bytes(hash, words, sizeof words);
	return is_expression ? hash_bytes(hash, rule->expression, rule->expression_size) : hash;
}

static struct claim claim_at(struct row_finder *finder, uint64_t address)
{
	const struct cfi_row *row = &finder->rows.row;

	if (!row_finder_seek(finder, address))
		return (struct claim){0};

	struct claim claim = {finder->rows.fde, hash_rule(HASH_SEED, 0, &row->cfa), row->ra_state};

	for (unsigned reg = 0; (reg = cfi_row_next_register(row, reg)) < CFI_REGISTER_COUNT; reg++)
		claim.layout = hash_rule(claim.layout, reg, &row->rules[reg]);
	return claim;
}

static const struct block_claims *read_claims(const struct function_audit *audit,
					      const struct frame_analysis *frames,
					      const struct placed_block *placed)
{
	const struct graph *graph = audit->graph;
	struct block_claims *all = arena_new(audit->scratch, struct block_claims, graph->block_count);
	struct unwind_subject subject = unwind_subject_of(frames);
	CLEANUP(row_finder_deinit) struct row_finder finder;

	row_finder_init(&finder, audit);
	for (uint32_t i = 0; i < graph->block_count; i++) {
		const struct block *block = placed[i].block;
		struct block_claims *claims = &all[block - graph->blocks];

		claims->overlaps = i && placed[i].address < insn_end(block_last(graph, placed[i - 1].block));
		claims->first = claim_at(&finder, placed[i].address);
		if (claims->first.fde)
			claims->verdict = unwind_judge(&subject, &finder.rows,
						       frame_before(frames, block_first(graph, block)),
						       placed[i].address);
		claims->last = claim_at(&finder, block_last(graph, block)->address);
	}
	return all;
}

static bool runs_on_from_call(const struct graph *graph, const struct edge *edge)
{
	const struct insn *insn = block_last(graph, &graph->blocks[edge->from]);

	for (int i = 0; insn && insn->op == OP_NOP && i < MOST_PADDING_INSNS; i++)
		insn = search_previous(graph, insn);
	return edge->kind == EDGE_NEXT && insn && (insn_is_call(insn) || insn->flow == FLOW_TRAP);
}

/*
 * An edge is doubted when the table describes different frames at its two ends, is at fault at the
 * far one, and there is a reason to believe the table.
 */
static bool is_doubtful(const struct function_audit *audit, const struct block_claims *claims,
			const struct edge *edge)
{
	const struct graph *graph = audit->graph;
	const struct claim *from = &claims[edge->from].last;
	const struct claim *to = &claims[edge->to].first;
	const struct verdict *verdict = &claims[edge->to].verdict;
	const struct insn *last = block_last(graph, &graph->blocks[edge->from]);

	/* Reading past the end of a jump table leads anywhere, even into the middle of an instruction. */
	if (claims[edge->to].overlaps && edge->kind != EDGE_NEXT && edge->kind != EDGE_TAKEN)
		return true;
	if (verdict->paths_disagree && edge->evidence == EVIDENCE_GUESS)
		return true;
	if (!verdict->faults || (from->layout == to->layout && from->ra_state == to->ra_state))
		return false;
	if (edge->evidence == EVIDENCE_GUESS || runs_on_from_call(graph, edge))
		return true;
	/* A part that the function jumps to is at fault, unless the whole file shows that it is another's. */
	if (edge->kind == EDGE_TAKEN && from->fde == audit->function->fde &&
	    to->fde->start == edge_target(graph, edge)->address)
		return false;
	if (from->fde != to->fde)
		return from->layout != to->layout;
	/* No compiler lets two different frames meet. An ordinary instruction may rightly change the row. */
	return verdict->paths_disagree && (last->flow != FLOW_NEXT || last->op == OP_NOP);
}

const bool *unwind_find_disputes(const struct function_audit *audit, const struct frame_analysis *frames,
				 const struct placed_block *placed)
{
	const struct graph *graph = audit->graph;
	const struct block_claims *claims = read_claims(audit, frames, placed);
	bool *disputed = arena_new(audit->scratch, bool, graph->block_count);
	uint32_t *pending = arena_new(audit->scratch, uint32_t, graph->block_count);
	uint32_t count = 0;

	for (const struct edge *edge = graph->successors; edge < graph->successors + graph->edge_count;
	     edge++) {
		if (!disputed[edge->to] && is_doubtful(audit, claims, edge)) {
			disputed[edge->to] = true;
			pending[count++] = edge->to;
		}
	}
	while (count) {
		const struct block *block = &graph->blocks[pending[--count]];

		for (uint32_t i = 0; i < block->successor_count; i++) {
			uint32_t next = block_successor(graph, block, i)->to;

			if (!disputed[next]) {
				disputed[next] = true;
				pending[count++] = next;
			}
		}
	}
	return disputed;
}
