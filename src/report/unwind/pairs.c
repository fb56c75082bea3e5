#include "report/unwind/pairs.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "report/unwind/shape.h"

enum evidence {
	BY_NAME,
	BY_NAME_AND_CODE,
	BY_ADDRESS_AND_BYTES,
	BY_CODE,
	BY_BARE_CODE,
	BY_OUTLINE,
	BY_ADDRESS,
};

struct candidate {
	uint64_t key;
	uint64_t index; /* of its FDE */
};

struct side {
	const struct unwind_file *file;
	const struct cfi_fde **partners; /* by FDE */
	struct function_shape *shapes;   /* by FDE; zero until needed */
	bool *other_has_code;            /* by FDE: the other file has the function, with no FDE */
	VECTOR(struct candidate) candidates;
};

static struct function_shape cached_shape(struct side *side, size_t index)
{
	if (side->shapes[index].exact == 0)
		side->shapes[index] =
			function_shape_of(function_code_of(side->file, &side->file->table.fdes.items[index]));
	return side->shapes[index];
}

static uint64_t hash_name(const struct symbol *symbol)
{
	return hash_string(symbol->name);
}

/* Every alias counts, as two builds need not prefer the same one. */
static void add_names(struct side *side, enum evidence evidence)
{
	const struct cfi_table *table = &side->file->table;

	vector_for_each (symbol, &side->file->symbols.by_address) {
		const struct cfi_fde *fde = cfi_table_find(table, symbol->address);

		if (!fde || fde->start != symbol->address || !symbol->name[0] || symbol_is_mapping(symbol))
			continue;

		size_t index = (size_t)(fde - table->fdes.items);
		uint64_t key = hash_name(symbol);

		if (side->partners[index])
			continue;
		if (evidence == BY_NAME_AND_CODE)
			key = hash_mix(key, cached_shape(side, index).outline);
		vector_push(&side->candidates, (struct candidate){key, index});
	}
}

static uint64_t nameless_key(struct side *side, size_t index, enum evidence evidence)
{
	const struct cfi_fde *fde = &side->file->table.fdes.items[index];

	switch (evidence) {
	case BY_ADDRESS_AND_BYTES:
		return hash_mix(function_code_hash(function_code_of(side->file, fde)), fde->start);
	case BY_CODE:
		return cached_shape(side, index).exact;
	case BY_BARE_CODE:
		return cached_shape(side, index).bare;
	case BY_OUTLINE:
		return cached_shape(side, index).outline;
	default:
		return fde->start;
	}
}

/* Of FDEs that share a start, the names go to the one that a lookup finds. */
static bool has_name(const struct unwind_file *file, const struct cfi_fde *fde)
{
	return unwind_file_name(file, fde) && cfi_table_find(&file->table, fde->start) == fde;
}

static void add_unpaired(struct side *side, enum evidence evidence, bool nameless_only)
{
	for (size_t i = 0; i < side->file->table.fdes.count; i++)
		if (!side->partners[i] && !side->other_has_code[i] &&
		    !(nameless_only && has_name(side->file, &side->file->table.fdes.items[i])))
			vector_push(&side->candidates,
				    (struct candidate){nameless_key(side, i, evidence), i});
}

static bool is_repeated(const struct side *side, size_t position)
{
	const struct candidate *candidate = &side->candidates.items[position];

	return (position > 0 && candidate[-1].key == candidate->key) ||
	       (position + 1 < side->candidates.count && candidate[1].key == candidate->key);
}

/* Pairs the candidates that have equal keys, in address order where a key repeats, and drops the rest. */
static void match(struct side *old, struct side *new, bool unique_only)
{
	size_t i = 0;
	size_t j = 0;

	sorted_sort(SORTED(&old->candidates));
	sorted_sort(SORTED(&new->candidates));
	while (i < old->candidates.count && j < new->candidates.count) {
		struct candidate left = old->candidates.items[i];
		struct candidate right = new->candidates.items[j];

		if (left.key < right.key || old->partners[left.index] ||
		    (unique_only && is_repeated(old, i))) {
			i++;
		} else if (right.key < left.key || new->partners[right.index] ||
			   (unique_only && is_repeated(new, j))) {
			j++;
		} else {
			old->partners[left.index] = &new->file->table.fdes.items[right.index];
			new->partners[right.index] = &old->file->table.fdes.items[left.index];
		}
	}
	old->candidates.count = new->candidates.count = 0;
}

static void match_names(struct side *old, struct side *new, enum evidence evidence, bool unique_only)
{
	add_names(old, evidence);
	add_names(new, evidence);
	match(old, new, unique_only);
}

/* One of the two may have a name, as when only one file is stripped. Two different names never pair. */
static void match_nameless(struct side *old, struct side *new, enum evidence evidence)
{
	for (int old_is_nameless = 1; old_is_nameless >= 0; old_is_nameless--) {
		add_unpaired(old, evidence, old_is_nameless);
		add_unpaired(new, evidence, !old_is_nameless);
		match(old, new, evidence == BY_OUTLINE);
	}
}

