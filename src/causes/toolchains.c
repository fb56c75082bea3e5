#include "causes/toolchains.h"

#include <ctype.h>

enum {
	LONGEST_VERSION = 32,
	MOST_STAMPS = 1000,
};

const char *language_name(enum language language)
{
	static const char *const names[LANGUAGE_COUNT] = {
		[LANGUAGE_C] = "c",
		[LANGUAGE_CXX] = "c++",
		[LANGUAGE_FORTRAN] = "fortran",
		[LANGUAGE_ASSEMBLY] = "assembly",
		[LANGUAGE_RUST] = "rust",
		[LANGUAGE_GO] = "go",
	};

	return names[language];
}

enum language language_of_source(const char *path)
{
	static const struct {
		const char *suffix;
		enum language language;
	} suffixes[] = {
		{".c", LANGUAGE_C},         {".cc", LANGUAGE_CXX},       {".cpp", LANGUAGE_CXX},
		{".cxx", LANGUAGE_CXX},     {".c++", LANGUAGE_CXX},      {".C", LANGUAGE_CXX},
		{".f", LANGUAGE_FORTRAN},   {".F", LANGUAGE_FORTRAN},    {".f90", LANGUAGE_FORTRAN},
		{".F90", LANGUAGE_FORTRAN}, {".s", LANGUAGE_ASSEMBLY},   {".S", LANGUAGE_ASSEMBLY},
		{".sx", LANGUAGE_ASSEMBLY}, {".asm", LANGUAGE_ASSEMBLY}, {".rs", LANGUAGE_RUST},
		{".go", LANGUAGE_GO},
	};
	const char *suffix = strrchr(path, '.');

	/* rustc names its units of code like "core.1a2b3c4d-cgu.0". */
	if (strstr(path, "-cgu.") || strstr(path, ".rs/@/"))
		return LANGUAGE_RUST;
	for (size_t i = 0; suffix && i < ARRAY_LENGTH(suffixes); i++)
		if (strcmp(suffix, suffixes[i].suffix) == 0)
			return suffixes[i].language;
	return LANGUAGE_UNKNOWN;
}

/* Rust's older scheme is that of C++, with a hash as the last part of the name: 17h0123456789abcdefE. */
static bool has_rust_hash(const char *symbol)
{
	for (const char *part = symbol; (part = strstr(part, "17h")) != NULL; part++)
		if (strspn(part + 3, "0123456789abcdef") == 16 && part[3 + 16] == 'E')
			return true;
	return false;
}

enum language language_of_symbol(const char *symbol)
{
	if (string_starts_with(symbol, "_R") && symbol[2] && strchr("CINMXY", symbol[2]) &&
	    strstr(symbol, "Cs"))
		return LANGUAGE_RUST;
	if (!string_starts_with(symbol, "_Z"))
		return LANGUAGE_UNKNOWN;
	return has_rust_hash(symbol) ? LANGUAGE_RUST : LANGUAGE_CXX;
}

/* The version is the first word that starts with a digit, outside a vendor's brackets. */
static const char *name_with_version(const char *name, const char *text, struct arena *arena)
{
	int depth = 0;

	for (const char *at = text; *at; at++) {
		depth += (*at == '(') - (*at == ')');
		if (depth == 0 && at[0] == ' ' && isdigit((unsigned char)at[1]))
			return arena_format(arena, "%s %.*s", name,
					    (int)MIN(strcspn(at + 1, " )"), LONGEST_VERSION), at + 1);
	}
	return name;
}

const char *toolchain_of_stamp(const char *stamp, struct arena *arena)
{
	static const struct {
		const char *words;
		const char *name;
	} tools[] = {
		{"rustc version", "rustc"}, {"clang version", "Clang"},
		{"GNU AS", "GNU as"},       {"GCC:", "GCC"},
		{"GNU C", "GCC"},           {"GNU Fortran", "GCC"},
		{"GNU GIMPLE", "GCC"},
	};

	for (size_t i = 0; i < ARRAY_LENGTH(tools); i++) {
		const char *found = strstr(stamp, tools[i].words);

		if (found)
			return name_with_version(tools[i].name, found, arena);
	}
	return NULL;
}

static void read_comments(struct toolchains *toolchains, const struct image *image, struct arena *arena)
{
	const struct section *section = image_find_section(image, ".comment");
	struct cursor cursor = image_cursor(image, section ? section->bytes : (struct span){0});
	bool compilers_differ = false;

	for (unsigned count = 0; count < MOST_STAMPS && cursor_remaining(&cursor); count++) {
		const char *stamp = cursor_string(&cursor);

		if (cursor.failed)
			break;

		const char *name = toolchain_of_stamp(stamp, arena);

		if (string_starts_with(stamp, "Linker: ") || string_starts_with(stamp, "mold "))
			toolchains->linker_names_every_object = false;
		else if (name && string_starts_with(name, "rustc"))
			toolchains->rustc = name;
		else if (name && !toolchains->compiler)
			toolchains->compiler = name;
		else if (name)
			compilers_differ |= strcmp(name, toolchains->compiler) != 0;
	}
	if (compilers_differ)
		toolchains->compiler = NULL;
}

/* Since Go 1.18 the version follows a header of 32 bytes, as a length and a text such as "go1.24.4". */
static const char *find_go(const struct image *image, struct arena *arena)
{
	const struct section *section = image_find_section(image, ".go.buildinfo");

	if (!section)
		return NULL;

	struct cursor cursor = image_cursor(image, section->bytes);

	cursor_seek(&cursor, 32);

	struct span version = cursor_bytes(&cursor, cursor_uleb128(&cursor));

	if (!span_starts_with(version, "go1", 3))
		return "Go";
	return arena_format(arena, "Go %.*s", (int)MIN(version.size - 2, LONGEST_VERSION), version.data + 2);
}

struct toolchains toolchains_find(const struct image *image, struct arena *arena)
{
	struct toolchains toolchains = {.go = find_go(image, arena), .linker_names_every_object = true};

	read_comments(&toolchains, image, arena);
	return toolchains;
}
