/* Answers questions about an object, from its tables and from the image behind it. */
#include "object/source.h"

enum {
	MOST_INNER_STARTS = 16, /* starts inside a function can hide it from a search, but only so many */
};

const struct start *object_start_at(const struct object *object, uint64_t address)
{
	return sorted_index_find(&object->start_index, address);
}

struct extent object_extent(const struct object *object, uint64_t address)
{
	const struct code_area *area = code_area_at(&object->code, address);

	if (!area)
		return (struct extent){.limit = address};

	size_t after = sorted_index_count_below(&object->start_index, address + 1);
	struct extent extent = {.limit = code_area_end(area)};

	if (after < object->starts.count)
		extent.limit = MIN(extent.limit, object->starts.items[after].address);
	if (after && object->starts.items[after - 1].address == address)
		extent.start = &object->starts.items[after - 1];
	for (size_t back = 1; back <= MIN(after, MOST_INNER_STARTS) && !extent.covering; back++)
		if (address < object->starts.items[after - back].end)
			extent.covering = &object->starts.items[after - back];
	if (extent.covering)
		extent.limit = MIN(extent.limit, extent.covering->end);
	return extent;
}

bool object_is_marked_data(const struct object *object, uint64_t address)
{
	const struct address_range *range = sorted_floor(SORTED(&object->data), address);

	return range && address < range->end;
}

const char *object_name_at(const struct object *object, uint64_t address)
{
	const struct symbol *symbol = symbols_at(&object->source->symbols, address);
	const struct start *start = symbol ? NULL : object_start_at(object, address);

	if (symbol)
		return symbol->name;
	return start ? start->name : NULL;
}

bool object_is_public(const struct object *object, uint64_t address)
{
	const struct symbol *symbol = symbols_at(&object->source->symbols, address);

	return symbol && (symbol->exported || (!object->is_linked && symbol->binding != STB_LOCAL));
}

const char *object_import_at(const struct object *object, uint64_t address)
{
	return pointers_import_at(&object->source->pointers, object->source->image, address);
}

struct slot object_slot(const struct object *object, uint64_t address)
{
	static const uint8_t kinds[] = {
		[POINTER_PLAIN] = SLOT_POINTER,
		[POINTER_PLT_SLOT] = SLOT_STUB,
		[POINTER_RESOLVED] = SLOT_RESOLVED,
		[POINTER_COPY] = SLOT_COPY,
	};
	const struct pointer *pointer = address ? pointers_at(&object->source->pointers, address) : NULL;

	return pointer ? (struct slot){kinds[pointer->kind], pointer->target, pointer->name}
		       : (struct slot){0};
}

bool object_holds_only_slots(const struct object *object, uint64_t first, uint64_t last)
{
	const struct pointer *first_pointer = pointers_at(&object->source->pointers, first);
	const struct pointer *last_pointer = pointers_at(&object->source->pointers, last);

	return first_pointer && last_pointer &&
	       (uint64_t)(last_pointer - first_pointer) == (last - first) / object->pointer_size;
}

struct span object_bytes_at(const struct object *object, uint64_t address)
{
	return image_bytes_at(object->source->image, address);
}

bool object_read(const struct object *object, uint64_t address, size_t size, uint64_t *value)
{
	return image_read(object->source->image, address, size, value);
}

bool object_read_pointer(const struct object *object, uint64_t address, uint64_t *target)
{
	return pointers_read(&object->source->pointers, object->source->image, address, target);
}

bool object_is_read_only(const struct object *object, uint64_t first, uint64_t last)
{
	const struct image *image = object->source->image;

	/* Before linking there is no GOT. Linkers put it in RELRO unless they are told otherwise. */
	if (!image_region_at(image, first))
		return !object->is_linked && first == last && object_slot(object, first).kind;
	return image_region_at(image, first) == image_region_at(image, last) &&
	       image_is_read_only(image, first) && image_is_read_only(image, last);
}

bool object_loads_apart(const struct object *object, uint64_t one, uint64_t other)
{
	const struct image *image = object->source->image;

	if (object->is_kernel_module)
		return address_range_has(object->source->start_up_code, one) !=
		       address_range_has(object->source->start_up_code, other);
	return object->is_linked && image_region_at(image, one) != image_region_at(image, other);
}

bool object_open_handlers(const struct object *object, const struct cfi_fde *fde, struct cfi_lsda *lsda)
{
	lsda->damaged = false;
	return fde->lsda &&
	       cfi_lsda_open(lsda, &object->unwind, fde, image_bytes_at(object->source->image, fde->lsda));
}
