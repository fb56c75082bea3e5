#include "elf/copy_map.h"

/* Beside the offset of a block's last instruction. */
static const uint32_t IS_INVERTED = UINT32_C(1) << 31;
static const uint32_t NO_PROBE = UINT32_MAX;

void copy_map_encode(struct buffer *section, const struct copy_map *map)
{
	buffer_integer(section, 8, map->functions.count);
	vector_for_each (function, &map->functions) {
		buffer_integer(section, 8, function->start - map->code);
		buffer_integer(section, 8, function->shape);
	}
	vector_for_each (block, &map->blocks) {
		buffer_integer(section, 4, block->copy - map->code);
		buffer_integer(section, 4, block->probe ? block->probe - map->code : NO_PROBE);
		buffer_integer(section, 4, block->start - map->code);
		buffer_integer(section, 4,
			       (block->last - block->start) | (block->is_inverted ? IS_INVERTED : 0));
	}
}

static struct copied_block read_block(struct cursor *cursor, uint64_t code)
{
	uint64_t copy = code + cursor_u32(cursor);
	uint32_t probe = cursor_u32(cursor);
	uint64_t start = code + cursor_signed(cursor, 4);
	uint32_t last = cursor_u32(cursor);

	return (struct copied_block){start, start + (last & ~IS_INVERTED), copy,
				     probe == NO_PROBE ? 0 : code + probe, last & IS_INVERTED};
}

bool copy_map_load(struct copy_map *map, const struct image *image)
{
	const struct section *code = image_find_section(image, LAYOUT_CODE_SECTION);
	const struct section *section = code ? image_find_section(image, COPY_MAP_SECTION) : NULL;

	*map = (struct copy_map){.code = code ? code->header.sh_addr : UINT64_MAX};
	if (!section)
		return false;

	struct cursor cursor = cursor_over(section->bytes, false);

	for (uint64_t left = cursor_u64(&cursor); left && !cursor.failed; left--) {
		uint64_t start = map->code + cursor_u64(&cursor);

		vector_push(&map->functions, (struct copied_function){start, cursor_u64(&cursor)});
	}
	while (cursor_remaining(&cursor)) {
		struct copied_block block = read_block(&cursor, map->code);

		if (block.copy - map->code >= code->bytes.size ||
		    (map->blocks.count && block.copy < vector_last(&map->blocks)->copy))
			return false;
		vector_push(&map->blocks, block);
	}
	return !cursor.failed;
}

void copy_map_deinit(struct copy_map *map)
{
	vector_deinit(&map->functions);
	vector_deinit(&map->blocks);
}
