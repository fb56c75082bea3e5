#include "causes/mentions.h"

#include "causes/toolchains.h"

#include <ctype.h>
#include <limits.h>

enum {
	LONGEST_SEARCH = 16384, /* bytes of code */
	SHORTEST_TEXT = 8,
	LONGEST_TEXT = 100,
};

/* Reads straight on, and follows no path. */
struct scanner {
	const struct object *object;
	struct address_range rest;
	regset with_page;
	uint64_t pages[REG_GENERAL_COUNT];
};

/*
 * The next address that the code computes, or 0 at its end. It may take two instructions:
 *
 *     adrp x0, .LC0
 *     add  x0, x0, :lo12:.LC0
 */
static uint64_t next_address(struct scanner *scanner)
{
	const struct object *object = scanner->object;
	bool takes_numbers =
		object->machine->has_address_constants && object->is_linked && !object->is_relocated;
	uint64_t address = 0;
	struct insn insn;

	while (!address && scanner->rest.start < scanner->rest.end &&
	       code_decode(&object->code, scanner->rest.start, &insn)) {
		bool is_page = insn.op == OP_ADDRESS && insn.attributes & INSN_PAGE;

		if ((insn.op == OP_ADDRESS && !is_page) || (insn.op == OP_CONSTANT && takes_numbers))
			address = insn_target(&insn);
		if (insn.op == OP_ADD && insn.src2 == REG_NONE && regset_has(scanner->with_page, insn.src))
			address = scanner->pages[insn.src] + (uint64_t)insn.immediate;
		scanner->with_page &= ~insn.writes;
		if (is_page && insn.dst < REG_GENERAL_COUNT) {
			scanner->with_page |= regset_of(insn.dst);
			scanner->pages[insn.dst] = insn_target(&insn);
		}
		scanner->rest.start += insn.length;
	}
	return address;
}

static const char *text_at(const struct image *image, uint64_t address)
{
	struct span bytes = image_bytes_at(image, address);
	size_t length = 0;

	while (length < MIN(bytes.size, LONGEST_TEXT) && bytes.data[length] < 0x80 &&
	       (isprint(bytes.data[length]) || bytes.data[length] == '\n'))
		length++;
	return length >= SHORTEST_TEXT && length < bytes.size && bytes.data[length] == '\0'
		       ? (const char *)bytes.data
		       : NULL;
}

const char *mention_find_text(const struct image *image, const struct object *object,
			      struct address_range code)
{
	struct scanner scanner = {.object = object,
				  .rest = {code.start, MIN(code.end, code.start + LONGEST_SEARCH)}};
	const char *longest = NULL;

	for (uint64_t address; (address = next_address(&scanner)) != 0;) {
		const char *text = text_at(image, address);

		if (text && language_of_source(text) && !strchr(text, ' '))
			return text;
		if (text && (!longest || strlen(text) > strlen(longest)))
			longest = text;
	}
	return longest;
}

/* core::panic::Location is a pointer to a path, its length, a line and a column. */
static bool is_rust_location(const struct image *image, const struct object *object, uint64_t address)
{
	uint64_t length;
	uint64_t path;

	return object_read(object, address + object->pointer_size, object->pointer_size, &length) &&
	       length > 3 && length <= PATH_MAX && object_read_pointer(object, address, &path) &&
	       span_starts_with(image_bytes_at(image, path + length - 3), ".rs", 3);
}

bool mentions_rust_source(const struct image *image, const struct object *object, struct address_range code)
{
	struct scanner scanner = {.object = object, .rest = code};

	for (uint64_t address; (address = next_address(&scanner)) != 0;)
		if (is_rust_location(image, object, address))
			return true;
	return false;
}
