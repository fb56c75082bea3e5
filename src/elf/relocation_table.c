#include "elf/relocation_table.h"

enum {
	SECTION_TYPE_CREL = 0x40000014, /* LLVM's number, until the generic ABI gives it one */

	CREL_HEADER_SHIFT_MASK = 3,
	CREL_HEADER_HAS_ADDENDS = 4,
	CREL_HEADER_FLAG_BITS = 3,

	CREL_NEW_SYMBOL = 1,
	CREL_NEW_TYPE = 2,
	CREL_NEW_ADDEND = 4,
	CREL_OFFSET_GOES_ON = 0x80,
};

const struct section *relocation_table_target(const struct image *image, const struct section *section)
{
	uint32_t type = section->header.sh_type;

	if ((type != SHT_RELA && type != SHT_REL && type != SECTION_TYPE_CREL) ||
	    section->header.sh_info >= image->sections.count)
		return NULL;
	return &image->sections.items[section->header.sh_info];
}

struct relocation_table relocation_table_open(const struct image *image, const struct section *section)
{
	struct relocation_table table = {
		.image = image,
		.cursor = image_cursor(image, section->bytes),
		.is_compact = section->header.sh_type == SECTION_TYPE_CREL,
		.has_addends = section->header.sh_type == SHT_RELA,
	};

	if (table.is_compact) {
		uint64_t header = cursor_uleb128(&table.cursor);

		table.remaining = header >> CREL_HEADER_FLAG_BITS;
		table.has_addends = header & CREL_HEADER_HAS_ADDENDS;
		table.offset_shift = header & CREL_HEADER_SHIFT_MASK;
		table.damaged = table.cursor.failed;
	} else {
		size_t entry_size = (size_t)image->pointer_size * (table.has_addends ? 3 : 2);

		table.remaining = (section->bytes.size + entry_size - 1) / entry_size;
	}
	return table;
}

static struct relocation_entry read_compact(struct relocation_table *table)
{
	struct relocation_entry *entry = &table->previous;
	struct cursor *cursor = &table->cursor;
	unsigned flag_bits = table->has_addends ? 3 : 2;
	uint8_t first = cursor_u8(cursor);
	uint64_t distance = (first & ~CREL_OFFSET_GOES_ON) >> flag_bits;

	if (first & CREL_OFFSET_GOES_ON)
		distance += cursor_uleb128(cursor) << (7 - flag_bits);
	entry->offset += distance << table->offset_shift;
	if (table->image->pointer_size == sizeof(uint32_t))
		entry->offset &= UINT32_MAX;
	if (first & CREL_NEW_SYMBOL)
		entry->symbol += (uint32_t)cursor_sleb128(cursor);
	if (first & CREL_NEW_TYPE)
		entry->type += (uint32_t)cursor_sleb128(cursor);
	if (table->has_addends && (first & CREL_NEW_ADDEND))
		entry->addend += (uint64_t)cursor_sleb128(cursor);
	return *entry;
}

static struct relocation_entry read_plain(struct relocation_table *table)
{
	const struct image *image = table->image;
	struct cursor *cursor = &table->cursor;
	struct relocation_entry entry = {.offset = cursor_unsigned(cursor, image->pointer_size)};

	if (image->pointer_size == sizeof(uint32_t)) {
		uint32_t info = cursor_u32(cursor);

		entry.symbol = ELF32_R_SYM(info);
		entry.type = ELF32_R_TYPE(info);
	} else if (image_abi(image)->has_chained_relocations) {
		/* In either byte order: the symbol, a special symbol, and up to three types, the first last.
		 */
		entry.symbol = cursor_u32(cursor);
		cursor_bytes(cursor, 3);
		entry.type = cursor_u8(cursor);
	} else {
		uint64_t info = cursor_u64(cursor);

		entry.symbol = ELF64_R_SYM(info);
		entry.type = ELF64_R_TYPE(info);
	}
	if (table->has_addends)
		entry.addend = (uint64_t)cursor_signed(cursor, image->pointer_size);
	return entry;
}

bool relocation_table_next(struct relocation_table *table, struct relocation_entry *entry)
{
	if (table->remaining == 0 || table->damaged)
		return false;
	table->remaining--;
	*entry = table->is_compact ? read_compact(table) : read_plain(table);
	table->damaged = table->cursor.failed;
	return !table->damaged;
}
