/* A row is two bytes for each check, its status and 1 + the position of its broken rule, and then the path.
 */
#include "report/audit/file_table.h"

#include "base/text.h"
#include "report/check_table.h"

static uint8_t first_fault(const struct file_record *file, const struct check *check)
{
	for (uint8_t i = 0; check->scope == SCOPE_FILE && check->rules[i]; i++)
		if (record_has_finding(file, check->rules[i]))
			return i + 1;
	return 0;
}

void file_table_add(struct file_table *table, const struct file_record *file)
{
	for (size_t i = 0; i < check_count; i++) {
		enum check_status status = record_check_status(file, checks[i]->name);

		table->columns |= (check_set)(status != CHECK_NOT_RUN && status != CHECK_NOT_APPLICABLE) << i;
		buffer_integer(&table->rows, 1, status);
		buffer_integer(&table->rows, 1, status == CHECK_FINDINGS ? first_fault(file, checks[i]) : 0);
	}
	buffer_append(&table->rows, file->path, strlen(file->path) + 1);
}

void file_table_write(const struct file_table *table, FILE *stream, const struct palette *palette)
{
	struct cursor cursor = cursor_over(buffer_span(&table->rows), false);
	struct check_cell cells[MOST_CHECKS];

	if (!table->columns)
		return;
	fputc('\n', stream);
	check_table_write_header(stream, palette, table->columns, "file");
	while (cursor_remaining(&cursor)) {
		for (size_t i = 0; i < check_count; i++) {
			enum check_status status = cursor_u8(&cursor);
			uint8_t fault = cursor_u8(&cursor);

			cells[i] = (struct check_cell){status, fault ? checks[i]->rules[fault - 1] : NULL};
		}
		check_table_write_cells(stream, palette, table->columns, cells);
		text_write(stream, cursor_string(&cursor));
		fputc('\n', stream);
	}
}

void file_table_deinit(struct file_table *table)
{
	buffer_deinit(&table->rows);
}
