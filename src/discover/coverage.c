/* Accounts for every executable byte: explored, padding, proven data, or unexplored with a reason. */
#include "discover/explorer.h"

enum {
	LONGEST_INERT_RUN = 2
};

/*
 * The linker's unused veneers, with the jump around them, can neither leave a function nor change its frame.
 * So they can hold no finding.
 */
static bool is_inert(const struct explorer *explorer, struct address_range range, bool is_in_function)
{
	const struct program *program = explorer->program;
	const struct machine *machine = program->machine;
	regset frame_registers = regset_of(machine->stack_pointer) | regset_of(machine->link_register);
	size_t first_stored = sorted_count_below(SORTED(&program->object->stored), range.start);
	unsigned straight = 0;
	struct insn insn;

	if (first_stored != sorted_count_below(SORTED(&program->object->stored), range.end))
		return false;
	for (uint64_t address = range.start; address < range.end; address = insn_end(&insn)) {
		code_decode(program->code, address, &insn);
		if (insn.flow == FLOW_TRAP || insn.op == OP_NOP ||
		    (insn.flow == FLOW_JUMP && !is_in_function)) {
			straight = 0;
			continue;
		}
		/* Clang lets the exception table point past the pad that starts a cold part. */
		if (insn.op == OP_PAD && object_start_at(program->object, address))
			continue;
		if (insn.flow != FLOW_NEXT || insn.pad || ++straight > LONGEST_INERT_RUN ||
		    (insn.writes & (is_in_function ? ~(regset)0 : frame_registers)))
			return false;
	}
	return true;
}

static void add_unexplored(struct explorer *explorer, struct address_range range)
{
	const struct program *program = explorer->program;
	uint64_t end = range.start;

	range.start = sweep_skip_filler(program, range);
	/* Finds the end of what is not padding. */
	for (uint64_t address = range.start; address < range.end;) {
		end = MIN(range.end, address + code_outline(program->code, address).length);
		address = sweep_skip_filler(program, (struct address_range){end, range.end});
	}
	if (range.start >= end)
		return;

	bool is_in_function = object_extent(program->object, range.start).covering;

	if (is_inert(explorer, (struct address_range){range.start, end}, is_in_function))
		return;

	const char *reason =
		is_in_function ? "no path from its function's entry" : "neither a function nor proven data";

	vector_push(&explorer->result->holes, (struct hole){range.start, end, reason});
	explorer->result->unexplored_bytes += end - range.start;
}

/* Data of unknown size reaches up to the next address that might be a function's. */
static uint64_t end_of_open_data(const struct explorer *explorer, size_t reference, uint64_t limit)
{
	const struct program *program = explorer->program;
	const struct exploration *result = explorer->result;
	uint64_t start = result->references.items[reference].target;

	limit = MIN(limit, object_extent(program->object, start).limit);
	for (uint64_t address = align_up(start + 1, program->machine->insn_alignment); address < limit;
	     address += program->machine->insn_alignment)
		if (code_pad_at(program->code, address))
			return address;
	return limit;
}

/* The first proven data that ends after the start of `rest`; empty, at its end, if there is none in it. */
static struct address_range next_data(const struct explorer *explorer, struct address_range rest,
				      uint64_t search_from)
{
	const struct program *program = explorer->program;
	const struct exploration *result = explorer->result;
	struct address_range data = {rest.end, rest.end};
	size_t index = sorted_count_below(SORTED(&program->object->data), rest.start + 1);

	if (index && program->object->data.items[index - 1].end > rest.start)
		return (struct address_range){rest.start, program->object->data.items[index - 1].end};
	if (index < program->object->data.count && program->object->data.items[index].start < rest.end)
		data = program->object->data.items[index];

	index = sorted_count_below(SORTED(&result->references), search_from);
	for (; index < result->references.count && result->references.items[index].target < data.start;
	     index++) {
		const struct reference *reference = &result->references.items[index];

		if (reference->kind != REFERENCE_DATA)
			continue;

		uint64_t end = reference->size ? reference->target + reference->size
					       : end_of_open_data(explorer, index, rest.end);

		if (end > rest.start)
			return (struct address_range){MAX(reference->target, rest.start), end};
	}
	return data;
}

/* Data may start with zeros, which were taken for padding. */
static uint64_t end_of_code_before(const struct explorer *explorer, uint64_t address)
{
	const struct code_area *area = code_area_at(explorer->program->code, address);
	unsigned step = explorer->program->machine->insn_alignment;

	while (address > area->address && !address_set_has(&explorer->result->covered, address - step))
		address -= step;
	return address;
}

static void settle_gap(struct explorer *explorer, struct address_range gap)
{
	const struct program *program = explorer->program;
	const struct code_area *area = code_area_at(program->code, gap.start);
	uint64_t search_from = end_of_code_before(explorer, gap.start);

	/* Without section headers, the code lies between the file's headers and its read-only data. */
	if (program->code->from_segments &&
	    (search_from == area->address) != (gap.end == code_area_end(area)))
		return;
	while (gap.start < gap.end) {
		struct address_range data = next_data(explorer, gap, search_from);

		add_unexplored(explorer, (struct address_range){gap.start, data.start});
		search_from = data.end;
		gap.start = align_up(data.end, program->machine->insn_alignment);
	}
}

/* With no size to go by, one function may have run on into another, which was then never entered. */
static void doubt_inner_address(struct explorer *explorer, uint64_t address)
{
	const struct program *program = explorer->program;
	struct exploration *result = explorer->result;

	if (address_set_has(&program->entries, address) || !address_set_has(&result->covered, address) ||
	    address_set_has(&result->jump_targets, address) ||
	    object_extent(program->object, address).covering)
		return;
	vector_push(&result->holes,
		    (struct hole){address, address + code_outline(program->code, address).length,
				  "address is taken, but no function starts there"});
}

static void abandon(struct explorer *explorer)
{
	struct exploration *result = explorer->result;

	result->functions.count = 0;
	result->references.count = 0;
	vector_for_each (area, &explorer->program->code->areas) {
		vector_push(&result->holes, (struct hole){area->address, code_area_end(area),
							  "functions share too much code"});
		result->unexplored_bytes += area->bytes.size;
	}
}

void coverage_settle(struct explorer *explorer)
{
	if (explorer->result->abandoned) {
		abandon(explorer);
		return;
	}
	vector_for_each (gap, &explorer->gaps)
		settle_gap(explorer, *gap);
	vector_for_each (reference, &explorer->result->references)
		if (reference->kind == REFERENCE_ESCAPES && !reference->is_number)
			doubt_inner_address(explorer, reference->target);
	vector_for_each (stored, &explorer->program->object->stored)
		if (stored->relocated)
			doubt_inner_address(explorer, stored->target);
}
