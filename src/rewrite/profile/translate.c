#include "rewrite/profile/translate.h"

#include "base/sorted.h"

struct placed_block {
	uint64_t address;
	const struct copied_block *block;
};

struct translator {
	const struct binary *profiled;
	struct foreign_profile *foreign;
	struct copy_map map;
	VECTOR(struct placed_block) by_copy;
	VECTOR(struct placed_block) by_start;
};

static void translator_deinit(struct translator *translator)
{
	copy_map_deinit(&translator->map);
	vector_deinit(&translator->by_copy);
	vector_deinit(&translator->by_start);
}

static void index_map(struct translator *translator)
{
	vector_for_each (copied, &translator->map.functions) {
		struct shaped_function *function = shapes_at(&translator->foreign->shapes, copied->start);

		if (function)
			function->shape = copied->shape;
	}
	vector_for_each (block, &translator->map.blocks) {
		vector_push(&translator->by_copy, (struct placed_block){block->copy, block});
		vector_push(&translator->by_start, (struct placed_block){block->start, block});
	}
	sorted_sort(SORTED(&translator->by_start));
}

/* NULL outside the new code. */
static const struct copied_block *copy_at(const struct translator *translator, uint64_t address)
{
	const struct placed_block *placed = sorted_floor(SORTED(&translator->by_copy), address);

	return placed && address != PROFILE_OUTSIDE ? placed->block : NULL;
}

static struct block_exits *exits_of(const struct translator *translator, const struct copied_block *block)
{
	return &translator->foreign->exits.items[block - translator->map.blocks.items];
}

static bool is_patch(const struct translator *translator, uint64_t address)
{
	struct insn insn;

	binary_decode(translator->profiled, address, &insn);
	return insn.flow == FLOW_JUMP && address < translator->map.code &&
	       copy_at(translator, insn_target(&insn));
}

/* Counts how often each probe ran. A run up to a patch goes on in the copy. */
static void translate_run(struct translator *translator, struct profile_record run)
{
	const struct copied_block *block = copy_at(translator, run.from);

	if (!block) {
		const struct placed_block *patched = sorted_floor(SORTED(&translator->by_start), run.to);

		if (patched && is_patch(translator, run.to))
			run.to = patched->address;
		else if (run.from == run.to)
			vector_push(&translator->foreign->records.runs.list, run);
		if (run.from < run.to)
			vector_push(&translator->foreign->records.runs.list, run);
		return;
	}
	for (; block <= vector_last(&translator->map.blocks) && block->copy <= run.to; block++)
		if (block->probe >= run.from && block->probe <= run.to)
			exits_of(translator, block)->runs += run.count;
}

/* The direct branches of copies follow from their exits. Where the others went, only the record says. */
static void translate_branch(struct translator *translator, struct profile_record branch)
{
	const struct copied_block *source = copy_at(translator, branch.from);
	const struct copied_block *target = copy_at(translator, branch.to);
	struct insn insn;

	binary_decode(translator->profiled, branch.from, &insn);
	if (source && source->probe == branch.from && insn.flow == FLOW_BRANCH)
		exits_of(translator, source)->taken += branch.count;
	if (source ? flow_is_direct(insn.flow) : is_patch(translator, branch.from))
		return;
	/* Copies without instructions start where the next does, and a return may come to an added jump. */
	if (target &&
	    (target->copy != branch.to || (target > translator->map.blocks.items && !target[-1].probe)))
		return;
	branch.from = source ? source->last : branch.from;
	branch.to = target ? target->start : branch.to;
	vector_push(&translator->foreign->records.branches.list, branch);
}

static void settle_exits(struct block_exits *exits, bool is_inverted)
{
	exits->runs = MAX(exits->runs, exits->taken);
	if (is_inverted)
		exits->taken = exits->runs - exits->taken;
}

static void translate(struct translator *translator, const struct profile *profile)
{
	struct profile *records = &translator->foreign->records;

	records->format = profile->format;
	records->weight = profile->weight;
	vector_for_each (block, &translator->map.blocks)
		vector_push(&translator->foreign->exits,
			    (struct block_exits){block->start, block->last, 0, 0, block->probe != 0});
	vector_for_each (run, &profile->runs.list)
		translate_run(translator, *run);
	vector_for_each (branch, &profile->branches.list) {
		records->weight -= branch->to == PROFILE_OUTSIDE ? 0 : branch->count;
		translate_branch(translator, *branch);
	}
	vector_for_each (sample, &profile->samples.list) {
		const struct copied_block *block = copy_at(translator, sample->from);
		uint64_t address = block ? block->start : sample->from;

		records->weight -= sample->count;
		vector_push(&records->samples.list, (struct profile_record){address, address, sample->count});
	}
	vector_for_each (block, &translator->map.blocks)
		settle_exits(exits_of(translator, block), block->is_inverted);
}

bool translate_profile(struct foreign_profile *foreign, const struct profile *profile,
		       const struct binary *profiled, struct error *error)
{
	CLEANUP(translator_deinit) struct translator translator = {.profiled = profiled, .foreign = foreign};

	if (!copy_map_load(&translator.map, profiled->image) &&
	    image_find_section(profiled->image, LAYOUT_CODE_SECTION))
		return error_set(error, "the profiled file is optimized, and its " COPY_MAP_SECTION
					" is missing or damaged");
	shapes_find(&foreign->shapes, profiled, translator.map.code);
	index_map(&translator);
	translate(&translator, profile);
	return true;
}
