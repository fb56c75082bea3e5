#include "checks/pauth/leaks.h"

#include "checks/pauth/probe.h"
#include "checks/pauth/rules.h"
#include "flow/search.h"

#define CANNOT_LEAK UINT64_MAX

enum {
	LONGEST_WITNESS = 6
};

/*
 * For each register, CANNOT_LEAK, or else the registers whose present value is checked on every path
 * before this one's is seen. That matters at a copy: a check of either then covers both.
 */
struct leak_state {
	regset guards[REG_GENERAL_COUNT];
};

struct leak_checker {
	struct function_audit *audit;
	const uint8_t *sources;
	regset *exposed; /* by instruction: the registers that can leak after it */
	struct search search;
	bool has_oracle;
};

static void set_guards(struct leak_state *state, regset registers, regset guards)
{
	regset_for_each (reg, registers & REGSET_GENERAL)
		state->guards[reg] = guards;
}

static void start(void *context __attribute__((unused)), void *state, const struct block *block)
{
	set_guards(state, REGSET_GENERAL, block->exit == BLOCK_STAYS ? CANNOT_LEAK : 0);
}

/* The register that the instruction, or the sequence that it starts, faults on if it is spoilt. */
static unsigned checked_register(const struct graph *graph, const struct insn *insn)
{
	if (insn->target_reg != REG_NONE)
		return probe_by_branch(insn);
	if (insn->op != OP_XOR && insn->op != OP_COPY)
		return probe_by_load(insn);

	struct probe_sequence probe = probe_by_sequence(graph, graph_block_of(graph, insn));

	return probe.first == insn ? probe.pointer : REG_NONE;
}

static void note_check(struct leak_state *state, unsigned checked)
{
	for (unsigned reg = 0; reg < REG_GENERAL_COUNT; reg++)
		state->guards[reg] |= regset_of(checked);
	set_guards(state, regset_of(checked), CANNOT_LEAK);
}

static void note_writes(struct leak_state *state, regset writes)
{
	for (unsigned reg = 0; reg < REG_GENERAL_COUNT; reg++)
		if (state->guards[reg] != CANNOT_LEAK)
			state->guards[reg] &= ~writes;
	set_guards(state, writes, CANNOT_LEAK);
}

static void note_copy(struct leak_state *state, unsigned dst, unsigned source)
{
	for (unsigned reg = 0; reg < REG_GENERAL_COUNT; reg++)
		if (regset_has(state->guards[reg], dst))
			state->guards[reg] |= regset_of(source);

	regset guards = state->guards[source] & state->guards[dst];

	state->guards[source] = regset_has(guards, source) ? CANNOT_LEAK : guards;
	if (dst != source)
		note_writes(state, regset_of(dst));
}

static unsigned source_of(const struct leak_checker *checker, const struct insn *insn)
{
	bool only_moves = insn->dst < REG_GENERAL_COUNT && !(insn->attributes & INSN_WRITES_FLAGS);

	return only_moves ? checker->sources[insn - checker->audit->graph->insns] : REG_NONE;
}

static void step(void *context, void *opaque_state, const struct insn *insn)
{
	const struct leak_checker *checker = context;
	struct leak_state *state = opaque_state;
	unsigned source = source_of(checker, insn);
	unsigned checked = checked_register(checker->audit->graph, insn);

	if (insn->flow == FLOW_TRAP) {
		set_guards(state, REGSET_GENERAL, CANNOT_LEAK);
	} else if (source < REG_GENERAL_COUNT) {
		note_copy(state, insn->dst, source);
		set_guards(state, insn->reads & ~regset_of(source), 0);
	} else {
		if (insn_is_call(insn))
			set_guards(state, REGSET_GENERAL, 0);
		note_writes(state, insn->writes);
		set_guards(state, insn->reads, 0);
	}
	if (checked != REG_NONE)
		note_check(state, checked);
}

static bool join(void *context __attribute__((unused)), void *into_state, const void *from_state,
		 unsigned loop_rounds __attribute__((unused)))
{
	struct leak_state *into = into_state;
	const struct leak_state *from = from_state;
	bool changed = false;

	for (unsigned reg = 0; reg < REG_GENERAL_COUNT; reg++) {
		changed |= (into->guards[reg] & ~from->guards[reg]) != 0;
		into->guards[reg] &= from->guards[reg];
	}
	return changed;
}

static const struct domain leak_domain = {
	.state_size = sizeof(struct leak_state),
	.backward = true,
	.start = start,
	.step = step,
	.join = join,
};

static void note_oracle(void *context, const void *opaque_state, const struct insn *insn)
{
	struct leak_checker *checker = context;
	const struct leak_state *state = opaque_state;

	if (insn->op == OP_AUTHENTICATE && insn->dst != REG_NONE && state->guards[insn->dst] != CANNOT_LEAK)
		checker->has_oracle = true;
}

