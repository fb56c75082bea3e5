/* Finds the new code that stands for some old code. For use inside this folder. */
#pragma once

#include "base/map.h"
#include "isa/machine.h"
#include "rewrite/debug/data.h"
#include "rewrite/edit/copies.h"

/* Excerpts that follow each other in both the old and the new code, joined; or a part of that. */
struct dw_piece {
	uint64_t address;
	uint64_t size;
	uint64_t origin;
	bool is_parallel;
};

struct dw_pieces {
	VECTOR(struct dw_piece) list;
};

struct dw_indexed_piece {
	uint64_t origin;
	uint64_t reach; /* the highest dw_origin_end() up to this one */
	struct dw_piece piece;
};

struct dw_translation {
	const struct copies *copies;
	const struct machine *machine;
	const struct image *old;
	const struct image *new;
	VECTOR(struct dw_indexed_piece) by_origin;
	struct map
		entries; /* from a function's old start to that of its copy, if that starts with its entry */
};

/* The first four members are filled in, and the rest is zeroed. */
void dw_translation_init(struct dw_translation *translation);
void dw_translation_deinit(struct dw_translation *translation);

/* Both give their results by address. Ranges that touch are joined. */
void dw_translate_pieces(const struct dw_translation *translation, struct dw_data *data,
			 const struct dw_ranges *old, struct dw_pieces *new);
void dw_translate_ranges(const struct dw_translation *translation, struct dw_data *data,
			 const struct dw_ranges *old, struct dw_ranges *new);

/* Where the copy of the instruction at `old` starts, or of the first after it that is no padding; or 0. */
uint64_t dw_translate_address(const struct dw_translation *translation, struct dw_data *data, uint64_t old);

/* Decodes the copy of the call that returns to `old_return`. False if there is none. */
bool dw_translate_call(const struct dw_translation *translation, struct dw_data *data, uint64_t old_return,
		       struct insn *call);

/* Whether the old code from `start` to `end` is a few nops and landing pads, which a copy drops. */
bool dw_is_padding(const struct dw_translation *translation, uint64_t start, uint64_t end);

/* The old address after those that a piece stands for. */
static inline uint64_t dw_origin_end(const struct dw_piece *piece)
{
	return piece->origin + (piece->is_parallel ? piece->size : 1);
}

static inline void dw_pieces_deinit(struct dw_pieces *pieces)
{
	vector_deinit(&pieces->list);
}
