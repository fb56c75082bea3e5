/* Looks for functions in the code that nothing declares or calls. */
#include "discover/explorer.h"

#include "discover/build.h"
#include "discover/diversion.h"
#include "object/unwind_claims.h"

#define TYPE_PREFIX_SIGNATURE UINT32_C(0xc105cafe)

enum {
	TYPE_PREFIX_SIZE = 8,
	FUNCTION_ALIGNMENT = 16,
	GAPS_AHEAD = 8,
	LEADING_INSNS = 8,
	LARGEST_FIXED_LIBRARY = 1 << 20,
	/* Bounds the decoding that turns out to be in vain, in one gap. */
	WASTE_PER_BYTE = 4,
	SPARE_WASTE = 1 << 16,
};

struct sweep {
	struct explorer *explorer;
	const struct program *program;
	unsigned worker;
	struct address_range gap;
	struct unwind_claims claims;
	int64_t waste_left;
};

/* -fsanitize=function puts a signature and a hash of its type before each function. */
static bool is_type_prefix(const struct object *object, uint64_t address)
{
	uint64_t word;

	return object_read(object, address, sizeof(uint32_t), &word) && word == TYPE_PREFIX_SIGNATURE;
}

uint64_t sweep_skip_filler(const struct program *program, struct address_range range)
{
	for (;;) {
		range.start = code_skip_padding(program->code, range.start, range.end);
		if (range.start >= range.end || code_at(program->code, range.start).size == 0)
			return range.end;

		struct insn_outline insn = code_outline(program->code, range.start);
		uint64_t next = insn.flow == FLOW_TRAP ? range.start + insn.length
						       : diversion_skip(program->object, range);

		if (range.end - range.start == TYPE_PREFIX_SIZE &&
		    is_type_prefix(program->object, range.start))
			return range.end;
		if (next == range.start)
			return next;
		range.start = next;
	}
}

/* Nearly every function is followed by a gap, whose bytes have long left the cache. */
static void drop_filler(struct explorer *explorer)
{
	const struct program *program = explorer->program;
	size_t kept = 0;

	for (size_t i = 0; i < explorer->gaps.count; i++) {
		struct address_range gap = explorer->gaps.items[i];

		if (i + GAPS_AHEAD < explorer->gaps.count)
			__builtin_prefetch(
				code_at(program->code, explorer->gaps.items[i + GAPS_AHEAD].start).data);
		gap.start = sweep_skip_filler(program, gap);
		if (gap.start < gap.end)
			explorer->gaps.items[kept++] = gap;
	}
	explorer->gaps.count = kept;
}

void sweep_update_gaps(struct explorer *explorer)
{
	const struct address_set *covered = &explorer->result->covered;
	__typeof__(explorer->gaps) old_gaps = explorer->gaps;

	explorer->gaps = (__typeof__(explorer->gaps)){0};
	vector_for_each (old, &old_gaps) {
		for (struct address_range rest = *old; rest.start < rest.end;) {
			rest.start = address_set_find(covered, rest, false);

			struct address_range gap = {rest.start, address_set_find(covered, rest, true)};

			if (gap.start < gap.end)
				vector_push(&explorer->gaps, gap);
			rest.start = gap.end;
		}
	}
	vector_deinit(&old_gaps);
	drop_filler(explorer);
}

/* Random bytes seldom decode all the way to a return or to a call of something. */
static bool looks_like_function(const struct program *program, const struct function *function)
{
	const struct graph *graph = function_graph(function);

	if (function->implausible)
		return false;
	for (uint32_t i = 0; i < graph->block_count; i++) {
		const struct block *block = &graph->blocks[i];
		const struct insn *last = block_last(graph, block);

		if (block->exit == BLOCK_RETURNS || block->exit == BLOCK_TAIL_CALLS ||
		    (block->exit == BLOCK_DIES && (insn_is_call(last) || last->op == OP_SYSTEM_CALL)))
			return true;
	}
	/* A main loop has no exit at all. */
	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++)
		if (insn->flow == FLOW_CALL && address_set_has(&program->entries, insn_target(insn)))
			return true;
	return false;
}

/* A program for klibc calls its library at fixed addresses. Random bytes call anywhere. */
static bool is_in_fixed_library(const struct explorer *explorer, uint64_t address)
{
	struct address_range known = explorer->fixed_library;

	return !explorer->program->object->is_relocated && known.end &&
	       MAX(known.end, address) - MIN(known.start, address) < LARGEST_FIXED_LIBRARY;
}

static bool calls_only_code(const struct explorer *explorer, const struct function *function)
{
	const struct object *object = explorer->program->object;

	vector_for_each (lead, &function->leads)
		if (code_at(&object->code, lead->address).size == 0 &&
		    !object_import_at(object, lead->address) && !is_in_fixed_library(explorer, lead->address))
			return false;
	return true;
}