/* Flags the functions of `side` whose name the other file gives to code that has no FDE. */
static void find_named_code(struct side *side, const struct unwind_file *other)
{
	const struct cfi_table *table = &side->file->table;
	CLEANUP(map_deinit) struct map names = {0};

	vector_for_each (symbol, &other->symbols.by_address)
		if (symbol_is_function(symbol) && !cfi_table_find(&other->table, symbol->address))
			map_insert(&names, hash_name(symbol));
	vector_for_each (symbol, &side->file->symbols.by_address) {
		const struct cfi_fde *fde = cfi_table_find(table, symbol->address);

		if (fde && fde->start == symbol->address && symbol->name[0] &&
		    map_find(&names, hash_name(symbol)))
			side->other_has_code[fde - table->fdes.items] = true;
	}
}

static bool has_code_without_fde(const struct unwind_file *file, uint64_t start, struct function_code wanted)
{
	const struct region *region = image_region_at(file->image, start);
	struct span bytes = span_slice(image_bytes_at(file->image, start), 0, wanted.bytes.size);

	return region && region->executable && bytes.size && !cfi_table_find(&file->table, start) &&
	       function_code_is_same(wanted, (struct function_code){file->image, start, wanted.size, bytes});
}

static uint64_t start_of_text(const struct unwind_file *file)
{
	const struct section *text = image_find_section(file->image, ".text");

	return text ? text->header.sh_addr : 0;
}

/*
 * Flags the unpaired functions of `side` whose code the other file has with no FDE. Such code is looked for
 * where it would be if it had moved like its neighbour, in one direction.
 */
static void find_nameless_code(struct side *side, const struct unwind_file *other, bool upwards)
{
	size_t count = side->file->table.fdes.count;
	uint64_t first_move = start_of_text(other) - start_of_text(side->file);
	uint64_t move = first_move;

	for (size_t step = 0; step < count; step++) {
		size_t index = upwards ? step : count - 1 - step;
		const struct cfi_fde *fde = &side->file->table.fdes.items[index];
		const struct cfi_fde *partner = side->partners[index];
		struct function_code code = function_code_of(side->file, fde);

		if (partner)
			move = upwards ? partner->end - fde->end : partner->start - fde->start;
		else if (!side->other_has_code[index])
			side->other_has_code[index] =
				has_code_without_fde(other, fde->start + move, code) ||
				has_code_without_fde(other, fde->start + first_move, code);
	}
}

static void find_code_without_fdes(struct side *side, const struct unwind_file *other)
{
	find_named_code(side, other);
	find_nameless_code(side, other, true);
	find_nameless_code(side, other, false);
}

static struct side side_of(const struct unwind_file *file)
{
	return (struct side){
		.file = file,
		.partners = memory_zeroed(file->table.fdes.count + 1, sizeof(const struct cfi_fde *)),
		.other_has_code = memory_zeroed(file->table.fdes.count + 1, sizeof(bool)),
		.shapes = memory_zeroed(file->table.fdes.count + 1, sizeof(struct function_shape)),
	};
}

static void side_deinit(struct side *side)
{
	memory_free(side->partners);
	memory_free(side->other_has_code);
	memory_free(side->shapes);
	vector_deinit(&side->candidates);
}

void unwind_pairs_find(struct unwind_pairs *pairs, const struct unwind_file *old,
		       const struct unwind_file *new)
{
	CLEANUP(side_deinit) struct side old_side = side_of(old);
	CLEANUP(side_deinit) struct side new_side = side_of(new);

	/* Static functions can share a name; their code tells them apart, or else their order. */
	match_names(&old_side, &new_side, BY_NAME, true);
	match_names(&old_side, &new_side, BY_NAME_AND_CODE, false);
	match_names(&old_side, &new_side, BY_NAME, false);
	for (enum evidence evidence = BY_ADDRESS_AND_BYTES; evidence < BY_ADDRESS; evidence++)
		match_nameless(&old_side, &new_side, evidence);
	find_code_without_fdes(&old_side, new);
	find_code_without_fdes(&new_side, old);

	*pairs = (struct unwind_pairs){0};
	for (size_t i = 0; i < old->table.fdes.count; i++)
		vector_push(&pairs->list,
			    (struct unwind_pair){&old->table.fdes.items[i], old_side.partners[i],
						 .only_table_is_missing = !old_side.partners[i] &&
									  old_side.other_has_code[i]});
	match_nameless(&old_side, &new_side, BY_ADDRESS);
	for (size_t i = 0; i < old->table.fdes.count; i++) {
		pairs->list.items[i].by_address_alone = pairs->list.items[i].new != old_side.partners[i];
		pairs->list.items[i].new = old_side.partners[i];
	}
	for (size_t i = 0; i < new->table.fdes.count; i++)
		if (!new_side.partners[i])
			vector_push(&pairs->list, (struct unwind_pair){NULL, &new->table.fdes.items[i],
								       .only_table_is_missing =
									       new_side.other_has_code[i]});
}
