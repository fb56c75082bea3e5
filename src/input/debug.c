#include "input/debug.h"

#include "base/memory.h"
#include "base/sorted.h"
#include "input/debug_file.h"
#include "input/debug_sections.h"

#include <dwarf.h>
#include <errno.h>

/* Code that one compilation unit describes. */
struct unit_range {
	uint64_t start;
	uint64_t end;
	Dwarf_Off unit;
};

struct debug_data {
	const struct image *image;
	const char *path;
	struct debug_folders folders;
	struct debug_search *search;
	struct error warning;

	bool searched;
	struct debug_file separate;

	bool symbols_loaded;
	struct debug_file mini;
	struct symbols symbols;

	bool lines_loaded;
	struct debug_sections sections;
	VECTOR(struct unit_range) ranges;
	Dwarf_Off latest_unit; /* that was asked for a line */
	struct arena paths;
};

struct debug_data *debug_create(const struct image *image, const char *path, struct debug_folders folders,
				struct debug_search *search)
{
	struct debug_data *debug = memory_zeroed(1, sizeof(*debug));

	*debug = (struct debug_data){.image = image, .path = path, .folders = folders, .search = search};
	return debug;
}

void debug_destroy(struct debug_data *debug)
{
	if (!debug)
		return;
	arena_deinit(&debug->paths);
	vector_deinit(&debug->ranges);
	debug_sections_close(&debug->sections);
	symbols_deinit(&debug->symbols);
	debug_file_close(&debug->mini);
	debug_file_close(&debug->separate);
	memory_free(debug);
}

const char *debug_warning(const struct debug_data *debug)
{
	return debug->warning.message[0] ? debug->warning.message : NULL;
}

static void find_separate_file(struct debug_data *debug)
{
	struct debug_search *search = debug->search;
	struct error warning = debug->warning;

	if (search) {
		*search = (struct debug_search){.was_made = true, .is_for_member = !debug->path};
		search->names = debug_names_of(debug->image);
		search->files = debug_files_digest(&search->names, debug->path, debug->folders);
	}
	/* A stale file matters only if no good one turns up. */
	if (!debug_file_find(&debug->separate, debug->image, debug->path, debug->folders, &warning))
		debug->warning = warning;
}

static const struct image *separate_image(struct debug_data *debug)
{
	if (!debug->searched)
		find_separate_file(debug);
	debug->searched = true;
	return debug->separate.image.elf ? &debug->separate.image : NULL;
}

/* The symbols that were stripped from the image, at the image's own addresses. Often none. */
static const struct symbols *stripped_symbols(struct debug_data *debug)
{
	if (debug->symbols_loaded)
		return &debug->symbols;
	debug->symbols_loaded = true;

	const struct image *separate = separate_image(debug);

	if (separate && image_find_section_of_type(separate, SHT_SYMTAB))
		symbols_load(&debug->symbols, separate);
	else if (debug_file_unpack_mini(&debug->mini, debug->image, &debug->warning))
		symbols_load(&debug->symbols, &debug->mini.image);
	return &debug->symbols;
}

const char *debug_function_name(struct debug_data *debug, uint64_t address)
{
	const struct symbols *symbols = stripped_symbols(debug);
	const struct symbol *symbol = symbols_covering(symbols, address);

	if (!symbol)
		symbol = symbols_at(symbols, address);
	return symbol ? symbol->name : NULL;
}

static void add_ranges(struct debug_data *debug, Dwarf_Die *unit, size_t *budget)
{
	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
	ptrdiff_t position = 0;

	for (; *budget && (position = dwarf_ranges(unit, position, &base, &start, &end)) > 0; --*budget)
		/* Linkers leave discarded functions at 0 or 1, where they would cover real code. */
		if (start > 1 && end > start)
			vector_push(&debug->ranges, (struct unit_range){start, end, dwarf_dieoffset(unit)});
}

static bool next_unit(struct debug_data *debug, Dwarf_CU **unit, Dwarf_Die *root)
{
	debug_sections_make_room();

	int status = dwarf_get_units(debug->sections.dwarf, *unit, unit, NULL, NULL, root, NULL);

	if (status < 0)
		memory_check_errno();
	return status == 0;
}

