#include "rewrite/profile/copy_map.h"

#include "base/sorted.h"

/* Beside the offset of a block's last instruction. */
static const uint32_t IS_INVERTED = UINT32_C(1) << 31;
static const uint32_t NO_PROBE = UINT32_MAX;

void copy_map_encode(struct buffer *section, const struct copy_map *map, uint64_t code)
{
	buffer_integer(section, 8, map->functions.count);
	vector_for_each (function, &map->functions) {
		buffer_integer(section, 8, function->start);
		buffer_integer(section, 8, function->shape);
	}
	vector_for_each (block, &map->blocks) {
		buffer_integer(section, 4, block->copy - code);
		buffer_integer(section, 4, block->probe ? block->probe - code : NO_PROBE);
		buffer_integer(section, 4, code - block->start);
		buffer_integer(section, 4, (block->last - block->start) | (block->is_inverted ? IS_INVERTED : 0));
	}
}

void copy_map_deinit(struct copy_map *map)
{
	vector_deinit(&map->functions);
	vector_deinit(&map->blocks);
}

struct translator {
	const struct binary *profiled;
	struct foreign_profile *foreign;
	struct copy_map map;
	uint64_t code;
	VECTOR(struct block_origin) by_start; /* with `copy` set to `start` */
};

static void translator_deinit(struct translator *translator)
{
	copy_map_deinit(&translator->map);
	vector_deinit(&translator->by_start);
}

static bool decode(struct translator *translator, struct span section)
{
	struct cursor cursor = cursor_over(section, false);
	uint64_t code = translator->code;

	for (uint64_t left = cursor_u64(&cursor); left && !cursor.failed; left--) {
		struct shaped_function *function = shapes_at(&translator->foreign->shapes, cursor_u64(&cursor));

		if (!function)
			return false;
		function->shape = cursor_u64(&cursor);
	}
	while (cursor_remaining(&cursor)) {
		struct block_origin block = {.copy = code + cursor_u32(&cursor)};
		uint32_t probe = cursor_u32(&cursor);

		block.probe = probe == NO_PROBE ? 0 : code + probe;
		block.start = code - cursor_u32(&cursor);

		uint32_t last = cursor_u32(&cursor);

		block.last = block.start + (last & ~IS_INVERTED);
		block.is_inverted = last & IS_INVERTED;
		vector_push(&translator->map.blocks, block);
		block.copy = block.start;
		vector_push(&translator->by_start, block);
	}
	sorted_sort(SORTED(&translator->map.blocks));
	sorted_sort(SORTED(&translator->by_start));
	return !cursor.failed;
}

/* NULL outside the new code. */
static const struct block_origin *copy_at(const struct translator *translator, uint64_t address)
{
	return address == PROFILE_OUTSIDE ? NULL : sorted_floor(SORTED(&translator->map.blocks), address);
}

static struct block_exits *exits_of(const struct translator *translator, const struct block_origin *block)
{
	return &translator->foreign->exits.items[block - translator->map.blocks.items];
}

static bool is_patch(const struct translator *translator, uint64_t address)
{
	struct insn insn;

	binary_decode(translator->profiled, address, &insn);
	return insn.flow == FLOW_JUMP && address < translator->code && copy_at(translator, insn_target(&insn));
}

/* Counts how often each probe ran. A run up to a patch goes on in the copy. */
static void translate_run(struct translator *translator, struct profile_record run)
{
	const struct block_origin *block = copy_at(translator, run.from);

	if (!block) {
		const struct block_origin *patched = sorted_floor(SORTED(&translator->by_start), run.to);

		if (patched && is_patch(translator, run.to))
			run.to = patched->start;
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
	const struct block_origin *source = copy_at(translator, branch.from);
	const struct block_origin *target = copy_at(translator, branch.to);
	struct insn insn;

	binary_decode(translator->profiled, branch.from, &insn);
	if (source && source->probe == branch.from && insn.flow == FLOW_BRANCH)
		exits_of(translator, source)->taken += branch.count;
	if (source ? flow_is_direct(insn.flow) : is_patch(translator, branch.from))
		return;
	/* Copies without instructions start where the next does, and a return may come to an added jump. */
	if (target && (target->copy != branch.to || (target > translator->map.blocks.items && !target[-1].probe)))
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
		vector_push(&translator->foreign->exits, (struct block_exits){block->start, block->last, 0, 0, block->probe != 0});
	vector_for_each (run, &profile->runs.list)
		translate_run(translator, *run);
	vector_for_each (branch, &profile->branches.list) {
		records->weight -= branch->to == PROFILE_OUTSIDE ? 0 : branch->count;
		translate_branch(translator, *branch);
	}
	vector_for_each (sample, &profile->samples.list) {
		const struct block_origin *block = copy_at(translator, sample->from);
		uint64_t address = block ? block->start : sample->from;

		records->weight -= sample->count;
		vector_push(&records->samples.list, (struct profile_record){address, address, sample->count});
	}
	vector_for_each (block, &translator->map.blocks)
		settle_exits(exits_of(translator, block), block->is_inverted);
}

bool copy_map_translate(struct foreign_profile *foreign, const struct profile *profile, const struct binary *profiled,
		       struct error *error)
{
	const struct section *code = image_find_section(profiled->image, LAYOUT_CODE_SECTION);
	const struct section *map = image_find_section(profiled->image, COPY_MAP_SECTION);
	CLEANUP(translator_deinit) struct translator translator = {
		.profiled = profiled, .foreign = foreign, .code = code ? code->header.sh_addr : UINT64_MAX};

	shapes_find(&foreign->shapes, profiled, translator.code);
	if (code && !(map && decode(&translator, map->bytes)))
		return error_set(error, "the profiled file is optimized, and its " COPY_MAP_SECTION " is missing or damaged");
	translate(&translator, profile);
	return true;
}
