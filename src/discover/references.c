#include "discover/references.h"

#include "flow/search.h"

enum {
	DEEPEST_CHAIN = 4,
	FARTHEST_PIECE = 64,    /* instructions */
	FARTHEST_MEMBER = 1024, /* bytes from the start of some data to a constant place in it */
};

struct finder {
	const struct function *function;
	const struct object *object;
	struct search search;
	bool follows_number;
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
	uint64_t displacement; /* the constants among what was added */
};

static void report(struct finder *finder, uint64_t target, uint64_t source, enum reference_kind kind,
		   uint32_t size)
{
	if (code_area_at(&finder->object->code, target))
		finder->visit(finder->context,
			      &(struct reference){target, source, kind, size, finder->follows_number});
}

/* AddressSanitizer puts the function's own address in its frame, after a magic word, for its reports alone.
 */
static bool names_sanitized_frame(const struct function *function, uint64_t address)
{
	const int64_t magic = 0x41b58ab3;

	for (uint32_t i = 0; address == function->address && i < function->insn_count; i++) {
		const struct insn *insn = &function->insns[i];

		if (insn->immediate == (insn->op == OP_INSERT ? magic >> insn->shift : magic))
			return true;
	}
	return false;
}

static void report_escape(struct finder *finder, const struct tracked *value)
{
	if (!value->is_page && !value->is_indexed && !names_sanitized_frame(finder->function, value->address))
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
	} else {
		value.displacement +=
			use->op == OP_ADD ? (uint64_t)use->immediate : -(uint64_t)use->immediate;
	}
	value.is_indexed |= !value.is_page;
	value.is_page = false;
	follow_into(finder, value, use);
}

/* An unknown operation may put it anywhere, even in a vector register that is not tracked. */
static bool may_keep_value(const struct insn *use)
{
	return use->op == OP_STORE ||
	       (use->op == OP_OTHER && (use->writes || !(use->attributes & INSN_WRITES_FLAGS)));
}

/* A literal is data in the code, and may itself be a code address. */
static void follow_literal(struct finder *finder, const struct insn *load, uint64_t slot, unsigned depth)
{
	const struct object *object = finder->object;
	struct tracked value = {.source = load, .holder = load, .depth = depth + 1};

	if ((object->is_relocated || !object->is_linked) && !code_area_at(&object->code, slot))
		return; /* the relocation shows all that there is to know */
	if (load->op == OP_LOAD && load->dst < REG_GENERAL_COUNT && load->memory.index == REG_NONE &&
	    load->memory.size == object->pointer_size && depth < DEEPEST_CHAIN &&
	    object_read_pointer(object, slot, &value.address) && code_area_at(&object->code, value.address))
		follow(finder, value);
}

/*
 * Where the data starts that an access goes to. An address from which it is far away is only an anchor, and
 * may be a label in code:
 *
 *	lea 1f(%rip),%rax
 * 1:	movzwl table-1b(%rax,%rcx,2),%ecx
 */
static uint64_t start_of_data(const struct tracked *value, const struct memory_access *memory)
{
	uint64_t distance = value->displacement + (uint64_t)memory->offset;
	bool is_near = distance + FARTHEST_MEMBER <= 2 * (uint64_t)FARTHEST_MEMBER;

	return is_near && !value->is_page ? value->address : value->address + distance;
}

static void classify_use(struct finder *finder, const struct tracked *value, const struct insn *use)
{
	unsigned reg = value->holder->dst;
	const struct memory_access *memory = &use->memory;
	bool is_branch = use->flow == FLOW_INDIRECT_CALL || use->flow == FLOW_INDIRECT_JUMP;

	if (memory->kind && (memory->base == reg || memory->index == reg)) {
		uint64_t data = start_of_data(value, memory);

		report(finder, data, value->source->address, REFERENCE_DATA, 0);
		if (!value->is_indexed && code_area_at(&finder->object->code, data))
			follow_literal(finder, use, value->address + (uint64_t)memory->offset, value->depth);
	} else if (is_branch && use->target_reg == reg) {
		if (!value->is_page && !value->is_indexed)
			report(finder, value->address, use->address, REFERENCE_BRANCH, 0);
	} else if (use->op == OP_COPY || use->op == OP_SELECT || use->op == OP_SIGN) {
		follow_into(finder, *value, use);
	} else if (use->op == OP_ADD || use->op == OP_SUB) {
		follow_sum(finder, *value, use);
	} else if (use->flow == FLOW_NEXT && may_keep_value(use)) {
		report_escape(finder, value);
	}
}

