/*
 * Whole DWARF rows that the cache has no room for, such as those of OpenSSL's assembly. There are few, but a
 * program may spend all its time in one. Rows are only ever added, so no lock is needed.
 */
#pragma once

#include "sframe/eh_frame.h"

#include <stdatomic.h>

enum {
	SFRAME_MOST_RARE_ROWS = 128
};

struct sframe_rare_rows {
	atomic_size_t count; /* of places that are taken, and perhaps not yet filled */
	struct {
		_Atomic uint64_t start;
		_Atomic uint64_t size; /* stored last */
	} ranges[SFRAME_MOST_RARE_ROWS];
	struct eh_frame_row rows[SFRAME_MOST_RARE_ROWS];
};

/* NULL if there is none for `pc`. */
static inline const struct eh_frame_row *sframe_rare_rows_find(const struct sframe_rare_rows *rare,
							       uint64_t pc)
{
	size_t count = rare->count;

	for (size_t i = 0; i < count && i < SFRAME_MOST_RARE_ROWS; i++) {
		uint64_t size = rare->ranges[i].size;

		if (pc - rare->ranges[i].start < size)
			return &rare->rows[i];
	}
	return NULL;
}

/* Does nothing once it is full. */
static inline void sframe_rare_rows_add(struct sframe_rare_rows *rare, const struct eh_frame_row *row)
{
	size_t place = rare->count++;

	if (place >= SFRAME_MOST_RARE_ROWS)
		return;
	rare->rows[place] = *row;
	rare->ranges[place].start = row->start;
	rare->ranges[place].size = row->end - row->start;
}
