/* Lookups in the section's own bytes. */
#include "base/sorted.h"
#include "sframe/index.h"
#include "sframe/record.h"
#include "sframe/row.h"

enum {
	CACHE_LINE = 64,
	FAN_OUT = 8,
};

struct sframe_function sframe_function_in_part(const struct sframe_part *part, size_t record)
{
	struct sframe_record stored;

	sframe_record_read(part, record, &stored);
	return (struct sframe_function){
		.part = part,
		.start = sframe_record_start(part, record),
		.size = stored.size,
		.row_count = stored.row_count,
		.rows = part->rows.data + stored.rows_offset,
		.offset_size = 1U << (stored.info & SFRAME_OFFSET_SIZE_MASK),
		.repeat_size = stored.info & SFRAME_REPEATS ? stored.repeat_size : 0,
		.flexible = stored.type == SFRAME_TYPE_FLEXIBLE,
		.signal_frame = stored.info & SFRAME_SIGNAL,
		.b_key = stored.info & SFRAME_B_KEY,
	};
}

struct sframe_function sframe_function_by_rank(const struct elfvet_sframe *table, size_t rank)
{
	if (!table->directory)
		return sframe_function_in_part(table->parts, rank);
	return sframe_function_in_part(&table->parts[table->directory[rank].part],
				       table->directory[rank].record);
}

static uint64_t start_by_rank(const struct elfvet_sframe *table, size_t rank)
{
	return table->directory ? table->directory[rank].start : sframe_record_start(table->parts, rank);
}

uint64_t sframe_function_reach(const struct elfvet_sframe *table, size_t rank)
{
	struct sframe_function function = sframe_function_by_rank(table, rank);
	uint64_t end = function.start + function.size;

	return rank + 1 < table->function_count ? MIN(end, start_by_rank(table, rank + 1)) : end;
}

/*
 * The last record that starts at or below `pc`, or 0. Each round loads several starts at once and takes
 * no branch on them, so that their cache misses overlap and nothing is mispredicted. The last two
 * arguments are constants in the calls that matter.
 */
static inline size_t search_records(const struct sframe_part *part, uint64_t pc, unsigned version,
				    bool big_endian)
{
	size_t first = 0;
	size_t count = part->function_count;

	while (count >= FAN_OUT) {
		size_t share = count / FAN_OUT;
		size_t passed = 0;

#pragma GCC unroll 8
		for (size_t i = 1; i < FAN_OUT; i++)
			passed += sframe_start_in_form(part, first + i * share, version, big_endian) <= pc;
		first += passed * share;
		count -= (FAN_OUT - 1) * share;
	}

	size_t passed = 0;

	for (size_t i = 1; i < count; i++)
		passed += sframe_start_in_form(part, first + i, version, big_endian) <= pc;
	return first + passed;
}

/* The rank of the last function that starts at or below `pc`, or 0. */
static inline size_t search(const struct elfvet_sframe *table, uint64_t pc)
{
	const struct sframe_part *part = table->parts;

	if (table->directory) {
		const struct sframe_place *place =
			sorted_floor(table->directory, table->function_count, sizeof *place, pc);

		return place ? place - table->directory : 0;
	}
	if (part->version == 3 && !part->abi->big_endian)
		return search_records(part, pc, 3, false);
	if (part->version == 2 && !part->abi->big_endian)
		return search_records(part, pc, 2, false);
	return search_records(part, pc, part->version, part->abi->big_endian);
}

__attribute__((flatten)) bool sframe_find_function(const struct elfvet_sframe *table, uint64_t pc,
						   struct sframe_function *function)
{
	if (!table->function_count)
		return false;

	size_t rank = search(table, pc);

	if (table->defers_checks && !sframe_function_is_sound(table->parts, rank))
		return false;
	*function = sframe_function_by_rank(table, rank);
	return pc - function->start < function->size;
}

/* `offset_size` is a constant at each call, which gives each size a tight loop of its own. */
static inline const uint8_t *scan_rows(const struct sframe_function *function, uint32_t offset,
				       size_t offset_size)
{
	bool big_endian = function->part->abi->big_endian;
	const uint8_t *stored = function->rows;
	const uint8_t *found = NULL;

	/* Where each row begins depends on the one before, so the CPU cannot fetch ahead by itself. */
	__builtin_prefetch((const void *)((uintptr_t)stored + CACHE_LINE));
	__builtin_prefetch((const void *)((uintptr_t)stored + 2 * CACHE_LINE));
	for (uint32_t left = function->row_count; left;) {
		/* Neighbours mostly have one size. As a branch, that is predicted instead of waited for. */
		uint8_t shape = stored[offset_size] & SFRAME_WORDS_MASK;
		size_t size = sframe_row_size(stored, offset_size);

		do {
			if (load_unsigned(stored, offset_size, big_endian) > offset)
				return found;
			found = stored;
			stored += size;
		} while (--left && (stored[offset_size] & SFRAME_WORDS_MASK) == shape);
	}
	return found;
}

__attribute__((flatten)) bool sframe_find_in_place(const struct elfvet_sframe *table, uint64_t pc,
						   struct elfvet_sframe_row *row)
{
	struct sframe_function function;
	const uint8_t *stored;

	if (!sframe_find_function(table, pc, &function))
		return false;

	uint32_t offset = pc - function.start;

	if (function.repeat_size)
		offset %= function.repeat_size;
	if (function.offset_size == 1)
		stored = scan_rows(&function, offset, 1);
	else if (function.offset_size == 2)
		stored = scan_rows(&function, offset, 2);
	else
		stored = scan_rows(&function, offset, 4);
	return stored ? sframe_row_decode(&function, stored, row) : sframe_row_implied(&function, row);
}