static void follow(struct finder *finder, struct tracked value)
{
	const struct machine *machine = finder->object->machine;
	unsigned reg = value.holder->dst;
	struct search_results uses;
	bool is_read = false;

	/* An address in the link register is returned to, which needs no landing pad. */
	if (reg == machine->link_register)
		return;
	if (!finder->search.graph)
		search_init(&finder->search, function_graph(finder->function),
			    &finder->function->store->graph_arena);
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

static void examine_fixed_load(struct finder *finder, const struct insn *load)
{
	uint64_t slot = (uint64_t)load->memory.offset;

	report(finder, slot, load->address, REFERENCE_DATA,
	       load->memory.index == REG_NONE ? load->memory.size : 0);
	follow_literal(finder, load, slot, 0);
}

static void examine_constant(struct finder *finder, const struct insn *insn)
{
	const struct object *object = finder->object;
	struct tracked value = {.source = insn, .holder = insn, .address = (uint64_t)insn->immediate};

	finder->follows_number = true;
	if (insn->op == OP_CONSTANT && insn->dst < REG_GENERAL_COUNT)
		follow(finder, value);
	else if (insn->op == OP_STORE && insn->src == REG_NONE && insn->width == object->pointer_size)
		report_escape(finder, &value);
}

/* The large code model puts an address together from pieces, the highest last. */
static void examine_pieces(struct finder *finder, const struct insn *last)
{
	const struct insn *first = finder->function->insns;
	struct tracked value = {.source = last, .holder = last};

	for (const struct insn *insn = last; insn >= first && last - insn < FARTHEST_PIECE; insn--) {
		if (!regset_has(insn->writes, last->dst))
			continue;
		if (insn->op != OP_INSERT && insn->op != OP_CONSTANT)
			return;
		value.address |= (uint64_t)insn->immediate << (insn->op == OP_INSERT ? insn->shift : 0);
		if (insn->op == OP_CONSTANT || insn == first)
			break;
	}
	finder->follows_number = true;
	if (code_area_at(&finder->object->code, value.address))
		follow(finder, value);
}

static void examine_address(struct finder *finder, const struct insn *insn)
{
	const struct code *code = &finder->object->code;
	struct tracked value = {.source = insn,
				.holder = insn,
				.address = insn_target(insn),
				.is_page = insn->attributes & INSN_PAGE};

	if (insn->dst < REG_GENERAL_COUNT && (value.is_page ? page_holds_code(code, value.address)
							    : code_area_at(code, value.address) != NULL))
		follow(finder, value);
}

static void examine(struct finder *finder, const struct insn *insn)
{
	finder->follows_number = false;
	if (insn->op == OP_ADDRESS)
		examine_address(finder, insn);
	else if (insn->op == OP_INSERT)
		examine_pieces(finder, insn);
	else if (insn_reads_fixed_address(insn))
		examine_fixed_load(finder, insn);
	else
		examine_constant(finder, insn);
}

/* Whether the instruction makes a page, which is then used up to make the address of a known function. */
static bool makes_entry(const struct function *function, const struct insn *page)
{
	const struct insn *end = function->insns + function->insn_count;
	const struct insn *use = page + 1;

	if (!(page->attributes & INSN_PAGE))
		return false;
	while (use < end && use->flow == FLOW_NEXT && !regset_has(use->reads | use->writes, page->dst))
		use++;
	return use < end && use->op == OP_ADD && use->dst == page->dst && use->src == page->dst &&
	       use->src2 == REG_NONE &&
	       address_set_has(&function->program->entries, insn_target(page) + (uint64_t)use->immediate);
}

void references_find(const struct function *function, bool to_entries, reference_visitor *visit,
		     void *context)
{
	struct finder finder = {function, function->program->object, .visit = visit, .context = context};

	vector_for_each (index, &function->address_makers)
		if (to_entries || !makes_entry(function, &function->insns[*index]))
			examine(&finder, &function->insns[*index]);
	finder.follows_number = false;
	for (size_t i = 0; i < function->computed_count; i++) {
		const struct computed_branch *computed = &function->computed[i];
		bool is_branch = code_outline(&finder.object->code, computed->source).flow != FLOW_NEXT;

		report(&finder, computed->target, computed->source,
		       is_branch ? REFERENCE_BRANCH : REFERENCE_ESCAPES, 0);
	}
}
