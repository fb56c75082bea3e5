#include "elf/linkage.h"

#include "elf/note.h"

#include <ctype.h>
#include <limits.h>

const struct segment *linkage_last_segment(const struct image *image, uint32_t type)
{
	const struct segment *last = NULL;

	vector_for_each (segment, &image->segments)
		if (segment->header.p_type == type)
			last = segment;
	return last;
}

static const char *read_string(struct linkage *linkage, struct span strings, uint64_t offset)
{
	const char *text = span_string(strings, offset);

	linkage->is_damaged |= !text;
	return text;
}

static void read_tag(struct linkage *linkage, struct span strings, const GElf_Dyn *entry)
{
	uint64_t value = entry->d_un.d_val;

	switch (entry->d_tag) {
	case DT_NEEDED:
	case DT_FILTER:
	case DT_AUXILIARY: {
		struct dependency dependency = {read_string(linkage, strings, value),
						entry->d_tag == DT_AUXILIARY};

		/* No loader could open a longer one, and many tags may share one huge string. */
		if (dependency.name && strnlen(dependency.name, PATH_MAX) < PATH_MAX)
			vector_push(&linkage->dependencies, dependency);
		else
			linkage->is_damaged = true;
		break;
	}
	case DT_SONAME:
		linkage->soname = read_string(linkage, strings, value);
		break;
	case DT_RPATH:
		linkage->rpath = read_string(linkage, strings, value);
		break;
	case DT_RUNPATH:
		linkage->runpath = read_string(linkage, strings, value);
		break;
	case DT_TEXTREL:
		linkage->flags |= DF_TEXTREL;
		break;
	case DT_FLAGS:
		linkage->flags |= value;
		break;
	case DT_FLAGS_1:
		linkage->flags_1 |= value;
		break;
	default:
		break;
	}
}

/* Loaders ignore DT_STRSZ. Ending the table at its last NUL spares a search for the end of each string. */
static struct span find_strings(const struct image *image)
{
	uint64_t address = image_dynamic_value(image, DT_STRTAB);
	struct span bytes = address ? image_bytes_at(image, address) : (struct span){0};
	const uint8_t *end = bytes.size ? memrchr(bytes.data, 0, bytes.size) : NULL;

	return span_slice(bytes, 0, end ? (size_t)(end - bytes.data) + 1 : 0);
}

/* By the name of the C library's own file, or of its loader. */
static enum c_library c_library_named(const char *path)
{
	static const struct {
		const char *prefix;
		enum c_library c_library;
	} names[] = {
		{"libc.so.6", C_LIBRARY_GLIBC}, {"ld-linux", C_LIBRARY_GLIBC}, {"ld64.so.", C_LIBRARY_GLIBC},
		{"libc.musl-", C_LIBRARY_MUSL}, {"ld-musl-", C_LIBRARY_MUSL},  {"linker", C_LIBRARY_BIONIC},
	};

	for (size_t i = 0; path && i < ARRAY_LENGTH(names); i++)
		if (string_starts_with(basename(path), names[i].prefix))
			return names[i].c_library;
	return C_LIBRARY_UNKNOWN;
}

static enum c_library c_library_of_notes(const struct image *image)
{
	struct note_reader reader = {.image = image};
	struct note note;

	while (note_next(&reader, &note)) {
		if (note_has_owner(&note, "Android"))
			return C_LIBRARY_BIONIC;
		if (note_has_owner(&note, "GNU") && note.type == NT_GNU_ABI_TAG)
			return C_LIBRARY_GLIBC;
	}
	return C_LIBRARY_UNKNOWN;
}

static enum c_library find_c_library(const struct linkage *linkage, const struct image *image)
{
	enum c_library found = c_library_named(linkage->interpreter);

	if (!found)
		found = c_library_of_notes(image);
	vector_for_each (dependency, &linkage->dependencies) {
		/* bionic's has the same name as musl's own, but its users have Android's note. */
		if (!found && strcmp(dependency->name, "libc.so") == 0)
			found = C_LIBRARY_MUSL;
		if (!found && string_starts_with(dependency->name, "libc."))
			found = c_library_named(dependency->name);
	}
	return found;
}

void linkage_read(struct linkage *linkage, const struct image *image)
{
	const struct segment *interpreter = image_find_segment(image, PT_INTERP);
	const struct segment *dynamic = image_find_segment(image, PT_DYNAMIC);
	struct span strings = find_strings(image);

	*linkage = (struct linkage){0};
	if (image_is_relocatable(image))
		return;
	/* The tags were read at the header's offset, but a loader reads them at its address. */
	linkage->is_damaged =
		dynamic && (!dynamic->bytes.size ||
			    image_bytes_at(image, dynamic->header.p_vaddr).data != dynamic->bytes.data ||
			    dynamic != linkage_last_segment(image, PT_DYNAMIC));
	if (interpreter)
		linkage->interpreter = read_string(linkage, interpreter->bytes, 0);
	vector_for_each (entry, &image->dynamic)
		read_tag(linkage, strings, entry);
	if (linkage->runpath)
		linkage->rpath = NULL;
	/* libc.so.6 has an interpreter too. */
	linkage->is_program = image->header.e_type == ET_EXEC || linkage->flags_1 & DF_1_PIE ||
			      (interpreter && !linkage->soname);
	linkage->c_library = find_c_library(linkage, image);
}

void linkage_deinit(struct linkage *linkage)
{
	vector_deinit(&linkage->dependencies);
}

enum stack_request linkage_stack_request(const struct image *image, bool is_program, enum c_library c_library)
{
	const struct segment *header = linkage_last_segment(image, PT_GNU_STACK);
	enum default_stack by_default = image_abi(image)->loading.default_stack;
	/* A library that names no C library may well be loaded by glibc. */
	bool under_glibc = c_library == C_LIBRARY_GLIBC || (!is_program && c_library == C_LIBRARY_UNKNOWN);

	if (header)
		return header->header.p_flags & PF_X ? REQUEST_EXECUTABLE_BY_HEADER : REQUEST_NOT_EXECUTABLE;
	if (by_default == DEFAULT_STACK_NOT_EXECUTABLE || (!is_program && !under_glibc))
		return REQUEST_NOT_EXECUTABLE;
	if (by_default == DEFAULT_STACK_UNKNOWN)
		return REQUEST_UNKNOWN;
	return under_glibc || by_default == DEFAULT_STACK_EXECUTABLE ? REQUEST_EXECUTABLE_BY_DEFAULT
								     : REQUEST_NOT_EXECUTABLE;
}

size_t linkage_token_length(const char *text, const char *name)
{
	if (text[0] != '$')
		return 0;

	bool has_braces = text[1] == '{';
	size_t end = 1 + has_braces + strlen(name);

	if (!string_starts_with(text + 1 + has_braces, name))
		return 0;
	if (has_braces)
		return text[end] == '}' ? end + 1 : 0;
	return isalnum((unsigned char)text[end]) || text[end] == '_' ? 0 : end;
}
