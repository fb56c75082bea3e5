#include "report/unwind/file.h"

#include "object/unwind_tables.h"

void unwind_file_load(struct unwind_file *file, const char *path, const struct image *image)
{
	*file = (struct unwind_file){.path = path, .image = image};
	unwind_tables_load(&file->table, image);
	unwind_tables_check_index(&file->table, image);
	symbols_load(&file->symbols, image);
}

void unwind_file_deinit(struct unwind_file *file)
{
	cfi_table_deinit(&file->table);
	symbols_deinit(&file->symbols);
}

const char *unwind_file_name(const struct unwind_file *file, const struct cfi_fde *fde)
{
	const struct symbol *symbol = symbols_at(&file->symbols, fde->start);

	return symbol ? symbol->name : NULL;
}

void unwind_file_note_damage(struct unwind_file *file, const struct cfi_rows *rows)
{
	if (rows->damage.cause)
		vector_push(&file->table.damage, rows->damage);
}

static int compare_damage(const void *left_item, const void *right_item)
{
	const struct cfi_damage *left = left_item;
	const struct cfi_damage *right = right_item;
	int order = strcmp(left->section, right->section);

	if (order == 0)
		order = compare_u64(left->offset, right->offset);
	return order ? order : strcmp(left->cause, right->cause);
}

void unwind_file_sort_damage(struct unwind_file *file)
{
	struct cfi_damage *items = file->table.damage.items;
	size_t kept = 0;

	vector_sort(&file->table.damage, compare_damage);
	vector_for_each (damage, &file->table.damage)
		if (kept == 0 || compare_damage(&items[kept - 1], damage) != 0)
			items[kept++] = *damage;
	file->table.damage.count = kept;
}
