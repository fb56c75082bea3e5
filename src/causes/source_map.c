/*
 * A symbol table lists each object's local symbols after the name of its source. Where the machine has
 * mapping symbols, one starts every input section. Elsewhere only the static functions can be placed.
 */
#include "causes/source_map.h"

#include "base/sorted.h"
#include "elf/symbols.h"

#include <limits.h>

struct source_anchor {
	uint64_t address;
	const char *source; /* NULL for the linker's own code */
	bool is_mapping;
};

/* As in "ccA1b2C3.o", which GCC assembles and links in one go. */
static bool is_temporary(const char *name)
{
	return strlen(name) == strlen("ccXXXXXX.o") && string_starts_with(name, "cc") &&
	       strcmp(name + strlen("ccXXXXXX"), ".o") == 0;
}

bool source_is_made_up(const char *name)
{
	return !name || !name[0] || strnlen(name, PATH_MAX) == PATH_MAX || is_temporary(name) ||
	       strstr(name, "<artificial>") || strstr(name, "ld-temp.o") || strstr(name, ".ltrans");
}

static void add_anchor(struct source_map *map, const struct symbol_entry *entry, const char *source)
{
	bool is_mapping = symbol_is_mapping(&(struct symbol){.name = entry->name}) && entry->name[1] == 'x';
	/* A hidden function was global until the link, and is listed wherever the linker likes. */
	bool is_static = GELF_ST_TYPE(entry->raw.st_info) == STT_FUNC &&
			 GELF_ST_VISIBILITY(entry->raw.st_other) == STV_DEFAULT;

	if (is_mapping || (is_static && source))
		vector_push(&map->anchors, (struct source_anchor){entry->address, source, is_mapping});
	map->marks_every_section |= is_mapping;
}

static void keep_only_mapping_symbols(struct source_map *map)
{
	size_t kept = 0;

	vector_for_each (anchor, &map->anchors)
		if (anchor->is_mapping)
			map->anchors.items[kept++] = *anchor;
	map->anchors.count = kept;
}

void source_map_init(struct source_map *map, const struct image *image)
{
	struct symbol_entries entries =
		object_symbol_entries(image, image_find_section_of_type(image, SHT_SYMTAB));
	struct symbol_entry entry;
	const char *source = NULL;
	size_t source_count = 0;
	size_t before_last_source = 0;

	*map = (struct source_map){0};
	for (size_t i = 1; object_symbol(image, &entries, i, &entry); i++) {
		if (GELF_ST_BIND(entry.raw.st_info) != STB_LOCAL)
			break;
		if (GELF_ST_TYPE(entry.raw.st_info) == STT_FILE) {
			source = source_is_made_up(entry.name) ? NULL : entry.name;
			source_count++;
			before_last_source = map->anchors.count;
		} else {
			add_anchor(map, &entry, source);
		}
	}
	if (image_is_relocatable(image) && source_count == 1)
		map->only_source = source;
	if (map->marks_every_section)
		keep_only_mapping_symbols(map);
	/* gold lists what a version script made local as if it were the last object's. */
	else if (image_find_section(image, ".note.gnu.gold-version"))
		map->anchors.count = before_last_source;
	sorted_sort(SORTED(&map->anchors));
}

void source_map_deinit(struct source_map *map)
{
	vector_deinit(&map->anchors);
}

const char *source_map_find(const struct source_map *map, uint64_t address)
{
	const struct source_anchor *before = sorted_floor(SORTED(&map->anchors), address);

	if (map->only_source || !before)
		return map->only_source;
	if (map->marks_every_section || before->address == address)
		return before->source;
	return before != vector_last(&map->anchors) && before[1].source == before->source ? before->source
											  : NULL;
}