/* Clang writes no .debug_aranges, so the units themselves are asked. */
static void load_lines(struct debug_data *debug)
{
	const struct image *holder =
		debug_sections_present(debug->image) ? debug->image : separate_image(debug);
	struct error error;
	Dwarf_CU *unit = NULL;
	Dwarf_Die root;

	debug->lines_loaded = true;
	if (!holder || !debug_sections_present(holder))
		return;
	if (!debug_sections_open(&debug->sections, holder, &error)) {
		error_set(&debug->warning, "no source lines: %s", error.message);
		return;
	}

	/* Damaged units could all share one long list. No real file has more ranges than bytes. */
	size_t budget = holder->bytes.size;

	while (next_unit(debug, &unit, &root))
		if (root.addr)
			add_ranges(debug, &root, &budget);
	sorted_sort(SORTED(&debug->ranges));
}

/* Drops "." and, where it can, "..". The sources are rarely here, so the disk is not asked. */
static char *tidy_path(struct arena *arena, const char *path)
{
	AUTO_FREE char *parts = memory_string(path);
	char *tidy = arena_zeroed(arena, strlen(path) + 2, 1);
	char *start = stpcpy(tidy, path[0] == '/' ? "/" : "");
	char *end = start;
	char *rest = parts;
	size_t depth = 0;

	for (char *part; (part = strsep(&rest, "/")) != NULL;) {
		bool is_parent = strcmp(part, "..") == 0;

		if (is_parent && depth) {
			char *slash = memrchr(start, '/', (size_t)(end - start));

			end = slash ? slash : start;
			depth--;
		} else if (part[0] && strcmp(part, ".") != 0) {
			end = stpcpy(stpcpy(end, end == start ? "" : "/"), part);
			depth += !is_parent;
		}
	}
	*end = '\0';
	return tidy;
}

/* libdw puts the compiler's folder before some names only. */
static const char *source_path(struct debug_data *debug, Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;
	const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

	if (!folder || !folder[0] || file[0] == '/' ||
	    (string_starts_with(file, folder) && file[strlen(folder)] == '/'))
		return tidy_path(&debug->paths, file);

	AUTO_FREE char *joined = memory_format("%s/%s", folder, file);

	return tidy_path(&debug->paths, joined);
}

static bool find_root(struct debug_data *debug, uint64_t address, Dwarf_Die *root)
{
	if (!debug->lines_loaded)
		load_lines(debug);

	const struct unit_range *range = sorted_floor(SORTED(&debug->ranges), address);

	if (!range || address >= range->end || !dwarf_offdie(debug->sections.dwarf, range->unit, root))
		return false;
	if (range->unit != debug->latest_unit)
		debug_sections_make_room();
	debug->latest_unit = range->unit;
	return true;
}

bool debug_find_unit(struct debug_data *debug, uint64_t address, struct debug_unit *unit)
{
	Dwarf_Die root;
	Dwarf_Attribute attribute;

	if (!find_root(debug, address, &root))
		return false;
	unit->source = dwarf_formstring(dwarf_attr(&root, DW_AT_name, &attribute));
	unit->producer = dwarf_formstring(dwarf_attr(&root, DW_AT_producer, &attribute));
	/* Such a name says little without the folder that it was compiled in. */
	if (unit->source && string_starts_with(unit->source, "../"))
		unit->source = source_path(debug, &root, unit->source);
	/* A unit of split DWARF keeps both in another file. */
	return unit->source || unit->producer;
}

bool debug_find_line(struct debug_data *debug, uint64_t address, struct source_line *line)
{
	Dwarf_Die root;
	int number = 0;
	int column = 0;

	if (!find_root(debug, address, &root))
		return false;
	errno = 0;

	Dwarf_Line *row = dwarf_getsrc_die(&root, address);
	const char *file = dwarf_linesrc(row, NULL, NULL);

	if (!row)
		memory_check_errno();
	dwarf_lineno(row, &number);
	dwarf_linecol(row, &column);
	if (!file || number <= 0)
		return false;
	*line = (struct source_line){source_path(debug, &root, file), (unsigned)number, (unsigned)column};
	return true;
}
