#include "object/code.h"

#include "elf/symbols.h"

enum {
	WIDEST_GAP_IN_CORE = 256
};

static void add_area(struct code *code, uint64_t address, struct span bytes)
{
	uint64_t misalignment = -address & ((1U << code->alignment_shift) - 1);

	/* A kernel module has one-byte placeholders for its PLT. */
	if (bytes.size >= misalignment + (1U << code->alignment_shift))
		vector_push(&code->areas,
			    (struct code_area){address + misalignment,
					       span_slice(bytes, misalignment, bytes.size - misalignment),
					       0});
}

static void add_sections(struct code *code, const struct image *image)
{
	const uint64_t flags = SHF_ALLOC | SHF_EXECINSTR;

	vector_for_each (section, &image->sections) {
		/* The bytes that run are the segment's, whatever the section header says. */
		struct span loaded = image_bytes_at(image, section->header.sh_addr);

		loaded.size = MIN(loaded.size, section->bytes.size);
		if ((section->header.sh_flags & flags) == flags)
			add_area(code, section->header.sh_addr, loaded);
	}
}

/* Drops what overlaps an earlier area or repeats the file's bytes, as only a damaged file does. */
static void drop_overlaps(struct code *code, size_t file_size)
{
	size_t kept = 0;
	size_t bytes_left = file_size;

	vector_for_each (area, &code->areas) {
		if (area->bytes.size > bytes_left ||
		    (kept && area->address < code_area_end(&code->areas.items[kept - 1])))
			continue;
		bytes_left -= area->bytes.size;
		code->areas.items[kept++] = *area;
	}
	code->areas.count = kept;
}

static bool is_close_to_next(const struct code_area *area)
{
	return area[1].address - code_area_end(area) <= WIDEST_GAP_IN_CORE;
}

static void number_positions(struct code *code)
{
	const struct code_area *first = code->largest;
	const struct code_area *last = code->largest;

	while (first != code->areas.items && is_close_to_next(first - 1))
		first--;
	while (last != vector_last(&code->areas) && is_close_to_next(last))
		last++;
	vector_for_each (area, &code->areas) {
		uint64_t end = area >= first && area < last ? area[1].address : code_area_end(area);

		area->first_position = code->position_count;
		code->position_count += ((end - area->address - 1) >> code->alignment_shift) + 1;
	}
	code->core = (struct code_core){first->address, code_area_end(last) - first->address,
					first->first_position};
}

/* The first `section_count` areas are sorted. */
static void add_if_stray(struct code *code, const struct image *image, size_t section_count, uint64_t start,
			 uint64_t size)
{
	const struct code_area *area = sorted_floor(code->areas.items, section_count, sizeof *area, start);

	if (area && start < code_area_end(area))
		return;

	const struct region *region = image_region_at(image, start);

	if (region && region->executable)
		add_area(code, start, span_slice(image_bytes_at(image, start), 0, size));
}

static void add_stray_functions(struct code *code, const struct image *image, const struct cfi_table *unwind,
				const struct symbols *symbols)
{
	size_t section_count = code->areas.count;

	vector_for_each (fde, &unwind->fdes)
		add_if_stray(code, image, section_count, fde->start, fde->end - fde->start);
	vector_for_each (symbol, &symbols->by_address)
		if (symbol_is_function(symbol))
			add_if_stray(code, image, section_count, symbol->address, symbol->size);
	sorted_sort(SORTED(&code->areas));
}

void code_init(struct code *code, const struct image *image, const struct machine *machine,
	       const struct cfi_table *unwind, const struct symbols *symbols)
{
	*code = (struct code){.machine = machine,
			      .alignment_shift = (unsigned)__builtin_ctz(machine->insn_alignment)};
	add_sections(code, image);
	code->from_segments = code->areas.count == 0 && !image_find_section_of_type(image, SHT_PROGBITS);
	vector_for_each (region, &image->regions)
		if (code->from_segments && region->executable)
			add_area(code, region->address, region->bytes);
	sorted_sort(SORTED(&code->areas));
	if (unwind)
		add_stray_functions(code, image, unwind, symbols);
	drop_overlaps(code, image->bytes.size);
	vector_for_each (area, &code->areas)
		if (!code->largest || area->bytes.size > code->largest->bytes.size)
			code->largest = area;
	if (!code->largest)
		return;
	number_positions(code);
	code->pages = (struct address_range){code->areas.items[0].address & -(uint64_t)ADDRESS_PAGE_SIZE,
					     code_area_end(vector_last(&code->areas))};
}

void code_deinit(struct code *code)
{
	vector_deinit(&code->areas);
}

const struct code_area *code_search_areas(const struct code *code, uint64_t address)
{
	const struct code_area *area = code->largest;

	/* The PLT usually comes just before .text. */
	if (area && area != code->areas.items && address - area[-1].address < area[-1].bytes.size)
		return area - 1;
	area = sorted_floor(SORTED(&code->areas), address);
	return area && address - area->address < area->bytes.size ? area : NULL;
}

uint64_t code_skip_padding(const struct code *code, uint64_t address, uint64_t limit)
{
	struct span bytes = code_at(code, address);
	size_t available = address < limit ? MIN(bytes.size, limit - address) : 0;
	size_t skipped = 0;

	while (skipped < available) {
		size_t length = code->machine->padding_length(bytes.data + skipped, available - skipped);

		if (length == 0)
			break;
		skipped += length;
	}
	return MIN(address + skipped, limit);
}

bool code_decode(const struct code *code, uint64_t address, struct insn *insn)
{
	struct span bytes = code_at(code, address);

	if (bytes.size)
		code->machine->decode(bytes.data, bytes.size, address, insn);
	return bytes.size != 0;
}

struct insn_outline code_outline(const struct code *code, uint64_t address)
{
	struct span bytes = code_at(code, address);

	if (bytes.size == 0)
		return (struct insn_outline){.length = code->machine->insn_alignment, .flow = FLOW_UNKNOWN};
	return code->machine->outline(bytes.data, bytes.size, address);
}

unsigned code_pad_at(const struct code *code, uint64_t address)
{
	struct insn insn;

	return code_decode(code, address, &insn) ? insn.pad : 0;
}

uint64_t code_skip_assertion(const struct code *code, uint64_t address)
{
	struct insn_outline first = code_outline(code, address);

	if (first.flow != FLOW_BRANCH)
		return address;

	struct insn_outline second = code_outline(code, address + first.length);
	uint64_t end = address + first.length + second.length;
	struct insn branch;

	if (second.flow != FLOW_TRAP || !code_decode(code, address, &branch) || insn_target(&branch) != end)
		return address;
	return end;
}
