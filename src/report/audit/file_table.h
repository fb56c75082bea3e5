/* The table of files by checks that ends a text report. It keeps a path and a few bytes for each file. */
#pragma once

#include "base/buffer.h"
#include "report/audit/record.h"
#include "report/terminal.h"

struct file_table {
	struct buffer rows;
	check_set columns; /* the checks that apply to some file */
};

void file_table_add(struct file_table *table, const struct file_record *file);
void file_table_write(const struct file_table *table, FILE *stream, const struct palette *palette);
void file_table_deinit(struct file_table *table);
