#include "program/program.h"

#include "program/callees.h"
#include "program/seeds.h"
#include "program/unwind_tables.h"

enum {
	MOST_INNER_STARTS = 16, /* starts inside a function can hide it from a search, but only so many */
};

static void note_well_known_names(struct program *program)
{
	vector_for_each (pointer, &program->pointers.by_slot)
		program->names_setjmp |= pointer->name && callee_name_returns_twice(pointer->name);
	vector_for_each (symbol, &program->symbols.by_address) {
		if (symbol->type != STT_FUNC)
			continue;
		if (callee_name_never_returns(symbol->name))
			address_set_add(&program->not_returning, symbol->address);
		if (callee_name_returns_twice(symbol->name)) {
			address_set_add(&program->returning_twice, symbol->address);
			program->names_setjmp = true;
		}
	}
}

static void note_final_call(struct program *program, uint64_t address, struct span bytes)
{
	struct insn_outline outline = program->machine->outline(bytes.data, bytes.size, address);
	struct insn call;

	if (outline.length != bytes.size)
		return;
	if (outline.flow == FLOW_CALL)
		map_insert(&program->final_callees, outline.target);
	else if (outline.flow == FLOW_INDIRECT_CALL && program_decode(program, address, &call) &&
		 callee_slot(&call, &call))
		map_insert(&program->final_callees, callee_slot(&call, &call));
}

static void find_final_callees(struct program *program)
{
	/* bl; on x86-64, a direct call and one through the GOT. */
	size_t shortest = program->machine->insn_alignment > 1 ? 4 : 5;
	size_t longest = program->machine->insn_alignment > 1 ? 4 : 6;

	vector_for_each (start, &program->starts) {
		for (size_t length = shortest; start->fde && length <= longest; length++) {
			struct span bytes =
				span_slice(code_at(&program->code, start->end - length), 0, length);

			if (bytes.data && start->end - start->address >= length)
				note_final_call(program, start->end - length, bytes);
		}
	}
}

void program_init(struct program *program, const struct image *image, const struct machine *machine)
{
	*program = (struct program){.image = image, .machine = machine};
	program->takes_addresses_as_numbers = image->header.e_type != ET_DYN && machine->insn_alignment == 1;
	symbols_load(&program->symbols, image);
	pointers_load(&program->pointers, image);
	unwind_tables_load(&program->unwind, image);
	code_init(&program->code, image, machine, &program->unwind);
	seeds_find_starts(program);
	sorted_index_init(&program->start_index, SORTED(&program->starts));
	seeds_find_stored_addresses(program);
	seeds_find_marked_data(program);
	seeds_find_patched_jumps(program);
	find_final_callees(program);

	address_set_init(&program->entries, &program->code);
	address_set_init(&program->listed_callees, &program->code);
	address_set_init(&program->returning, &program->code);
	address_set_init(&program->not_returning, &program->code);
	address_set_init(&program->returning_twice, &program->code);

	address_set_init(&program->ordinary_callees, &program->code);
	note_well_known_names(program);
	vector_for_each (start, &program->starts)
		if (!(start->flags & START_FRAGMENT))
			address_set_add(&program->entries, start->address);
}

void program_deinit(struct program *program)
{
	address_set_deinit(&program->entries);
	address_set_deinit(&program->listed_callees);
	address_set_deinit(&program->returning);
	address_set_deinit(&program->not_returning);
	address_set_deinit(&program->returning_twice);

	address_set_deinit(&program->ordinary_callees);
	map_deinit(&program->final_callees);
	vector_deinit(&program->starts);
	sorted_index_deinit(&program->start_index);
	vector_deinit(&program->patched_jumps);
	vector_deinit(&program->stored);
	vector_deinit(&program->data);
	cfi_table_deinit(&program->unwind);
	pointers_deinit(&program->pointers);
	symbols_deinit(&program->symbols);
	code_deinit(&program->code);
}

const struct start *program_start_at(const struct program *program, uint64_t address)
{
	return sorted_index_find(&program->start_index, address);
}

struct extent program_extent(const struct program *program, uint64_t address)
{
	const struct code_area *area = code_area_at(&program->code, address);

	if (!area)
		return (struct extent){.limit = address};

	size_t after = sorted_index_count_below(&program->start_index, address + 1);
	struct extent extent = {.limit = code_area_end(area)};

	if (after < program->starts.count)
		extent.limit = MIN(extent.limit, program->starts.items[after].address);
	if (after && program->starts.items[after - 1].address == address)
		extent.start = &program->starts.items[after - 1];
	for (size_t back = 1; back <= MIN(after, MOST_INNER_STARTS) && !extent.covering; back++)
		if (address < program->starts.items[after - back].end)
			extent.covering = &program->starts.items[after - back];
	if (extent.covering)
		extent.limit = MIN(extent.limit, extent.covering->end);
	return extent;
}

const struct start *program_start_covering(const struct program *program, uint64_t address)
{
	return program_extent(program, address).covering;
}

const char *program_name_at(const struct program *program, uint64_t address)
{
	const struct symbol *symbol = symbols_at(&program->symbols, address);

	if (symbol)
		return symbol->name;

	const struct start *start = program_start_at(program, address);

	return start ? start->name : NULL;
}

bool program_is_marked_data(const struct program *program, uint64_t address)
{
	const struct address_range *range = sorted_floor(SORTED(&program->data), address);

	return range && address < range->end;
}

bool program_decode(const struct program *program, uint64_t address, struct insn *insn)
{
	struct span bytes = code_at(&program->code, address);

	if (bytes.size)
		program->machine->decode(bytes.data, bytes.size, address, insn);
	return bytes.size != 0;
}

unsigned program_pad_at(const struct program *program, uint64_t address)
{
	struct insn insn;

	return program_decode(program, address, &insn) ? insn.pad : 0;
}
