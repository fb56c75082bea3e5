#include "rewrite/study/entrances.h"

#include "elf/pointers.h"
#include "elf/symbols.h"
#include "rewrite/study/code_reads.h"

struct finder {
	struct entrances *entrances;
	const struct binary *binary;
	bool *is_read;
	bool takes_plain_numbers; /* as addresses */
	VECTOR(uint64_t) taken;   /* the addresses that the code makes from the pc */
};

static bool add_entrance(const struct address_set *set, uint64_t address)
{
	bool is_code = code_at(set->code, address).size;

	if (is_code)
		address_set_add(set, address);
	return is_code;
}

static void read_instruction(struct finder *finder, const struct insn *insn, const struct cfi_fde *fde)
{
	struct entrances *entrances = finder->entrances;
	uint64_t target = insn_target(insn);
	bool makes_address = insn->op == OP_ADDRESS && !(insn->attributes & INSN_PAGE);

	if (flow_is_direct(insn->flow)) {
		add_entrance(&entrances->direct, target);
		return;
	}
	if (makes_address)
		vector_push(&finder->taken, target);
	if ((makes_address || finder->takes_plain_numbers) && add_entrance(&entrances->indirect, target) &&
	    fde && target > fde->start && target < fde->end)
		map_insert(&entrances->computing, fde->start);
}

static void read_code(struct finder *finder, struct span code, uint64_t address, const struct cfi_fde *fde)
{
	const struct machine *machine = finder->binary->machine;
	struct insn insn;

	for (size_t at = 0; at + machine->insn_alignment <= code.size; at += insn.length) {
		machine->decode(code.data + at, code.size - at, address + at, &insn);
		read_instruction(finder, &insn, fde);
		if (fde)
			code_reads_note(finder->binary, finder->is_read, &insn);
	}
}

/* The code between unwind entries is read too: assembly may jump into a function from there. */
static void read_area(struct finder *finder, const struct code_area *area)
{
	const struct cfi_table *table = &finder->binary->table;
	uint64_t address = area->address;
	size_t next = sorted_count_below(SORTED(&table->fdes), address);

	while (address < code_area_end(area)) {
		const struct cfi_fde *fde = next < table->fdes.count ? &table->fdes.items[next] : NULL;
		bool is_inside = fde && fde->start <= address;
		uint64_t end = is_inside ? MAX(fde->end, address) : fde ? fde->start : UINT64_MAX;

		end = MIN(end, code_area_end(area));
		read_code(finder, span_slice(area->bytes, address - area->address, end - address), address,
			  is_inside ? fde : NULL);
		next += is_inside;
		address = end;
	}
}

/* Assembly may leave a function in a data section of an executable segment. */
static void read_stray_functions(struct finder *finder)
{
	vector_for_each (fde, &finder->binary->table.fdes)
		if (code_at(&finder->entrances->code, fde->start).size < fde->end - fde->start)
			read_code(finder, binary_code_of(finder->binary, fde), fde->start, fde);
}

/* Assembly leaves unused entries 0, and Clang points impossible cases at a function's end, where code may end
 * too. */
static void read_offset_table(struct finder *finder, uint64_t table, struct span bytes)
{
	struct cursor entries = cursor_over(bytes, false);

	while (cursor_remaining(&entries) >= sizeof(int32_t)) {
		uint64_t target = table + cursor_signed(&entries, sizeof(int32_t));

		if (target != table && !add_entrance(&finder->entrances->indirect, target) &&
		    !code_at(&finder->entrances->code, target - 1).size)
			break;
	}
}

/* Any address that the code takes may be that of a table of offsets, which ends by the next such address. */
static void read_offset_tables(struct finder *finder)
{
	vector_push(&finder->taken, UINT64_MAX);
	sorted_sort(SORTED(&finder->taken));
	for (const uint64_t *table = finder->taken.items; table < vector_last(&finder->taken); table++) {
		struct span bytes = image_bytes_at(finder->binary->image, *table);

		read_offset_table(finder, *table, span_slice(bytes, 0, MIN(bytes.size, table[1] - *table)));
	}
}

static void read_pointers(struct finder *finder)
{
	const struct image *image = finder->binary->image;
	const struct address_set *set = &finder->entrances->indirect;
	CLEANUP(pointers_deinit) struct pointers pointers;
	CLEANUP(symbols_deinit) struct symbols symbols;

	pointers_load(&pointers, image);
	vector_for_each (pointer, &pointers.by_slot)
		add_entrance(set, pointer->target);
	symbols_load(&symbols, image);
	vector_for_each (symbol, &symbols.by_address)
		if (symbol->exported || symbol_is_function(symbol))
			add_entrance(set, symbol->address);
	add_entrance(set, image->header.e_entry);
	if (image->header.e_type != ET_EXEC)
		return;
	vector_for_each (region, &image->regions)
		for (size_t at = -region->address % 8; range_fits(at, 8, region->bytes.size); at += 8)
			add_entrance(set, load_unsigned(region->bytes.data + at, 8, false));
}

