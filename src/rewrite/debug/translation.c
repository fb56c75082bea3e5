#include "rewrite/debug/translation.h"

#include "base/sorted.h"

enum {
	LONGEST_PADDING = 64
};

static bool decode(const struct machine *machine, const struct image *image, uint64_t address,
		   struct insn *insn)
{
	struct span bytes = image_bytes_at(image, address);

	if (bytes.size)
		machine->decode(bytes.data, bytes.size, address, insn);
	return bytes.size != 0;
}

/* Moves `address` past the instruction there, if that is padding. */
static bool skip_padding(const struct dw_translation *translation, uint64_t *address)
{
	struct insn insn;

	if (!decode(translation->machine, translation->old, *address, &insn) ||
	    (insn.op != OP_NOP && insn.op != OP_PAD))
		return false;
	*address += insn.length;
	return true;
}

bool dw_is_padding(const struct dw_translation *translation, uint64_t start, uint64_t end)
{
	if (end - start > LONGEST_PADDING)
		return false;
	while (start < end && skip_padding(translation, &start))
		continue;
	return start == end;
}

static bool continues(const struct dw_piece *piece, const struct excerpt *excerpt)
{
	return piece->is_parallel && excerpt->is_parallel && dw_origin_end(piece) == excerpt->origin;
}

static void add_function(struct dw_translation *translation, const struct function_copy *function)
{
	const struct excerpt *excerpts = translation->copies->excerpts.items + function->first_excerpt;

	if (dw_is_padding(translation, function->old_start, excerpts[0].origin))
		*map_insert(&translation->entries, function->old_start) = function->start;
	for (size_t i = 0; i < function->excerpt_count; i++) {
		const struct excerpt *excerpt = &excerpts[i];
		struct dw_piece piece = {excerpt->address, excerpt->size, excerpt->origin,
					 excerpt->is_parallel};

		if (i && continues(&vector_last(&translation->by_origin)->piece, excerpt))
			vector_last(&translation->by_origin)->piece.size += excerpt->size;
		else
			vector_push(&translation->by_origin,
				    (struct dw_indexed_piece){.origin = piece.origin, .piece = piece});
	}
}

void dw_translation_init(struct dw_translation *translation)
{
	uint64_t reach = 0;

	vector_for_each (function, &translation->copies->functions)
		if (function->excerpt_count)
			add_function(translation, function);
	sorted_sort(SORTED(&translation->by_origin));
	vector_for_each (indexed, &translation->by_origin) {
		reach = MAX(reach, dw_origin_end(&indexed->piece));
		indexed->reach = reach;
	}
}

void dw_translation_deinit(struct dw_translation *translation)
{
	vector_deinit(&translation->by_origin);
	map_deinit(&translation->entries);
}

static struct dw_piece clip(struct dw_piece piece, struct address_range old)
{
	if (!piece.is_parallel)
		return piece;

	uint64_t start = MAX(piece.origin, old.start);
	uint64_t end = MIN(dw_origin_end(&piece), old.end);

	return (struct dw_piece){piece.address + (start - piece.origin), end - start, start, true};
}

static void add_pieces(const struct dw_translation *translation, struct dw_data *data,
		       struct address_range old, struct dw_pieces *new)
{
	const struct dw_indexed_piece *all = translation->by_origin.items;
	size_t count = sorted_count_below(SORTED(&translation->by_origin), old.end);

	for (; count && all[count - 1].reach > old.start && dw_spend(data, 1); count--)
		if (dw_origin_end(&all[count - 1].piece) > old.start)
			vector_push(&new->list, clip(all[count - 1].piece, old));
}

void dw_translate_pieces(const struct dw_translation *translation, struct dw_data *data,
			 const struct dw_ranges *old, struct dw_pieces *new)
{
	vector_for_each (range, &old->list)
		add_pieces(translation, data, *range, new);
	sorted_sort(SORTED(&new->list));
}

void dw_translate_ranges(const struct dw_translation *translation, struct dw_data *data,
			 const struct dw_ranges *old, struct dw_ranges *new)
{
	CLEANUP(dw_pieces_deinit) struct dw_pieces pieces = {0};

	dw_translate_pieces(translation, data, old, &pieces);
	vector_for_each (piece, &pieces.list) {
		struct address_range *last = new->list.count ? vector_last(&new->list) : NULL;
		uint64_t end = piece->address + piece->size;

		if (last && piece->address <= last->end)
			last->end = MAX(last->end, end);
		else
			vector_push(&new->list, (struct address_range){piece->address, end});
	}
}

uint64_t dw_translate_address(const struct dw_translation *translation, struct dw_data *data, uint64_t old)
{
	CLEANUP(dw_pieces_deinit) struct dw_pieces pieces = {0};
	uint64_t address = old;

	do
		add_pieces(translation, data, (struct address_range){address, address + 1}, &pieces);
	while (!pieces.list.count && address - old < LONGEST_PADDING && skip_padding(translation, &address));
	sorted_sort(SORTED(&pieces.list));
	return pieces.list.count ? pieces.list.items[0].address : 0;
}

/* Instructions cannot be decoded backwards, but each excerpt starts with one. */
static bool decode_before(const struct dw_translation *translation, struct dw_data *data, uint64_t end,
			  struct insn *insn)
{
	const struct excerpt *excerpt = sorted_floor(SORTED(&translation->copies->excerpts), end - 1);

	for (uint64_t at = excerpt->address; at < end && dw_spend(data, 1); at += insn->length) {
		if (!decode(translation->machine, translation->new, at, insn))
			return false;
		if (at + insn->length == end)
			return true;
	}
	return false;
}

bool dw_translate_call(const struct dw_translation *translation, struct dw_data *data, uint64_t old_return,
		       struct insn *call)
{
	CLEANUP(dw_pieces_deinit) struct dw_pieces pieces = {0};

	add_pieces(translation, data, (struct address_range){old_return - 1, old_return}, &pieces);
	sorted_sort(SORTED(&pieces.list));
	vector_for_each (piece, &pieces.list)
		if (piece->is_parallel && decode_before(translation, data, piece->address + 1, call) &&
		    call->flow != FLOW_NEXT)
			return true;
	return false;
}
