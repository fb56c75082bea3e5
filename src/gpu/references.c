#include "gpu/references.h"

enum {
	/* The fields of a scalar instruction. */
	DESTINATION_SHIFT = 16,
	SECOND_SOURCE_SHIFT = 8,
	REGISTER_MASK = 0x7f,
	SOURCE_ZERO = 0x80,
	SOURCE_MINUS_ONE = 0xc1,
	SOURCE_LITERAL_64 = 0xfe,
	SOURCE_LITERAL = 0xff,

	/* Waits and a sign extension may come between the steps. */
	MOST_WORDS_BETWEEN = 6,
};

/* With no operands. These are the same on every processor that has them. */
static const uint32_t s_add_u32 = 0x80000000;
static const uint32_t s_addc_u32 = 0x82000000;
static const uint32_t s_add_nc_u64 = 0xa9800000;

static uint32_t s_getpc_b64(const struct gpu_design *design)
{
	switch (design->generation) {
	case 8:
	case 9:
		return 0xbe801c00;
	case 11:
	case 12:
		return 0xbe804700;
	default:
		return 0xbe801f00;
	}
}

/* The address that the offsets of a table of relocations count from. False if the table is of no use. */
static bool find_base(const struct image *image, const GElf_Shdr *table, uint64_t *base)
{
	*base = 0;
	if (table->sh_type != SHT_RELA || table->sh_link >= image->sections.count)
		return false;
	if (!image_is_relocatable(image))
		return table->sh_flags & SHF_ALLOC;
	if (table->sh_info >= image->sections.count)
		return false;
	*base = image->sections.items[table->sh_info].header.sh_addr;
	return image->sections.items[table->sh_info].header.sh_flags & SHF_ALLOC;
}

static void load_relocations(struct gpu_links *links, const struct section *table, uint64_t base)
{
	const struct image *image = &links->functions->image;
	struct symbol_entries symbols =
		object_symbol_entries(image, &image->sections.items[table->header.sh_link]);
	struct cursor cursor = image_cursor(image, table->bytes);

	while (cursor_remaining(&cursor) >= sizeof(Elf64_Rela)) {
		struct gpu_relocation relocation = {.slot = base + cursor_u64(&cursor)};
		size_t index = ELF64_R_SYM(cursor_u64(&cursor));
		struct symbol_entry symbol;

		relocation.target.address = cursor_u64(&cursor);
		if (index && object_symbol(image, &symbols, index, &symbol)) {
			relocation.target.address += symbol.address;
			relocation.target.import = symbol.raw.st_shndx == SHN_UNDEF ? symbol.name : NULL;
		}
		vector_push(&links->relocations, relocation);
	}
}

void gpu_links_load(struct gpu_links *links, const struct gpu_functions *functions)
{
	const struct image *image = &functions->image;
	uint64_t table_bytes = 0;
	uint64_t base;

	*links = (struct gpu_links){.functions = functions, .got = image_find_section(image, ".got")};
	vector_for_each (section, &image->sections) {
		if (!find_base(image, &section->header, &base))
			continue;
		/* Only tables that overlap can be larger than the file. */
		table_bytes += section->bytes.size;
		if (table_bytes <= image->bytes.size)
			load_relocations(links, section, base);
	}
	sorted_sort(SORTED(&links->relocations));
	vector_for_each (symbol, &functions->symbols.by_address)
		if (symbol->type == STT_OBJECT && symbol->size)
			vector_push(&links->variables, *symbol);
}

void gpu_links_deinit(struct gpu_links *links)
{
	vector_deinit(&links->relocations);
	vector_deinit(&links->variables);
}

const struct symbol *gpu_variable_at(const struct gpu_links *links, uint64_t address)
{
	const struct symbol *variable = sorted_floor(SORTED(&links->variables), address);

	return variable && address - variable->address < variable->size ? variable : NULL;
}

const char *gpu_place_name(const struct gpu_links *links, struct gpu_place place)
{
	const struct gpu_function *function = gpu_function_at(links->functions, place.address);
	const struct symbol *variable = gpu_variable_at(links, place.address);

	if (place.import)
		return place.import;
	if (function && function->has_symbol && function->address == place.address)
		return function->name;
	return variable && variable->address == place.address ? variable->name : NULL;
}