static void read_landing_pads(struct finder *finder)
{
	const struct binary *binary = finder->binary;
	struct cfi_call_site site;
	struct cfi_lsda lsda;

	vector_for_each (fde, &binary->table.fdes) {
		if (!fde->lsda ||
		    !cfi_lsda_open(&lsda, &binary->table, fde, image_bytes_at(binary->image, fde->lsda)))
			continue;
		/* No sound table has more sites than its function has bytes. */
		for (size_t left = binary_code_of(binary, fde).size; left && cfi_lsda_next(&lsda, &site);
		     left--)
			add_entrance(&finder->entrances->indirect, site.landing_pad);
	}
}

void entrances_find(struct entrances *entrances, const struct binary *binary, bool *is_read)
{
	struct finder finder = {
		.entrances = entrances,
		.binary = binary,
		.takes_plain_numbers =
			binary->machine->has_address_constants && binary->image->header.e_type == ET_EXEC,
	};

	finder.is_read = is_read;
	*entrances = (struct entrances){.binary = binary};
	code_init(&entrances->code, binary->image, binary->machine, NULL, NULL);
	address_set_init(&entrances->direct, &entrances->code);
	address_set_init(&entrances->indirect, &entrances->code);
	vector_for_each (area, &entrances->code.areas)
		read_area(&finder, area);
	read_stray_functions(&finder);
	if (binary->machine->scan_addresses)
		read_offset_tables(&finder);
	read_pointers(&finder);
	read_landing_pads(&finder);
	vector_deinit(&finder.taken);
}

void entrances_deinit(struct entrances *entrances)
{
	address_set_deinit(&entrances->direct);
	address_set_deinit(&entrances->indirect);
	map_deinit(&entrances->computing);
	code_deinit(&entrances->code);
}

uint64_t patch_end(const struct binary *binary, uint64_t address)
{
	struct insn insn;

	binary_decode(binary, address, &insn);
	while (insn_end(&insn) < address + binary->matcher->patch_size)
		binary_decode(binary, insn_end(&insn), &insn);
	return insn_end(&insn);
}

static bool has_entrance(const struct entrances *entrances, uint64_t start, uint64_t end)
{
	for (uint64_t address = start; address < end; address++)
		if (address_set_has(&entrances->direct, address) ||
		    address_set_has(&entrances->indirect, address))
			return true;
	return false;
}

static bool is_padding(const struct binary *binary, const struct insn *insn)
{
	return insn->op == OP_NOP || (insn->flow == FLOW_TRAP && binary->machine->is_breakpoint(insn));
}

/* Each is run into, and so runs as its copy; or else it is padding, which may lie past the function's end. */
static bool may_cover_followers(const struct binary *binary, const struct cfi_fde *fde, struct insn insn,
				uint64_t end)
{
	bool is_run = true;

	while (insn_end(&insn) < end) {
		is_run =
			is_run && (insn.flow == FLOW_NEXT || insn.flow == FLOW_BRANCH || insn_is_call(&insn));
		binary_decode(binary, insn_end(&insn), &insn);

		const struct cfi_fde *owner = cfi_table_find(&binary->table, insn_end(&insn) - 1);

		if (is_run ? owner != fde || insn.pad : (owner && owner != fde) || !is_padding(binary, &insn))
			return false;
	}
	return true;
}

/* Whether `address`, or the landing pad before it, is the function's start or a known target. */
static bool follows_entrance(const struct entrances *entrances, const struct cfi_fde *fde, uint64_t address)
{
	struct insn pad;

	binary_decode(entrances->binary, address - WORD_SIZE, &pad);
	if (pad.pad && insn_end(&pad) == address && address != fde->start)
		address = pad.address;
	return address == fde->start || address_set_has(&entrances->indirect, address);
}

bool entrances_allow_patch(const struct entrances *entrances, const struct cfi_fde *fde, uint64_t address)
{
	const struct binary *binary = entrances->binary;
	uint64_t end = patch_end(binary, address);
	struct insn first;

	binary_decode(binary, address, &first);
	if (first.pad || code_at(&entrances->code, address).size < end - address ||
	    has_entrance(entrances, address + 1, end))
		return false;
	/* Elsewhere a jump that is computed in an unknown way might land on one of the others. */
	return insn_end(&first) == end ||
	       (!map_find(&entrances->computing, fde->start) && follows_entrance(entrances, fde, address) &&
		may_cover_followers(binary, fde, first, end));
}
