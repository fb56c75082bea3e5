#include "program/references.h"

#include "flow/search.h"

enum {
	DEEPEST_CHAIN = 4
};

struct finder {
	const struct program *program;
	const struct graph *graph;
	struct arena *scratch;
	struct search search;
	reference_visitor *visit;
	void *context;
};

/* An address on its way through the registers. */
struct tracked {
	const struct insn *source;
	const struct insn *holder; /* the instruction that put it in its present register */
	uint64_t address;
	bool is_page;
	bool is_indexed; /* something was added to it: it is a table or an anchor, not a function */
	unsigned depth;
};

static void report(struct finder *finder, uint64_t target, uint64_t source, enum reference_kind kind,
		   uint32_t size)
{
	if (code_area_at(&finder->program->code, target))
		finder->visit(finder->context, &(struct reference){target, source, kind, size});
}

static void report_escape(struct finder *finder, const struct tracked *value)
{
	if (!value->is_page && !value->is_indexed)
		report(finder, value->address, value->source->address, REFERENCE_ESCAPES, 0);
}

static void follow(struct finder *finder, struct tracked value);

static void follow_into(struct finder *finder, struct tracked value, const struct insn *use)
{
	value.holder = use;
	value.depth++;
	if (value.depth <= DEEPEST_CHAIN && use->dst < REG_GENERAL_COUNT)
		follow(finder, value);
}

static void follow_sum(struct finder *finder, struct tracked value, const struct insn *use)
{
	bool adds_constant = use->op == OP_ADD && use->src2 == REG_NONE;

	if (value.is_page && !adds_constant)
		return;
	if (value.is_page) {
		value.address += (uint64_t)use->immediate;
		value.source = use;
	}
	value.is_indexed |= !value.is_page;
	value.is_page = false;
	follow_into(finder, value, use);
}

static void classify_use(struct finder *finder, const struct tracked *value, const struct insn *use)
{
	unsigned reg = value->holder->dst;
	const struct memory_access *memory = &use->memory;
	bool is_branch = use->flow == FLOW_INDIRECT_CALL || use->flow == FLOW_INDIRECT_JUMP;

	if (memory->kind && (memory->base == reg || memory->index == reg)) {
		uint64_t offset = value->is_page ? (uint64_t)memory->offset : 0;

		report(finder, value->address + offset, value->source->address, REFERENCE_DATA, 0);
	} else if (is_branch && use->target_reg == reg) {
		if (!value->is_page && !value->is_indexed)
			report(finder, value->address, use->address, REFERENCE_BRANCH, 0);
	} else if (use->op == OP_COPY || use->op == OP_SELECT || use->op == OP_SIGN) {
		follow_into(finder, *value, use);
	} else if (use->op == OP_ADD || use->op == OP_SUB) {
		follow_sum(finder, *value, use);
	} else if (use->flow == FLOW_NEXT && (use->op == OP_STORE || (use->writes && use->op == OP_OTHER))) {
		report_escape(finder, value);
	}
}

static void follow(struct finder *finder, struct tracked value)
{
	const struct machine *machine = finder->program->machine;
	unsigned reg = value.holder->dst;
	struct search_results uses;
	bool is_read = false;

	/* An address in the link register is returned to, which needs no landing pad. */
	if (reg == machine->link_register)
		return;
	if (!finder->search.graph)
		search_init(&finder->search, finder->graph, finder->scratch);
	search_uses(&finder->search, value.holder, reg, machine->arguments, &uses);
	for (uint32_t i = 0; i < uses.count; i++) {
		if (regset_has(uses.insns[i]->reads, reg)) {
			classify_use(finder, &value, uses.insns[i]);
			is_read |= uses.insns[i]->op != OP_SUB && uses.insns[i]->op != OP_COPY;
		}
	}
	/* After some other use, a value that is still in an argument register was only left there. */
	if (!is_read && regset_has(machine->arguments | machine->results, reg) &&
	    (uses.count || uses.at_boundary))
		report_escape(finder, &value);
}

static bool page_holds_code(const struct code *code, uint64_t page)
{
	const struct code_area *area = sorted_floor(SORTED(&code->areas), page + ADDRESS_PAGE_SIZE - 1);

	return area && code_area_end(area) > page;
}

/* A literal is data in the code, and may itself be a code address. */
static void examine_fixed_load(struct finder *finder, const struct insn *load)
{
	const struct program *program = finder->program;
	uint64_t slot = (uint64_t)load->memory.offset;
	struct tracked value = {.source = load, .holder = load};

	report(finder, slot, load->address, REFERENCE_DATA,
	       load->memory.index == REG_NONE ? load->memory.size : 0);
	if (program->image->header.e_type != ET_EXEC && !code_area_at(&program->code, slot))
		return; /* the relocation shows all that there is to know */
	if (load->op == OP_LOAD && load->dst < REG_GENERAL_COUNT && load->memory.index == REG_NONE &&
	    load->memory.size == program->image->pointer_size &&
	    pointers_read(&program->pointers, program->image, slot, &value.address) &&
	    code_area_at(&program->code, value.address))
		follow(finder, value);
}

static void examine_constant(struct finder *finder, const struct insn *insn)
{
	const struct program *program = finder->program;
	struct tracked value = {.source = insn, .holder = insn, .address = (uint64_t)insn->immediate};

	if (!address_set_has(&program->entries, value.address))
		return;
	if (insn->op == OP_CONSTANT && insn->dst < REG_GENERAL_COUNT)
		follow(finder, value);
	else if (insn->op == OP_STORE && insn->src == REG_NONE && insn->width == program->image->pointer_size)
		report_escape(finder, &value);
}

static void examine_address(struct finder *finder, const struct insn *insn)
{
	const struct code *code = &finder->program->code;
	struct tracked value = {insn,  insn, (uint64_t)insn->immediate, insn->attributes & INSN_PAGE,
				false, 0};

	if (insn->dst < REG_GENERAL_COUNT && (value.is_page ? page_holds_code(code, value.address)
							    : code_area_at(code, value.address) != NULL))
		follow(finder, value);
}

static void examine(struct finder *finder, const struct insn *insn)
{
	if (insn->op == OP_ADDRESS)
		examine_address(finder, insn);
	else if (insn_reads_fixed_address(insn))
		examine_fixed_load(finder, insn);
	else
		examine_constant(finder, insn);
}

void references_find(const struct program *program, const struct graph *graph, struct arena *scratch,
		     reference_visitor *visit, void *context)
{
	struct finder finder = {
		.program = program, .graph = graph, .scratch = scratch, .visit = visit, .context = context};

	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++)
		if (references_may_start_at(program, insn))
			examine(&finder, insn);
}

bool references_page_makes_entry(const struct program *program, const struct insn *page,
				 const struct insn *end)
{
	const struct insn *use = page + 1;

	if (!(page->attributes & INSN_PAGE))
		return false;
	while (use < end && use->flow == FLOW_NEXT && !regset_has(use->reads | use->writes, page->dst))
		use++;
	return use < end && use->op == OP_ADD && use->dst == page->dst && use->src == page->dst &&
	       use->src2 == REG_NONE &&
	       address_set_has(&program->entries, insn_target(page) + (uint64_t)use->immediate);
}
