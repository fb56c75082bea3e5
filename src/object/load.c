/* Reads an ELF image into an object. */
#include "base/memory.h"
#include "elf/copy_map.h"
#include "object/source.h"
#include "object/unwind_tables.h"

static struct address_range section_range(const struct image *image, const char *name)
{
	const struct section *section = image_find_section(image, name);

	if (!section)
		return (struct address_range){0};
	return (struct address_range){section->header.sh_addr,
				      section->header.sh_addr + section->header.sh_size};
}

static void find_copied_blocks(struct object *object)
{
	CLEANUP(copy_map_deinit) struct copy_map map;

	if (!copy_map_load(&map, object->source->image))
		return;
	vector_for_each (block, &map.blocks)
		vector_push(&object->copied, (struct address_range){block->start, block->last + 1});
	sorted_sort(SORTED(&object->copied));

	/* The copies are the last unwind entries. */
	const struct cfi_fde *fdes = object->unwind.fdes.items;
	size_t next = sorted_count_below(SORTED(&object->unwind.fdes), map.code);

	for (size_t i = 0; i < map.functions.count && next < object->unwind.fdes.count; i++) {
		struct start *start = (struct start *)object_start_at(object, fdes[next++].start);

		if (start)
			start->copy_of = map.functions.items[i].start;
	}
}

void object_load(struct object *object, const struct image *image, const struct machine *machine)
{
	*object = (struct object){
		.machine = machine,
		.entry_point = image->header.e_entry,
		.stubs = section_range(image, ".plt"),
		.slots = section_range(image, ".got"),
		.pointer_size = image->pointer_size,
		.is_linked = !image_is_relocatable(image),
		.is_kernel_module =
			image_is_relocatable(image) && image_find_section(image, ".gnu.linkonce.this_module"),
		.is_relocated = image->header.e_type == ET_DYN,
		.needs_other_files = image_dynamic_value(image, DT_NEEDED) != 0,
		.source = memory_zeroed(1, sizeof *object->source),
	};
	object->source->image = image;
	source_find_marks(object);
	symbols_load(&object->source->symbols, image);
	if (!object->is_linked) {
		const struct symbol *start = symbols_find(&object->source->symbols, "_start");

		object->entry_point = start ? start->address : 0;
	}
	pointers_load(&object->source->pointers, image);
	unwind_tables_load(&object->unwind, image);
	code_init(&object->code, image, machine, &object->unwind, &object->source->symbols);
	object->source->start_up_code = section_range(image, ".init.text");
	if (object->code.from_segments)
		object->slots.end = UINT64_MAX;
	source_find_starts(object);
	sorted_index_init(&object->start_index, SORTED(&object->starts));
	source_find_stored_addresses(object);
	source_find_marked_data(object);
	source_find_patched_jumps(object);
	find_copied_blocks(object);
}

void object_deinit(struct object *object)
{
	if (!object->source)
		return;
	vector_deinit(&object->starts);
	sorted_index_deinit(&object->start_index);
	vector_deinit(&object->entrances);
	vector_deinit(&object->stored);
	vector_deinit(&object->data);
	vector_deinit(&object->patched_jumps);
	vector_deinit(&object->copied);
	cfi_table_deinit(&object->unwind);
	code_deinit(&object->code);
	pointers_deinit(&object->source->pointers);
	symbols_deinit(&object->source->symbols);
	memory_free(object->source);
}
