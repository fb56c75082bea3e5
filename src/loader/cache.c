#include "loader/cache.h"

#include "base/cursor.h"

static const char old_magic[] = "ld.so-1.7.0";
static const char magic[] = "glibc-ld.so.cache1.1";

enum {
	OLD_ENTRY_SIZE = 12,
	HEADER_SIZE = 48,
	ENTRY_SIZE = 24,
};

/* Before 2.32, ldconfig wrote a table in an older format first. */
static struct span skip_old_table(struct span bytes, bool big_endian)
{
	struct cursor cursor = cursor_over(bytes, big_endian);

	if (!span_starts_with(bytes, old_magic, strlen(old_magic)))
		return bytes;
	cursor_seek(&cursor, sizeof old_magic);

	uint64_t count = cursor_u32(&cursor);
	uint64_t end = cursor.offset + count * OLD_ENTRY_SIZE;
	struct span rest = span_slice(bytes, end, bytes.size - end);

	/* What follows is aligned as the machine aligns 64-bit numbers. */
	if (!span_starts_with(rest, magic, strlen(magic)))
		end = align_up(end, sizeof(uint64_t));
	return span_slice(bytes, end, bytes.size - end);
}

static bool read_in_order(struct span file, bool big_endian, cache_entries *entries)
{
	struct span bytes = skip_old_table(file, big_endian);
	struct cursor cursor = cursor_over(bytes, big_endian);

	cursor_seek(&cursor, strlen(magic));

	uint64_t count = cursor_u32(&cursor);

	if (!span_starts_with(bytes, magic, strlen(magic)) ||
	    !range_fits(HEADER_SIZE, count * ENTRY_SIZE, bytes.size))
		return false;
	/* With a NUL at the end, no string needs a search for its own. */
	while (bytes.size && bytes.data[bytes.size - 1])
		bytes.size--;
	cursor_seek(&cursor, HEADER_SIZE);
	for (uint64_t i = 0; i < count; i++) {
		struct cache_entry entry;

		cursor_u32(&cursor); /* the kind of file, which its own header tells too */
		entry.name = span_string(bytes, cursor_u32(&cursor));
		entry.path = span_string(bytes, cursor_u32(&cursor));
		cursor_u32(&cursor);
		entry.depends_on_processor = cursor_u64(&cursor) != 0;
		if (entry.name && entry.path)
			vector_push(entries, entry);
	}
	return true;
}

bool cache_read(struct span bytes, cache_entries *entries)
{
	/* Old caches do not state their byte order, but in the wrong one the count does not fit. */
	return read_in_order(bytes, false, entries) || read_in_order(bytes, true, entries);
}
