/* Which protections a file asks its loader, or its linker, to turn on. */
#include "elf/note.h"
#include "object/source.h"

enum {
	ATTRIBUTES_VERSION = 'A'
};

static bool has_property(const struct image *image, struct protection_mark mark)
{
	struct span value = note_find_property(image, mark.property);
	struct cursor cursor = image_cursor(image, value);

	return cursor_unsigned(&cursor, value.size < sizeof(uint64_t) ? sizeof(uint32_t) : sizeof(uint64_t)) &
	       mark.bits;
}

/* A subsection has its length, its name, two bytes about its form, and then pairs of a tag and a value. */
static bool has_attribute(const struct image *image, uint32_t section_type, struct protection_mark mark)
{
	const struct section *section = image_find_section_of_type(image, section_type);
	struct cursor cursor = image_cursor(image, section ? section->bytes : (struct span){0});

	if (cursor_u8(&cursor) != ATTRIBUTES_VERSION)
		return false;
	while (cursor_remaining(&cursor) && !cursor.failed) {
		struct cursor subsection =
			image_cursor(image, cursor_bytes(&cursor, cursor_u32(&cursor) - sizeof(uint32_t)));
		const char *name = cursor_string(&subsection);

		cursor_bytes(&subsection, 2);
		while (!subsection.failed && cursor_remaining(&subsection) &&
		       strcmp(name, mark.subsection) == 0) {
			uint64_t tag = cursor_uleb128(&subsection);

			if (cursor_uleb128(&subsection) && tag == mark.tag)
				return true;
		}
	}
	return false;
}

static bool has_mark(const struct object *object, struct protection_mark mark)
{
	const struct image *image = object->source->image;

	if (!mark.property ||
	    (object->is_linked && mark.needs_header && !image_find_segment(image, PT_GNU_PROPERTY)))
		return false;
	return has_property(image, mark) ||
	       (!object->is_linked && mark.subsection &&
		has_attribute(image, object->machine->attribute_section_type, mark));
}

void source_find_marks(struct object *object)
{
	for (enum protection protection = 0; protection < PROTECTION_COUNT; protection++)
		object->is_marked[protection] = has_mark(object, object->machine->marks[protection]);
}
