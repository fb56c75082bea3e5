/* Writes the line table of copied code. For use inside this folder. */
#pragma once

#include "rewrite/debug/line_table.h"
#include "rewrite/debug/translation.h"

/* It keeps the old table's list of files, so that their numbers hold in copied entries too. */
void dw_line_program_write(struct dw_data *data, const struct dw_translation *translation,
			   const struct dw_line_table *old, const struct dw_pieces *pieces);
