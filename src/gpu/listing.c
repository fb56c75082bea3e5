/* A call goes through a pair of scalar registers, so their values are followed along every path. */
#include "gpu/listing.h"

#include "base/map.h"

#include <ctype.h>

enum {
	SCALAR_REGISTERS = 128,
	PAIRS = SCALAR_REGISTERS / 2,
	MOST_PASSES = 64, /* compiled code needs a few */
};

/* Scalar registers, from `first` up to but without `end`. */
struct registers {
	unsigned first;
	unsigned end;
};

struct value {
	const struct gpu_reference *reference; /* whose target it is; NULL if it is not known */
	bool is_slot;                          /* it is only the address of that target's slot in the GOT */
};

struct state {
	bool is_reached;
	struct value pairs[PAIRS];
};

struct tracker {
	const struct gpu_links *links;
	struct gpu_references references;
	struct state now;
	VECTOR(struct state) joins; /* at the addresses that jumps may lead to */
	struct map join_indices;
	bool changed; /* a join has, in this pass */
};

static void add_line(void *context, const struct disasm_line *line)
{
	struct gpu_listing *listing = context;
	struct gpu_instruction instruction = {.line = *line};

	if (line->text)
		instruction.line.text = arena_string(&listing->texts, line->text);
	vector_push(&listing->instructions, instruction);
}

/* Reads "s4" or "s[4:5]" at an operand's place in the text. Any other operand gives none. */
static struct registers scalar_operand(const char *text, unsigned position)
{
	for (unsigned i = 0; text && i <= position; i++)
		text = strchr(text + 1, ' ');
	if (!text || text[1] != 's')
		return (struct registers){0};

	const char *digits = text + (text[2] == '[' ? 3 : 2);
	char *rest;

	if (!isdigit((unsigned char)*digits))
		return (struct registers){0};

	unsigned long first = strtoul(digits, &rest, 10);
	unsigned long last = *rest == ':' ? strtoul(rest + 1, NULL, 10) : first;

	return first <= last && last < SCALAR_REGISTERS ? (struct registers){first, last + 1}
							: (struct registers){0};
}

static bool is_call(const char *text)
{
	return string_starts_with(text, "s_swappc_b64") || string_starts_with(text, "s_swap_pc_i64");
}

static bool is_jump(const char *text)
{
	return string_starts_with(text, "s_setpc_b64") || string_starts_with(text, "s_set_pc_i64");
}

static bool ends_path(const char *text)
{
	return is_jump(text) || string_starts_with(text, "s_branch") || string_starts_with(text, "s_endpgm");
}

static void forget(struct tracker *tracker, struct registers written)
{
	for (unsigned i = written.first; i < written.end; i++)
		tracker->now.pairs[i / 2] = (struct value){0};
}

static bool is_pair(struct registers registers)
{
	return registers.first % 2 == 0 && registers.end == registers.first + 2;
}

static struct value value_of(const struct tracker *tracker, struct registers source)
{
	return is_pair(source) ? tracker->now.pairs[source.first / 2] : (struct value){0};
}

static bool are_equal(struct value left, struct value right)
{
	return left.reference && right.reference && left.is_slot == right.is_slot &&
	       left.reference->target.address == right.reference->target.address &&
	       left.reference->target.import == right.reference->target.import;
}

static struct state *join_at(const struct tracker *tracker, uint64_t address)
{
	const uint64_t *index = map_find(&tracker->join_indices, address);

	return index ? &tracker->joins.items[*index] : NULL;
}

/* A join keeps what holds on all the paths that reach it. */
static void flow_to(struct tracker *tracker, struct state *join)
{
	if (!join || !tracker->now.is_reached)
		return;
	if (!join->is_reached) {
		*join = tracker->now;
		tracker->changed = true;
	}
	for (size_t i = 0; i < PAIRS; i++) {
		if (join->pairs[i].reference && !are_equal(join->pairs[i], tracker->now.pairs[i])) {
			join->pairs[i] = (struct value){0};
			tracker->changed = true;
		}
	}
}

/* The reference that this instruction is a step of, or NULL. */
static const struct gpu_reference *reference_around(const struct tracker *tracker,
						    const struct disasm_line *line)
{
	size_t next = sorted_count_below(SORTED(&tracker->references.by_address), line->address + 1);

	for (size_t i = next ? next - 1 : 0; i <= next && i < tracker->references.by_address.count; i++) {
		const struct gpu_reference *reference = &tracker->references.by_address.items[i];

		if (line->address >= reference->start && line->address < reference->end)
			return reference;
	}
	return NULL;
}

