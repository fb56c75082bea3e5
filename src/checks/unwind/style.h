/* Tells a table that is meant to be right at every instruction from one that is meant for calls. */
#pragma once

#include "cfi/table.h"
#include "isa/machine.h"

struct table_style {
	const struct cfi_fde *fde;
	bool saves_exception_data; /* the two registers that only a function which enters a handler saves */
	bool is_synchronous;       /* it builds a frame and never takes any of it back */
	bool describes_steps;      /* sp moves in more than one of its rows */
	uint64_t last_row;         /* where that begins */
};

struct table_style unwind_style_of(const struct machine *machine, const struct cfi_table *table,
				   const struct cfi_fde *fde);