static uint32_t addition(uint32_t opcode, unsigned reg, unsigned source)
{
	return opcode | reg << DESTINATION_SHIFT | source << SECOND_SOURCE_SHIFT | reg;
}

/* Moves the cursor past the word, if that comes soon. */
static bool skip_past(struct cursor *cursor, uint32_t word)
{
	struct cursor ahead = *cursor;

	for (int i = 0; i <= MOST_WORDS_BETWEEN; i++) {
		if (cursor_u32(&ahead) == word) {
			*cursor = ahead;
			return true;
		}
	}
	return false;
}

/* Reads the additions that follow s_getpc_b64. */
static bool read_distance(struct cursor *cursor, struct gpu_reference *reference, uint64_t *distance)
{
	unsigned pair = reference->pair;
	bool is_one_step = skip_past(cursor, addition(s_add_nc_u64, pair, SOURCE_LITERAL_64));

	if (!is_one_step && !skip_past(cursor, addition(s_add_u32, pair, SOURCE_LITERAL)))
		return false;
	reference->distance[0] = cursor_bytes(cursor, GPU_WORD_SIZE);

	/* A jump within a function may have the high word in the instruction itself. */
	struct cursor next = *cursor;
	uint32_t word = is_one_step ? 0 : cursor_u32(&next);
	uint64_t high = 0;

	if (word == addition(s_addc_u32, pair + 1, SOURCE_MINUS_ONE))
		high = UINT32_MAX;
	else if (is_one_step || (word != addition(s_addc_u32, pair + 1, SOURCE_ZERO) &&
				 skip_past(cursor, addition(s_addc_u32, pair + 1, SOURCE_LITERAL))))
		reference->distance[1] = cursor_bytes(cursor, GPU_WORD_SIZE);
	if (cursor->failed)
		return false;
	if (reference->distance[1].size)
		high = load_unsigned(reference->distance[1].data, GPU_WORD_SIZE, false);
	*distance = high << 32 | load_unsigned(reference->distance[0].data, GPU_WORD_SIZE, false);
	return true;
}

/* `origin` is the address that the code has read, and to which it adds the distance. */
static void resolve(const struct gpu_links *links, struct gpu_reference *reference, uint64_t origin,
		    uint64_t distance)
{
	uint64_t literal = reference->address + GPU_WORD_SIZE;
	uint64_t target = origin + distance;
	const struct gpu_relocation *unlinked = sorted_find(SORTED(&links->relocations), literal);
	const struct gpu_relocation *slot = sorted_find(SORTED(&links->relocations), target);

	if (unlinked) {
		reference->target = unlinked->target;
		reference->target.address -= literal - origin;
	} else if (slot && links->got && target - links->got->header.sh_addr < links->got->bytes.size) {
		reference->target = slot->target;
		reference->is_through_got = true;
	} else {
		reference->target.address = target;
	}
}

void gpu_references_find(struct gpu_references *references, const struct gpu_links *links,
			 const struct gpu_function *function)
{
	const struct gpu_processor *processor = links->functions->target->processor;
	struct span code = function->code;

	references->by_address.count = 0;
	if (!processor)
		return;

	uint32_t get_pc = s_getpc_b64(processor->design);

	for (struct cursor cursor = cursor_over(code, false); cursor_remaining(&cursor) >= GPU_WORD_SIZE;) {
		uint32_t word = cursor_u32(&cursor);

		if ((word & ~((uint32_t)REGISTER_MASK << DESTINATION_SHIFT)) != get_pc)
			continue;

		struct gpu_reference reference = {.pair = word >> DESTINATION_SHIFT & REGISTER_MASK};
		uint64_t origin = function->address + (code.size - cursor_remaining(&cursor));
		struct cursor after = cursor;
		uint64_t distance;

		if (!read_distance(&after, &reference, &distance))
			continue;
		reference.address =
			function->address + (reference.distance[0].data - code.data) - GPU_WORD_SIZE;
		reference.start = origin - GPU_WORD_SIZE;
		reference.end = function->address + (code.size - cursor_remaining(&after));
		resolve(links, &reference, origin, distance);
		vector_push(&references->by_address, reference);
		cursor = after;
	}
}

void gpu_references_deinit(struct gpu_references *references)
{
	vector_deinit(&references->by_address);
}
