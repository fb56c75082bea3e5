/* The stack's permissions, and the marks. */
#include "elf/linkage.h"
#include "elf/note.h"
#include "rewrite/repair/mending.h"

enum {
	PROPERTY_ALIGNMENT = 8
};

static bool has_executable_stack(const struct image *image)
{
	CLEANUP(linkage_deinit) struct linkage linkage;

	linkage_read(&linkage, image);
	return linkage_stack_request(image, linkage.is_program, linkage.c_library) != REQUEST_NOT_EXECUTABLE;
}

fix_set fixes_in_force(const struct binary *binary)
{
	const struct image *image = binary->image;
	fix_set fixes = has_executable_stack(image) ? 0 : FIX_BIT(FIX_NX);

	fix_for_each (fix, fixes_of_machine(binary->machine) & FIXES_WITH_MARKS) {
		struct protection_mark mark = fix_mark(fix, binary->machine);

		if ((note_property_bits(image, mark.property) & mark.bits) &&
		    (!mark.needs_header || image_find_segment(image, PT_GNU_PROPERTY)))
			fixes |= FIX_BIT(fix);
	}
	return fixes;
}

static void write_property(struct buffer *list, uint32_t type, struct span value)
{
	buffer_integer(list, 4, type);
	buffer_integer(list, 4, value.size);
	buffer_append(list, value.data, value.size);
	buffer_align(list, PROPERTY_ALIGNMENT);
}

/* Copies the old properties whose types lie from `first` to `last`. */
static void copy_properties(struct buffer *list, const struct image *image, uint32_t first, uint32_t last)
{
	struct cursor cursor = image_cursor(image, note_properties(image));
	uint32_t type;
	struct span value;

	while (note_next_property(image, &cursor, &type, &value))
		if (type >= first && type <= last)
			write_property(list, type, value);
}

/* A mark that no header led to was not in force, and must not come into force unproven. */
static uint32_t marked_bits(const struct binary *binary, uint32_t type, fix_set marks)
{
	uint32_t bits = note_property_bits(binary->image, type);

	fix_for_each (fix, FIXES_WITH_MARKS) {
		uint32_t own = (uint32_t)fix_mark(fix, binary->machine).bits;

		bits = marks & FIX_BIT(fix) ? bits | own : bits & ~own;
	}
	return htole32(bits);
}

static void append_marks(const struct binary *binary, fix_set added, struct appender *copy)
{
	uint32_t type = fix_mark(__builtin_ctz(added), binary->machine).property;
	uint32_t bits = marked_bits(binary, type, added | fixes_in_force(binary));
	CLEANUP(buffer_deinit) struct buffer list = {0};
	CLEANUP(buffer_deinit) struct buffer note = {0};

	copy_properties(&list, binary->image, 0, type - 1);
	write_property(&list, type, (struct span){(const uint8_t *)&bits, sizeof bits});
	copy_properties(&list, binary->image, type + 1, UINT32_MAX);
	buffer_integer(&note, 4, sizeof ELF_NOTE_GNU);
	buffer_integer(&note, 4, list.bytes.count);
	buffer_integer(&note, 4, NT_GNU_PROPERTY_TYPE_0);
	buffer_append(&note, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU);
	buffer_append(&note, list.bytes.items, list.bytes.count);

	struct new_section section = {
		.name = NOTE_GNU_PROPERTY_SECTION_NAME,
		.type = SHT_NOTE,
		.flags = SHF_ALLOC,
		.alignment = PROPERTY_ALIGNMENT,
		.bytes = buffer_span(&note),
	};
	size_t index = append_section(copy, &section);

	append_describe_instead(copy, PT_NOTE, index, note_segment_of_properties(binary->image));
	append_describe(copy, PT_GNU_PROPERTY, index);
}

bool mending_change_headers(const struct mending *mending, struct appender *copy)
{
	const struct survey *survey = mending->survey;
	fix_set lacking =
		((mending->fixes & ~FIXES_WITH_MARKS) | mending->marks) & ~fixes_in_force(survey->binary);
	bool protects_stack = (lacking & FIX_BIT(FIX_NX)) && !(survey->barred & FIX_BIT(FIX_NX));

	if (protects_stack)
		append_set_stack_flags(copy, PF_R | PF_W);
	if (lacking & FIXES_WITH_MARKS)
		append_marks(survey->binary, lacking & FIXES_WITH_MARKS, copy);
	return protects_stack || (lacking & FIXES_WITH_MARKS);
}
