#include "input/zip_directory.h"

#include "base/cursor.h"
#include "base/sorted.h"

enum {
	LOCAL_SIGNATURE = 0x04034b50,
	LOCAL_NAME_SIZE_OFFSET = 26,

	ENTRY_SIGNATURE = 0x02014b50,
	ENTRY_SIZES_OFFSET = 20,
	ENTRY_POSITION_OFFSET = 42,
	ZIP64_FIELD = 1,

	END_SIGNATURE = 0x06054b50,
	END_SIZE = 22,
	END_DIRECTORY_OFFSET = 12,
	LONGEST_COMMENT = UINT16_MAX,

	END64_SIGNATURE = 0x06064b50,
	END64_SIZE = 56 + 20, /* with its locator */
	END64_DIRECTORY_OFFSET = 40,
};

struct place {
	struct span entries;
	uint64_t prefix_size; /* what the offsets leave out, if a prefix was simply put before the file */
};

struct entry {
	struct span name;
	uint64_t stored_size;
	uint64_t position;
};

struct extent {
	uint64_t start;
	uint64_t end;
};

static struct cursor cursor_at(struct span bytes, uint64_t offset)
{
	struct cursor cursor = cursor_over(bytes, false);

	cursor_seek(&cursor, offset);
	return cursor;
}

static bool has_signature(struct span bytes, uint64_t offset, uint32_t signature)
{
	struct cursor cursor = cursor_at(bytes, offset);

	return cursor_u32(&cursor) == signature;
}

static bool read_end(struct span bytes, uint64_t end, struct place *place)
{
	bool is_zip64 = has_signature(bytes, end - END64_SIZE, END64_SIGNATURE);
	uint64_t entries_end = is_zip64 ? end - END64_SIZE : end;
	struct cursor cursor =
		cursor_at(bytes, entries_end + (is_zip64 ? END64_DIRECTORY_OFFSET : END_DIRECTORY_OFFSET));
	uint64_t size = cursor_unsigned(&cursor, is_zip64 ? sizeof(uint64_t) : sizeof(uint32_t));
	uint64_t offset = cursor_unsigned(&cursor, is_zip64 ? sizeof(uint64_t) : sizeof(uint32_t));

	if (!range_fits(offset, size, entries_end))
		return false;
	*place = (struct place){span_slice(bytes, entries_end - size, size), entries_end - size - offset};
	return size == 0 || has_signature(place->entries, 0, ENTRY_SIGNATURE);
}

static bool find_directory(struct span bytes, struct place *place)
{
	for (size_t back = END_SIZE; back <= MIN(bytes.size, END_SIZE + LONGEST_COMMENT); back++)
		if (has_signature(bytes, bytes.size - back, END_SIGNATURE) &&
		    read_end(bytes, bytes.size - back, place))
			return true;
	return false;
}

bool zip_directory_is_present(struct span bytes)
{
	struct place place;

	return find_directory(bytes, &place) && place.entries.size;
}

/* Holds, in this order, those of the three numbers that did not fit in the entry. */
static struct cursor find_zip64_field(struct span extra)
{
	struct cursor cursor = cursor_over(extra, false);

	while (cursor_remaining(&cursor)) {
		uint16_t id = cursor_u16(&cursor);
		struct span field = cursor_bytes(&cursor, cursor_u16(&cursor));

		if (id == ZIP64_FIELD)
			return cursor_over(field, false);
	}
	return (struct cursor){0};
}

static uint64_t widen(uint32_t value, struct cursor *zip64)
{
	return value == UINT32_MAX ? cursor_u64(zip64) : value;
}

static bool read_entry(struct cursor *cursor, struct entry *entry)
{
	size_t start = cursor->offset;
	uint32_t signature = cursor_u32(cursor);

	cursor_seek(cursor, start + ENTRY_SIZES_OFFSET);

	uint32_t stored_size = cursor_u32(cursor);
	uint32_t size = cursor_u32(cursor);
	uint16_t name_size = cursor_u16(cursor);
	uint16_t extra_size = cursor_u16(cursor);
	uint16_t comment_size = cursor_u16(cursor);

	cursor_seek(cursor, start + ENTRY_POSITION_OFFSET);

	uint32_t position = cursor_u32(cursor);

	entry->name = cursor_bytes(cursor, name_size);

	struct cursor zip64 = find_zip64_field(cursor_bytes(cursor, extra_size));

	cursor_bytes(cursor, comment_size);
	widen(size, &zip64);
	entry->stored_size = widen(stored_size, &zip64);
	entry->position = widen(position, &zip64);
	return signature == ENTRY_SIGNATURE && !cursor->failed;
}

/* Some tools for Windows write a backslash in one place and a slash in the other. */
static bool same_name(struct span left, struct span right)
{
	if (left.size != right.size)
		return false;
	for (size_t i = 0; i < left.size; i++)
		if ((left.data[i] == '\\' ? '/' : left.data[i]) !=
		    (right.data[i] == '\\' ? '/' : right.data[i]))
			return false;
	return true;
}

static bool find_member(struct span bytes, const struct entry *entry, struct extent *extent)
{
	struct cursor cursor = cursor_at(bytes, extent->start + LOCAL_NAME_SIZE_OFFSET);
	uint16_t name_size = cursor_u16(&cursor);
	uint16_t extra_size = cursor_u16(&cursor);
	struct span name = cursor_bytes(&cursor, name_size);

	cursor_bytes(&cursor, extra_size);
	cursor_bytes(&cursor, entry->stored_size);
	extent->end = cursor.offset;
	return !cursor.failed && has_signature(bytes, extent->start, LOCAL_SIGNATURE) &&
	       same_name(name, entry->name);
}

typedef VECTOR(struct extent) extent_list;

static bool read_members(struct span bytes, const struct place *place, extent_list *members,
			 struct error *error)
{
	struct cursor cursor = cursor_over(place->entries, false);

	while (cursor_remaining(&cursor)) {
		struct entry entry;

		if (!read_entry(&cursor, &entry))
			return error_set(error, "its directory cannot be read");

		struct extent extent = {.start = place->prefix_size + entry.position};

		if (!find_member(bytes, &entry, &extent))
			return error_set(error, "the header of %.*s disagrees with the directory",
					 (int)entry.name.size, entry.name.data);
		vector_push(members, extent);
	}
	return true;
}

static void list_gaps(struct zip_directory *directory, struct span bytes, extent_list *members)
{
	uint64_t covered = 0;

	vector_push(members, (struct extent){bytes.size, bytes.size});
	sorted_sort(SORTED(members));
	vector_for_each (member, members) {
		if (member->start > covered)
			vector_push(&directory->gaps, span_slice(bytes, covered, member->start - covered));
		covered = MAX(covered, member->end);
	}
}

bool zip_directory_read(struct zip_directory *directory, struct span bytes, struct error *error)
{
	struct place place;
	extent_list members = {0};

	if (!find_directory(bytes, &place))
		return error_set(error, "its directory is missing");

	bool agrees = read_members(bytes, &place, &members, error);

	directory->entry_count = members.count;
	if (agrees)
		list_gaps(directory, bytes, &members);
	vector_deinit(&members);
	return agrees;
}

void zip_directory_deinit(struct zip_directory *directory)
{
	vector_deinit(&directory->gaps);
}
