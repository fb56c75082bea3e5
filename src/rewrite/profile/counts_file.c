#include "rewrite/profile/counts_file.h"

#include "base/map.h"

#include <inttypes.h>

enum {
	MAGIC_SIZE = 8,
	NUMBER_SIZE = 8,
	/* Offsets in the header. The count of functions and the module's name follow. */
	RECORD_SIZE = 8,
	IDENTITY = 16,
	COUNTERS_OFFSET = 24,
	DESCRIPTION_SIZE = 32,
	HEADER_SIZE = 40,

	FUNCTION_SIZE = 24,
};

/* Beside the offset of a block's last instruction. */
static const uint32_t COUNTS_RUNS = UINT32_C(1) << 30;
static const uint32_t COUNTS_BRANCH = UINT32_C(1) << 31;
/* A module of another name is taken for an older build if this much of its code is the subject's too. */
static const double LEAST_KINSHIP = 0.5;

void counted_module_deinit(struct counted_module *module)
{
	shapes_deinit(&module->shapes);
	vector_deinit(&module->block_counts);
	vector_deinit(&module->blocks);
}

void counts_file_describe(struct buffer *record, const struct counted_module *module)
{
	buffer_append(record, COUNTS_MAGIC, MAGIC_SIZE);
	buffer_extend(record, HEADER_SIZE - MAGIC_SIZE);
	buffer_integer(record, NUMBER_SIZE, module->shapes.functions.count);
	buffer_append(record, module->name, strlen(module->name) + 1);
	for (size_t i = 0; i < module->shapes.functions.count; i++) {
		const struct shaped_function *function = &module->shapes.functions.items[i];

		buffer_integer(record, NUMBER_SIZE, function->start);
		buffer_integer(record, NUMBER_SIZE, function->shape);
		buffer_integer(record, 4, function->size);
		buffer_integer(record, 4, module->block_counts.items[i]);
	}
	vector_for_each (block, &module->blocks) {
		buffer_integer(record, 4, block->start);
		buffer_integer(record, 4,
			       block->last | (block->counts_runs ? COUNTS_RUNS : 0) |
				       (block->counts_branch ? COUNTS_BRANCH : 0));
	}

	uint64_t size = record->bytes.count;
	uint64_t counters = align_up(size, COUNTS_ALIGNMENT);

	buffer_patch(record, RECORD_SIZE, NUMBER_SIZE, counters + counts_size(module));
	buffer_patch(record, COUNTERS_OFFSET, NUMBER_SIZE, counters);
	buffer_patch(record, DESCRIPTION_SIZE, NUMBER_SIZE, size);
	buffer_patch(record, IDENTITY, NUMBER_SIZE, hash_bytes(HASH_SEED, record->bytes.items, size));
}

bool counts_file_recognises(struct span bytes)
{
	return span_starts_with(bytes, COUNTS_MAGIC, MAGIC_SIZE);
}

struct module_record {
	uint64_t size;
	const char *name;
	struct foreign_profile profile;
};

static void module_record_deinit(struct module_record *record)
{
	foreign_profile_deinit(&record->profile);
}

/* The blocks of a function that never ran are left out. */
static bool read_blocks(struct foreign_profile *profile, const struct shaped_function *function,
			uint32_t count, struct cursor *blocks, struct cursor *counters)
{
	size_t first = profile->exits.count;
	bool has_run = false;

	while (count--) {
		uint32_t start = cursor_u32(blocks);
		uint32_t flagged = cursor_u32(blocks);
		uint32_t last = flagged & ~(COUNTS_RUNS | COUNTS_BRANCH);
		struct block_exits exits = {function->start + start, function->start + last,
					    .is_counted = flagged & COUNTS_RUNS};

		exits.runs = exits.is_counted ? (double)cursor_u64(counters) : 0;
		exits.taken = flagged & COUNTS_BRANCH ? (double)cursor_u64(counters) : 0;
		if (blocks->failed || counters->failed || start > last || last >= function->size)
			return false;
		has_run |= exits.runs > 0 || exits.taken > 0;
		vector_push(&profile->exits, exits);
	}
	if (!has_run)
		profile->exits.count = first;
	return true;
}

static bool read_functions(struct foreign_profile *profile, struct cursor functions, struct cursor *blocks,
			   struct cursor counters)
{
	for (uint64_t previous = 0; cursor_remaining(&functions);) {
		struct shaped_function function = {0};

		function.start = cursor_u64(&functions);
		function.shape = cursor_u64(&functions);
		function.size = cursor_u32(&functions);
		if (function.start < previous || function.start > INT64_MAX)
			return false;
		previous = function.start;
		vector_push(&profile->shapes.functions, function);
		if (!read_blocks(profile, &function, cursor_u32(&functions), blocks, &counters))
			return false;
	}
	return true;
}

/* `bytes` start with the record. */
static bool read_record(struct module_record *record, struct span bytes)
{
	struct cursor cursor = cursor_over(bytes, false);

	cursor_seek(&cursor, RECORD_SIZE);
	record->size = cursor_u64(&cursor);
	cursor_seek(&cursor, COUNTERS_OFFSET);

	uint64_t offset = cursor_u64(&cursor);
	struct span counters = span_slice(bytes, offset, record->size - offset);

	cursor = cursor_over(span_slice(bytes, 0, offset), false);
	cursor_seek(&cursor, HEADER_SIZE);

	uint64_t function_count = cursor_u64(&cursor);

	record->name = cursor_string(&cursor);
	record->profile.records.format = "instrumented";

	struct span functions = cursor_bytes(&cursor, MIN(function_count, bytes.size) * FUNCTION_SIZE);

	return counts_file_recognises(bytes) && record->size % COUNTS_ALIGNMENT == 0 && counters.data &&
	       !cursor.failed &&
	       read_functions(&record->profile, cursor_over(functions, false), &cursor,
			      cursor_over(counters, false));
}

/* Call it once they are paired. */
static double share_with_twins(const struct build_shapes *shapes)
{
	double all = 1;
	double paired = 0;

	vector_for_each (function, &shapes->functions) {
		all += (double)function->size;
		paired += function->twin ? (double)function->size : 0;
	}
	return paired / all;
}

bool counts_file_read(struct profile *profile, struct span bytes, const struct binary *subject,
		      const char *name, struct error *error)
{
	CLEANUP(shapes_deinit) struct build_shapes shapes;
	CLEANUP(module_record_deinit) struct module_record closest = {0};
	double closest_kinship = LEAST_KINSHIP;
	bool found = false;

	shapes_find(&shapes, subject, UINT64_MAX);
	for (uint64_t offset = 0; offset < bytes.size;) {
		CLEANUP(module_record_deinit) struct module_record record = {0};

		if (!read_record(&record, span_slice(bytes, offset, bytes.size - offset)))
			return error_set(error, "the record at offset 0x%" PRIx64 " is damaged or cut short",
					 offset);
		offset += record.size;
		if (shapes_pair(&record.profile.shapes, &shapes) || strcmp(record.name, name) == 0) {
			carry_over(profile, &record.profile, subject, &shapes);
			found = true;
		} else if (share_with_twins(&record.profile.shapes) > closest_kinship) {
			closest_kinship = share_with_twins(&record.profile.shapes);
			module_record_deinit(&closest);
			closest = record;
			record = (struct module_record){0};
		}
	}
	if (!found && closest.name)
		carry_over(profile, &closest.profile, subject, &shapes);
	return found || closest.name ||
	       error_set(error, "the profile counts no file named '%s', and none with mostly its code", name);
}
