/* All numbers are SLEB128. Entries come in groups, which state once what their members share. */
#include "elf/android_relocations.h"

enum {
	SHARES_INFO = 1,
	SHARES_STEP = 2,
	SHARES_ADDEND = 4,
	HAS_ADDEND = 8,
};

struct android_relocations android_relocations_open(const struct image *image)
{
	static const char magic[] = "APS2";
	struct span bytes = span_slice(image_bytes_at(image, image_dynamic_value(image, TAG_ANDROID_RELA)), 0,
				       image_dynamic_value(image, TAG_ANDROID_RELASZ));
	struct android_relocations table = {.cursor = image_cursor(image, bytes)};

	if (!span_starts_with(cursor_bytes(&table.cursor, strlen(magic)), magic, strlen(magic)))
		return table;
	table.remaining = (uint64_t)cursor_sleb128(&table.cursor);
	/* A group can be of any length in a few bytes, but a file has no more slots than words. */
	table.remaining = MIN(table.remaining, image->bytes.size / image->pointer_size);
	table.entry.r_offset = (uint64_t)cursor_sleb128(&table.cursor);
	return table;
}

static void add_to_addend(struct android_relocations *table)
{
	table->entry.r_addend =
		(int64_t)((uint64_t)table->entry.r_addend + (uint64_t)cursor_sleb128(&table->cursor));
}

static void start_group(struct android_relocations *table)
{
	table->remaining_in_group = (uint64_t)cursor_sleb128(&table->cursor);
	table->group_flags = (uint64_t)cursor_sleb128(&table->cursor);
	if (table->group_flags & SHARES_STEP)
		table->group_step = (uint64_t)cursor_sleb128(&table->cursor);
	if (table->group_flags & SHARES_INFO)
		table->entry.r_info = (uint64_t)cursor_sleb128(&table->cursor);
	if (!(table->group_flags & HAS_ADDEND))
		table->entry.r_addend = 0;
	else if (table->group_flags & SHARES_ADDEND)
		add_to_addend(table);
}

bool android_relocations_next(struct android_relocations *table)
{
	if (table->remaining == 0)
		return false;
	if (table->remaining_in_group == 0)
		start_group(table);
	table->remaining--;
	table->remaining_in_group--;
	table->entry.r_offset += table->group_flags & SHARES_STEP ? table->group_step
								  : (uint64_t)cursor_sleb128(&table->cursor);
	if (!(table->group_flags & SHARES_INFO))
		table->entry.r_info = (uint64_t)cursor_sleb128(&table->cursor);
	if ((table->group_flags & (HAS_ADDEND | SHARES_ADDEND)) == HAS_ADDEND)
		add_to_addend(table);
	return !table->cursor.failed;
}
