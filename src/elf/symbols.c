#include "elf/symbols.h"

#include "base/sorted.h"

#include <errno.h>

/* Labels inside a function can hide its symbol from a search by address, but only so many. */
enum {
	MOST_LABELS_SKIPPED = 256
};

Elf_Data *symbols_table_data(const struct image *image, uint64_t address, uint64_t size, Elf_Type type)
{
	struct span bytes = span_slice(image_bytes_at(image, address), 0, size);

	if (bytes.size == 0 || image_is_relocatable(image))
		return NULL;
	errno = 0;

	Elf_Data *data = elf_getdata_rawchunk(image->elf, bytes.data - image->bytes.data, size, type);

	if (!data)
		memory_check_errno();
	return data;
}

/* The last chain of a GNU hash table ends at the last symbol. */
static size_t count_from_gnu_hash(const struct image *image, uint64_t address)
{
	struct cursor cursor = image_cursor(image, image_bytes_at(image, address));
	uint32_t bucket_count = cursor_u32(&cursor);
	uint32_t first_hashed = cursor_u32(&cursor);
	uint32_t bloom_words = cursor_u32(&cursor);
	size_t last = 0;

	cursor_bytes(&cursor, sizeof(uint32_t) + (uint64_t)bloom_words * image->pointer_size);
	for (uint32_t i = 0; i < bucket_count && !cursor.failed; i++) {
		uint32_t first_in_bucket = cursor_u32(&cursor);

		last = MAX(last, first_in_bucket);
	}
	if (last < first_hashed)
		return first_hashed;
	cursor_bytes(&cursor, (last - first_hashed) * sizeof(uint32_t));
	while (!(cursor_u32(&cursor) & 1) && !cursor.failed)
		last++;
	return last + 1;
}

static size_t count_dynamic_symbols(const struct image *image)
{
	uint64_t hash = image_dynamic_value(image, DT_HASH);
	uint64_t gnu_hash = image_dynamic_value(image, DT_GNU_HASH);
	uint64_t symbols = image_dynamic_value(image, DT_SYMTAB);
	uint64_t names = image_dynamic_value(image, DT_STRTAB);
	uint64_t count = 0;

	if (hash && image_read(image, hash + sizeof(uint32_t), sizeof(uint32_t), &count))
		return count;
	count = gnu_hash ? count_from_gnu_hash(image, gnu_hash) : 0;
	/* With nothing exported, GNU ld's hash table is empty, but its names follow the symbols. */
	if (count <= 1 && names > symbols)
		count = (names - symbols) / gelf_fsize(image->elf, ELF_T_SYM, 1, EV_CURRENT);
	return count;
}

struct symbol_entries symbols_dynamic_entries(const struct image *image)
{
	const struct section *section = image_find_section_of_type(image, SHT_DYNSYM);
	uint64_t address = image_dynamic_value(image, DT_SYMTAB);

	if (section || !address)
		return object_symbol_entries(image, section);

	size_t count = count_dynamic_symbols(image);
	size_t size = gelf_fsize(image->elf, ELF_T_SYM, count, EV_CURRENT);
	struct span names = image_bytes_at(image, image_dynamic_value(image, DT_STRTAB));
	struct symbol_entries entries = {
		.symbols = symbols_table_data(image, address, size, ELF_T_SYM),
		.names = span_slice(names, 0, image_dynamic_value(image, DT_STRSZ)),
	};

	entries.count = entries.symbols ? count : 0;
	return entries;
}

static bool is_visible(const GElf_Sym *raw)
{
	unsigned visibility = GELF_ST_VISIBILITY(raw->st_other);

	return GELF_ST_BIND(raw->st_info) != STB_LOCAL &&
	       (visibility == STV_DEFAULT || visibility == STV_PROTECTED);
}

static void add_entries(struct symbols *symbols, const struct image *image, struct symbol_entries entries,
			bool can_export)
{
	struct symbol_entry entry;

	vector_reserve(&symbols->by_address, entries.count);
	for (size_t i = 1; object_symbol(image, &entries, i, &entry); i++) {
		unsigned type = GELF_ST_TYPE(entry.raw.st_info);

		if (entry.raw.st_shndx == SHN_UNDEF || entry.raw.st_shndx == SHN_ABS || type == STT_SECTION ||
		    type == STT_FILE || type == STT_TLS)
			continue;
		vector_push(&symbols->by_address, (struct symbol){
							  .address = entry.address,
							  .size = entry.raw.st_size,
							  .name = entry.name,
							  .type = type,
							  .binding = GELF_ST_BIND(entry.raw.st_info),
							  .hidden = !is_visible(&entry.raw),
							  .exported = can_export && is_visible(&entry.raw),
						  });
	}
}

void symbols_load(struct symbols *symbols, const struct image *image)
{
	const struct section *table = image_find_section_of_type(image, SHT_SYMTAB);

	*symbols = (struct symbols){0};
	add_entries(symbols, image, symbols_dynamic_entries(image), true);
	add_entries(symbols, image, object_symbol_entries(image, table), image_is_relocatable(image));
	sorted_sort(SORTED(&symbols->by_address));
	sorted_index_init(&symbols->index, SORTED(&symbols->by_address));
}

void symbols_deinit(struct symbols *symbols)
{
	sorted_index_deinit(&symbols->index);
	vector_deinit(&symbols->by_address);
}

bool symbol_is_mapping(const struct symbol *symbol)
{
	const char *name = symbol->name;

	return name[0] == '$' && (name[1] == 'x' || name[1] == 'd') && (name[2] == '\0' || name[2] == '.');
}

/* Among aliases, people know a function by its exported name without leading underscores. */
static int name_quality(const struct symbol *symbol)
{
	if (symbol->name[0] == '\0' || symbol_is_mapping(symbol))
		return 0;
	return 1 + 8 * symbol_is_function(symbol) + 4 * symbol->exported +
	       2 * (symbol->binding != STB_LOCAL) + !string_starts_with(symbol->name, "__");
}

const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address)
{
	const struct symbol *best = NULL;
	size_t index = sorted_index_count_below(&symbols->index, address);

	for (; index < symbols->by_address.count && symbols->by_address.items[index].address == address;
	     index++) {
		const struct symbol *symbol = &symbols->by_address.items[index];

		if (name_quality(symbol) > (best ? name_quality(best) : 0))
			best = symbol;
	}
	return best;
}

const struct symbol *symbols_covering(const struct symbols *symbols, uint64_t address)
{
	size_t after = sorted_index_count_below(&symbols->index, address + 1);

	for (size_t back = 1; back <= MIN(after, MOST_LABELS_SKIPPED); back++) {
		const struct symbol *symbol = &symbols->by_address.items[after - back];

		if (symbol_is_function(symbol) && symbol->size)
			return address - symbol->address < symbol->size ? symbols_at(symbols, symbol->address)
									: NULL;
	}
	return NULL;
}

const struct symbol *symbols_find(const struct symbols *symbols, const char *name)
{
	vector_for_each (symbol, &symbols->by_address)
		if (strcmp(symbol->name, name) == 0)
			return symbol;
	return NULL;
}