static void note_exposure(void *context, const void *opaque_state, const struct insn *insn)
{
	struct leak_checker *checker = context;
	const struct leak_state *state = opaque_state;

	for (unsigned reg = 0; reg < REG_GENERAL_COUNT; reg++)
		if (state->guards[reg] != CANNOT_LEAK)
			checker->exposed[insn - checker->audit->graph->insns] |= regset_of(reg);
}

static bool leaks_after(const struct leak_checker *checker, const struct insn *insn, unsigned reg)
{
	return regset_has(checker->exposed[insn - checker->audit->graph->insns], reg);
}

static bool leaks_at(const struct leak_checker *checker, const struct insn *insn, unsigned reg)
{
	const struct graph *graph = checker->audit->graph;

	if (checked_register(graph, insn) == reg)
		return false;
	if (source_of(checker, insn) == reg)
		return leaks_after(checker, insn, insn->dst);
	return regset_has(insn->reads, reg) || graph_exit_at(graph, insn) != BLOCK_STAYS ||
	       (insn_is_call(insn) && !regset_has(insn->writes, reg));
}

/* The nearest instruction that `reg` leaks at or through, on a path that starts after `from`. */
static const struct insn *find_leak(struct leak_checker *checker, const struct insn *from, unsigned reg)
{
	const struct graph *graph = checker->audit->graph;
	struct search *search = &checker->search;
	const struct block *block = graph_block_of(graph, from);
	const struct insn *insn = from + 1;
	uint32_t queued = 0;

	search->number++;
	for (uint32_t next = 0; search->steps_left > 0; next++) {
		bool goes_on = true;

		for (; goes_on && insn <= block_last(graph, block); insn++, search->steps_left--) {
			if (insn->flow != FLOW_TRAP && leaks_at(checker, insn, reg))
				return insn;
			goes_on = insn->flow != FLOW_TRAP && checked_register(graph, insn) != reg &&
				  !regset_has(insn->writes, reg) && leaks_after(checker, insn, reg);
		}
		for (uint32_t i = 0; goes_on && i < block->successor_count; i++, search->steps_left--) {
			uint32_t successor = block_successor(graph, block, i)->to;

			if (search->visited[successor] != search->number)
				search->queue[queued++] = successor;
			search->visited[successor] = search->number;
		}
		if (next == queued)
			break;
		block = &graph->blocks[search->queue[next]];
		insn = block_first(graph, block);
	}
	return NULL;
}

static const char *describe_leak(const struct insn *insn, unsigned reg)
{
	if (insn->op == OP_STORE && (insn->src == reg || insn->src2 == reg))
		return "is stored here";
	if (insn->flow == FLOW_RETURN)
		return "is left for the caller here";
	if (insn_is_call(insn) || !regset_has(insn->reads, reg))
		return "is left for the callee here";
	return "is read here";
}

static void report_oracle(struct leak_checker *checker, const struct insn *insn)
{
	struct function_audit *audit = checker->audit;
	const struct machine *machine = audit->machine;
	unsigned reg = insn->dst;

	audit_report(audit, &rule_authentication_oracle, insn->address);
	for (unsigned length = 0; length < LONGEST_WITNESS; length++) {
		insn = find_leak(checker, insn, reg);
		if (!insn)
			return;
		if (source_of(checker, insn) != reg) {
			audit_add_witness(audit->log, insn->address, "%s %s, unchecked",
					  machine->register_name(reg), describe_leak(insn, reg));
			return;
		}
		audit_add_witness(audit->log, insn->address, "%s is copied from %s here",
				  machine->register_name(insn->dst), machine->register_name(reg));
		reg = insn->dst;
	}
}

bool leaks_check(struct function_audit *audit, const uint8_t *sources)
{
	const struct graph *graph = audit->graph;
	struct leak_checker checker = {
		.audit = audit,
		.sources = sources,
		.exposed = arena_new(audit->scratch, regset, graph->insn_count),
	};
	struct solution solution;

	if (!audit_solve(audit, &solution, &leak_domain, &checker))
		return false;
	for (const struct block *block = graph->blocks; block < graph->blocks + graph->block_count; block++)
		if (block->ops & OP_BIT(OP_AUTHENTICATE))
			solution_replay_block(&solution, block, note_oracle, &checker);
	if (!checker.has_oracle)
		return true;
	solution_replay(&solution, note_exposure, &checker);
	search_init(&checker.search, graph, audit->scratch);
	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++)
		if (insn->op == OP_AUTHENTICATE && leaks_after(&checker, insn, insn->dst))
			report_oracle(&checker, insn);
	return true;
}
