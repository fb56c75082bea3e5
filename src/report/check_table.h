/* The pieces of a table with a column for each check, and a name at the end of each row. */
#pragma once

#include "checks/audit.h"
#include "report/terminal.h"

struct check_cell {
	enum check_status status;
	const struct rule *fault; /* the first rule that the file breaks, or NULL */
};

/* `columns` has a bit for each position in checks[]. */
void check_table_write_header(FILE *stream, const struct palette *palette, check_set columns,
			      const char *title);
/* `cells` is by position in checks[]. The caller ends the line with the row's name. */
void check_table_write_cells(FILE *stream, const struct palette *palette, check_set columns,
			     const struct check_cell *cells);
