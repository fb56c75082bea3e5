#include "report/unwind/pairs.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "isa/machine.h"

/* Two hashes of a function's instructions that a relink leaves alone. */
struct shape {
	uint64_t exact;   /* with every constant that is not part of an address */
	uint64_t outline; /* with no constant at all */
};

enum evidence {
	BY_NAME,
	BY_NAME_AND_CODE,
	BY_ADDRESS_AND_BYTES,
	BY_CODE,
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
	struct shape *shapes;            /* by FDE; zero until needed */
	VECTOR(struct candidate) candidates;
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ (hash >> 32);
}

/* Stops at the next FDE, so that overlapping ones cannot make the work quadratic. */
static struct span code_of(const struct unwind_file *file, const struct cfi_fde *fde)
{
	struct span code = image_bytes_at(file->image, fde->start);
	uint64_t end = fde < vector_last(&file->table.fdes) ? MIN(fde->end, fde[1].start) : fde->end;

	code.size = MIN(code.size, end - fde->start);
	return code;
}

static uint64_t hash_code_bytes(const struct unwind_file *file, const struct cfi_fde *fde)
{
	struct span code = code_of(file, fde);

	return mix(hash_bytes(HASH_SEED, code.data, code.size), fde->end - fde->start);
}

/* 0 for an address, or its low half; `pages` are the registers that have held a high half. */
static uint64_t constant_of(const struct image *image, const struct insn *insn, int64_t value, regset pages)
{
	bool may_be_absolute = image->header.e_type != ET_DYN && image_region_at(image, (uint64_t)value);

	if ((insn->attributes & INSN_PC_RELATIVE) || may_be_absolute ||
	    regset_has(pages, insn->memory.base) || (insn->op == OP_ADD && regset_has(pages, insn->src)))
		return 0;
	return (uint64_t)value;
}

static struct shape shape_of(const struct unwind_file *file, const struct cfi_fde *fde)
{
	const struct machine *machine = machine_find(file->table.target.machine);
	struct span code = code_of(file, fde);
	uint64_t outline = fde->end - fde->start;
	uint64_t constants = 0;
	regset pages = 0;
	struct insn insn;

	if (!machine)
		return (struct shape){hash_code_bytes(file, fde), hash_code_bytes(file, fde)};
	for (size_t offset = 0; offset < code.size; offset += insn.length) {
		machine->decode(code.data + offset, code.size - offset, fde->start + offset, &insn);
		outline = mix(mix(outline, insn.reads), insn.writes);
		outline = mix(outline, insn.op | insn.flow << 8 | insn.condition << 16 | insn.key << 24);
		outline = mix(outline, insn.length | insn.width << 8 | insn.dst << 16);
		if ((insn.flow == FLOW_JUMP || insn.flow == FLOW_BRANCH) &&
		    insn_target(&insn) - fde->start < code.size)
			outline = mix(outline, insn_target(&insn) - fde->start);
		constants = mix(constants, constant_of(file->image, &insn, insn.immediate, pages));
		constants = mix(constants, constant_of(file->image, &insn, insn.memory.offset, pages));
		if (insn.attributes & INSN_PAGE)
			pages |= regset_of(insn.dst);
	}
	return (struct shape){mix(outline, constants), outline};
}

bool unwind_pair_has_same_code(struct unwind_pair pair, const struct unwind_file *old,
			       const struct unwind_file *new)
{
	return hash_code_bytes(old, pair.old) == hash_code_bytes(new, pair.new) ||
	       shape_of(old, pair.old).exact == shape_of(new, pair.new).exact;
}

static struct shape cached_shape(struct side *side, size_t index)
{
	if (side->shapes[index].exact == 0)
		side->shapes[index] = shape_of(side->file, &side->file->table.fdes.items[index]);
	return side->shapes[index];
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
		uint64_t key = hash_bytes(HASH_SEED, symbol->name, strlen(symbol->name));

		if (side->partners[index])
			continue;
		if (evidence == BY_NAME_AND_CODE)
			key = mix(key, cached_shape(side, index).outline);
		vector_push(&side->candidates, (struct candidate){key, index});
	}
}

static uint64_t nameless_key(struct side *side, size_t index, enum evidence evidence)
{
	const struct cfi_fde *fde = &side->file->table.fdes.items[index];

	switch (evidence) {
	case BY_ADDRESS_AND_BYTES:
		return mix(hash_code_bytes(side->file, fde), fde->start);
	case BY_CODE:
		return cached_shape(side, index).exact;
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
		if (!side->partners[i] &&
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

static struct side side_of(const struct unwind_file *file)
{
	return (struct side){
		.file = file,
		.partners = memory_zeroed(file->table.fdes.count + 1, sizeof(const struct cfi_fde *)),
		.shapes = memory_zeroed(file->table.fdes.count + 1, sizeof(struct shape)),
	};
}

static void side_deinit(struct side *side)
{
	memory_free(side->partners);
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
	for (enum evidence evidence = BY_ADDRESS_AND_BYTES; evidence <= BY_ADDRESS; evidence++)
		match_nameless(&old_side, &new_side, evidence);

	*pairs = (struct unwind_pairs){0};
	for (size_t i = 0; i < old->table.fdes.count; i++)
		vector_push(&pairs->list,
			    (struct unwind_pair){&old->table.fdes.items[i], old_side.partners[i]});
	for (size_t i = 0; i < new->table.fdes.count; i++)
		if (!new_side.partners[i])
			vector_push(&pairs->list, (struct unwind_pair){NULL, &new->table.fdes.items[i]});
}