/* Zeros can be an instruction, but none that a function has. Haskell's tables before its code hold many. */
static bool runs_into_zeros(const struct code *code, uint64_t address)
{
	static const uint8_t zeros[sizeof(uint32_t)];

	for (unsigned i = 0; i < LEADING_INSNS; i++) {
		struct insn_outline insn = code_outline(code, address);

		if (insn.flow != FLOW_NEXT && insn.flow != FLOW_BRANCH)
			return false;
		if (insn.length <= sizeof zeros &&
		    memcmp(code_at(code, address).data, zeros, insn.length) == 0)
			return true;
		address += insn.length;
	}
	return false;
}

static bool try_function(struct sweep *sweep, uint64_t address)
{
	if (runs_into_zeros(sweep->program->code, address))
		return false;

	struct frame_claim claim = claimed_frame(&sweep->claims, address);

	/* What holds in the middle of a function is not known. At its start, the table may be wrong. */
	if ((claim.state == CLAIMS_FRAME || claim.is_signed) &&
	    !object_start_at(sweep->program->object, address))
		return false;

	const struct function *function = explorer_build(sweep->explorer, sweep->worker, address, true);

	if (!function)
		return false;
	if (!looks_like_function(sweep->program, function) || !calls_only_code(sweep->explorer, function)) {
		sweep->waste_left -= tracer_work(sweep->explorer->workers[sweep->worker].tracer);
		return false;
	}
	explorer_accept(sweep->explorer, sweep->worker, function, sweep->gap);
	return true;
}

/* The references to an address are sorted by kind, with data first. */
static const struct reference *reference_to(const struct sweep *sweep, uint64_t address)
{
	return sorted_find(SORTED(&sweep->explorer->result->references), address);
}

static bool starts_like_function(const struct sweep *sweep, uint64_t address)
{
	const struct program *program = sweep->program;
	const struct machine *machine = program->machine;
	struct insn insn;

	if (!code_decode(program->code, address, &insn) || insn.flow == FLOW_UNKNOWN || insn.op == OP_NOP)
		return false;
	if (insn.pad)
		return true;
	/* Where an instruction can start at any byte, only aligned places are worth a try. */
	if (address % machine->start_alignment != 0)
		return false;
	if (insn.op == OP_STORE && insn.memory.writeback == machine->stack_pointer)
		return true;

	struct span before = code_at(program->code, address - machine->fixed_length);

	return address % FUNCTION_ALIGNMENT == 0 && machine->fixed_length && before.size &&
	       machine->padding_length(before.data, machine->fixed_length);
}

static bool is_pointed_at(const struct sweep *sweep, uint64_t address)
{
	const struct object *object = sweep->program->object;

	return reference_to(sweep, address) || sorted_find(SORTED(&object->stored), address) ||
	       object_name_at(object, address) || object_start_at(object, address);
}

/* After something that is no function, the next place where one may well start. */
static uint64_t resynchronise(const struct sweep *sweep, struct address_range rest)
{
	unsigned step = sweep->program->machine->insn_alignment;

	for (uint64_t address = rest.start + step; address < rest.end; address += step)
		if (address_set_has(&sweep->explorer->result->covered, address) ||
		    is_pointed_at(sweep, address) || starts_like_function(sweep, address))
			return address;
	return rest.end;
}

/* Handles the start of an uncovered range, and gives the address to go on from. */
static uint64_t sweep_from(struct sweep *sweep, struct address_range rest)
{
	const struct reference *reference = reference_to(sweep, rest.start);
	const struct start *start = object_start_at(sweep->program->object, rest.start);
	bool is_read = reference && reference->kind == REFERENCE_DATA;

	if (start && start->end &&
	    (!sweep->explorer->sweeps_parts || address_set_has(&sweep->program->owned_parts, rest.start))) {
		struct address_range part = {rest.start, MIN(start->end, rest.end)};

		return address_set_find(&sweep->explorer->result->covered, part, true);
	}
	if (is_read && reference->size && code_at(sweep->program->code, rest.start + reference->size).size)
		return rest.start + reference->size;
	if (!is_read && !object_is_marked_data(sweep->program->object, rest.start) &&
	    try_function(sweep, rest.start))
		return rest.start;
	return resynchronise(sweep, rest);
}

void sweep_gap(void *context, unsigned worker, size_t index)
{
	struct explorer *explorer = context;
	const struct address_set *covered = &explorer->result->covered;
	struct address_range gap = explorer->gaps.items[index];
	struct sweep sweep = {
		.explorer = explorer,
		.program = explorer->program,
		.worker = worker,
		.gap = gap,
		.claims = {.object = explorer->program->object},
		.waste_left = SPARE_WASTE + WASTE_PER_BYTE * (int64_t)(gap.end - gap.start),
	};

	for (uint64_t address = gap.start; address < gap.end && sweep.waste_left > 0;) {
		uint64_t uncovered =
			address_set_find(covered, (struct address_range){address, gap.end}, false);

		address = sweep_skip_filler(sweep.program, (struct address_range){uncovered, gap.end});
		if (address < gap.end && !address_set_has(covered, address))
			address = sweep_from(&sweep, (struct address_range){address, gap.end});
	}
	unwind_claims_deinit(&sweep.claims);
}
