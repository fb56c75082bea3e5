#include "elf/note.h"

static void start_container(struct note_reader *reader, struct span bytes, uint64_t alignment)
{
	reader->cursor = image_cursor(reader->image, bytes);
	reader->alignment = alignment == 8 ? 8 : 4;
}

static bool next_container(struct note_reader *reader)
{
	const struct image *image = reader->image;

	while (reader->next_container < image->sections.count) {
		reader->section = &image->sections.items[reader->next_container++];
		if (reader->section->header.sh_type == SHT_NOTE) {
			start_container(reader, reader->section->bytes, reader->section->header.sh_addralign);
			return true;
		}
	}
	while (image->sections.count == 0 && reader->next_container < image->segments.count) {
		const struct segment *segment = &image->segments.items[reader->next_container++];

		if (segment->header.p_type == PT_NOTE) {
			start_container(reader, segment->bytes, segment->header.p_align);
			return true;
		}
	}
	return false;
}

/* The padding after the last field may be missing. */
static void skip_padding(struct cursor *cursor, size_t alignment)
{
	cursor->offset = MIN(align_up(cursor->offset, alignment), cursor->size);
}

static bool read_note(struct note_reader *reader, struct note *note)
{
	struct cursor *cursor = &reader->cursor;
	size_t start = cursor->offset;
	uint32_t owner_size = cursor_u32(cursor);
	uint32_t description_size = cursor_u32(cursor);

	note->section = reader->section;
	note->type = cursor_u32(cursor);
	note->owner = cursor_bytes(cursor, owner_size);
	skip_padding(cursor, reader->alignment);
	note->description = cursor_bytes(cursor, description_size);
	skip_padding(cursor, reader->alignment);
	while (note->owner.size && note->owner.data[note->owner.size - 1] == 0)
		note->owner.size--;

	if (cursor->failed && !reader->damaged) {
		reader->damaged = true;
		error_set(&reader->error, "the note at offset 0x%zx of %s runs past its end", start,
			  reader->section ? reader->section->name : "a note segment");
	}
	return !cursor->failed;
}

bool note_next(struct note_reader *reader, struct note *note)
{
	do {
		if (cursor_remaining(&reader->cursor) && read_note(reader, note))
			return true;
	} while (next_container(reader));
	return false;
}

bool note_has_owner(const struct note *note, const char *owner)
{
	return note->owner.size == strlen(owner) && span_starts_with(note->owner, owner, strlen(owner));
}

static bool next_gnu_note(struct note_reader *reader, uint32_t type, struct note *note)
{
	while (note_next(reader, note))
		if (note->type == type && note_has_owner(note, "GNU"))
			return true;
	return false;
}

struct span note_build_id(const struct image *image)
{
	struct note_reader reader = {.image = image};
	struct note note;

	return next_gnu_note(&reader, NT_GNU_BUILD_ID, &note) ? note.description : (struct span){0};
}

struct span note_properties(const struct image *image)
{
	struct note_reader reader = {.image = image};
	struct note note;

	return next_gnu_note(&reader, NT_GNU_PROPERTY_TYPE_0, &note) ? note.description : (struct span){0};
}

const struct segment *note_segment_of_properties(const struct image *image)
{
	struct span properties = note_properties(image);
	size_t head = sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU;

	vector_for_each (segment, &image->segments)
		if (segment->header.p_type == PT_NOTE && segment->bytes.size == head + properties.size &&
		    segment->bytes.data + head == properties.data)
			return segment;
	return NULL;
}

bool note_next_property(const struct image *image, struct cursor *cursor, uint32_t *type, struct span *value)
{
	if (cursor_remaining(cursor) == 0)
		return false;
	*type = cursor_u32(cursor);
	*value = cursor_bytes(cursor, cursor_u32(cursor));
	skip_padding(cursor, image->pointer_size);
	return !cursor->failed;
}

struct span note_find_property(const struct image *image, uint32_t type)
{
	struct note_reader reader = {.image = image};
	struct note note;

	while (next_gnu_note(&reader, NT_GNU_PROPERTY_TYPE_0, &note)) {
		struct cursor cursor = image_cursor(image, note.description);
		uint32_t found;
		struct span value;

		while (note_next_property(image, &cursor, &found, &value))
			if (found == type)
				return value;
	}
	return (struct span){0};
}

uint32_t note_property_bits(const struct image *image, uint32_t type)
{
	struct cursor cursor = image_cursor(image, note_find_property(image, type));

	return cursor_u32(&cursor);
}
