/*
 * Holds the library's lookups in a file's .eh_frame against the rows of cfi/rows.h, at both ends of each.
 * Prints the number of rows.
 */
#include "base/mapping.h"
#include "object/unwind_tables.h"
#include "rewrite/sframe/original.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>

static bool has_same_rules(const struct eh_frame_row *found, const struct cfi_row *wanted)
{
	for (unsigned reg = 0; reg < EH_FRAME_COLUMNS; reg++) {
		struct cfi_rule left = eh_frame_rule(&found->columns, reg), right = cfi_row_rule(wanted, reg);

		if (!cfi_rule_equal(&left, &right))
			return false;
	}
	return cfi_rule_equal(&found->cfa, &wanted->cfa) && found->start == wanted->start &&
	       found->end == wanted->end &&
	       (found->ra_state == CFI_RA_UNSIGNED) == (wanted->ra_state == CFI_RA_UNSIGNED);
}

static void compare(const struct elfvet_sframe *table, const struct cfi_rows *rows, uint64_t pc)
{
	struct sframe_translation translation = sframe_translate_row(table->abi, rows->cie, &rows->row);
	struct elfvet_sframe_row wanted = sframe_translation_at(&translation, pc), row;
	struct eh_frame_row found;

	if (!sframe_eh_frame_find(&table->eh_frame, pc, &found) || !has_same_rules(&found, &rows->row))
		errx(1, "the DWARF row differs at %#" PRIx64, pc);
	if (elfvet_sframe_find(table, pc, &row) ? !sframe_row_equal(&row, &wanted) : !translation.obstacle)
		errx(1, "the public row differs at %#" PRIx64, pc);
}

int main(int argc, char **argv)
{
	CLEANUP(mapping_close) struct mapping file = {0};
	CLEANUP(image_close) struct image image = {0};
	CLEANUP(cfi_table_deinit) struct cfi_table cfi = {0};
	CLEANUP(cfi_rows_deinit) struct cfi_rows rows = {0};
	struct elfvet_sframe *table;
	struct elfvet_sframe_row row;
	struct error error;
	size_t count = 0;

	if (argc != 2 || !mapping_open(&file, argv[1], &error))
		return 2;

	int status = elfvet_sframe_open_elf(file.bytes.data, file.bytes.size, 0, &table);

	if (status || !image_open(&image, file.bytes, &error)) {
		puts(elfvet_sframe_status_text(status));
		return 1;
	}
	unwind_tables_load(&cfi, &image);
	vector_for_each (fde, &cfi.fdes) {
		for (cfi_rows_begin(&rows, &cfi, fde); cfi_rows_next(&rows); count++) {
			compare(table, &rows, rows.row.start);
			compare(table, &rows, rows.row.end - 1);
		}
		if (!cfi_table_find(&cfi, fde->end) && elfvet_sframe_find(table, fde->end, &row))
			errx(1, "there is a row past the function, at %#" PRIx64, fde->end);
	}
	elfvet_sframe_close(table);
	printf("%zu\n", count);
	return 0;
}