static void follow_jump(struct tracker *tracker, struct gpu_instruction *instruction)
{
	const char *text = instruction->line.text;
	struct gpu_place target = {0};

	if (is_call(text) || is_jump(text)) {
		struct value value = value_of(tracker, scalar_operand(text, is_call(text)));

		if (!value.reference || value.is_slot)
			return;
		target = value.reference->target;
	} else if (!gpu_branch_target(&instruction->line, &target.address)) {
		return;
	}
	instruction->callee = gpu_place_name(tracker->links, target);
	if (!is_call(text) && !target.import)
		flow_to(tracker, join_at(tracker, target.address));
}

static void follow_writes(struct tracker *tracker, const char *text)
{
	struct registers first = scalar_operand(text, 0);
	struct registers second = scalar_operand(text, 1);
	struct value source = value_of(tracker, second);

	forget(tracker, first);
	/* A vector instruction's second operand may take its carry. */
	if (string_starts_with(text, "v_") && !string_starts_with(text, "v_mov_"))
		forget(tracker, second);
	if (is_pair(first) && string_starts_with(text, "s_mov_b64"))
		tracker->now.pairs[first.first / 2] = source;
	else if (is_pair(first) && source.is_slot && string_starts_with(text, "s_load_"))
		tracker->now.pairs[first.first / 2] = (struct value){source.reference, false};
}

static void step(struct tracker *tracker, struct gpu_instruction *instruction)
{
	const struct disasm_line *line = &instruction->line;
	const struct gpu_reference *reference = reference_around(tracker, line);

	instruction->callee = NULL;
	if (!line->text)
		return;
	follow_jump(tracker, instruction);
	if (ends_path(line->text))
		tracker->now = (struct state){0};
	else
		follow_writes(tracker, line->text);
	if (reference && line->address == reference->address)
		instruction->referent = gpu_place_name(tracker->links, reference->target);
	if (reference && line->address + line->bytes.size >= reference->end)
		tracker->now.pairs[reference->pair / 2] =
			(struct value){reference, reference->is_through_got};
}

static void make_pass(struct tracker *tracker, struct gpu_listing *listing)
{
	tracker->changed = false;
	tracker->now = (struct state){.is_reached = true};
	vector_for_each (instruction, &listing->instructions) {
		struct state *join = join_at(tracker, instruction->line.address);

		flow_to(tracker, join);
		if (join)
			tracker->now = *join;
		step(tracker, instruction);
	}
}

static void add_join(struct tracker *tracker, const struct gpu_function *function, uint64_t address)
{
	if (address - function->address >= function->code.size || join_at(tracker, address))
		return;
	*map_insert(&tracker->join_indices, address) = tracker->joins.count;
	vector_push(&tracker->joins, (struct state){0});
}

static void name_targets(struct gpu_listing *listing, const struct gpu_links *links,
			 const struct gpu_function *function)
{
	struct tracker tracker = {.links = links, .changed = true};
	uint64_t target;

	gpu_references_find(&tracker.references, links, function);
	vector_for_each (reference, &tracker.references.by_address)
		add_join(&tracker, function, reference->target.address);
	vector_for_each (instruction, &listing->instructions)
		if (tracker.references.by_address.count && gpu_branch_target(&instruction->line, &target))
			add_join(&tracker, function, target);
	for (int pass = 0; tracker.changed && pass < MOST_PASSES; pass++)
		make_pass(&tracker, listing);
	vector_for_each (instruction, &listing->instructions)
		if (tracker.changed)
			instruction->callee = NULL;
	vector_deinit(&tracker.joins);
	map_deinit(&tracker.join_indices);
	gpu_references_deinit(&tracker.references);
}

bool gpu_listing_make(struct gpu_listing *listing, const struct gpu_links *links,
		      const struct gpu_function *function, struct disassembler *disassembler,
		      struct error *error)
{
	*listing = (struct gpu_listing){0};

	bool done =
		gpu_function_disassemble(links->functions, function, disassembler, add_line, listing, error);

	name_targets(listing, links, function);
	return done;
}

void gpu_listing_deinit(struct gpu_listing *listing)
{
	vector_deinit(&listing->instructions);
	arena_deinit(&listing->texts);
}
