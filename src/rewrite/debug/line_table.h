/* Reads the line table of a unit. For use inside this folder. */
#pragma once

#include "rewrite/debug/data.h"

struct dw_row {
	uint64_t address;
	uint64_t end; /* the next row's address, which may be the same */
	uint32_t file;
	uint32_t line;
	uint32_t column;
	uint32_t discriminator;
	bool is_statement;
	bool ends_prologue;
	bool begins_epilogue;
};

struct dw_line_table {
	uint16_t version;
	struct span files;          /* the part of the header that lists folders and files */
	VECTOR(struct dw_row) rows; /* by address */
};

/* `table` starts zeroed. */
void dw_line_table_read(struct dw_line_table *table, struct dw_data *data, uint64_t offset);
void dw_line_table_deinit(struct dw_line_table *table);
