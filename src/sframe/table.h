/*
 * An open .sframe section, and for a module its .eh_frame too. A function's record and rows are validated
 * before they are read, so nothing else here checks bounds. This folder needs only the C library and the
 * files of cfi/ that allocate nothing: it reports a lack of memory as a status.
 */
#pragma once

#include "base/cursor.h"
#include "sframe/eh_frame.h"

#include <elfvet/sframe.h>

/* One header and what it describes. Linkers that do not know SFrame leave one for each input. */
struct sframe_part {
	const struct sframe_abi *abi;
	size_t offset; /* of the header in the section */
	uint8_t version;
	uint8_t flags;
	int8_t fixed_fp_offset;
	int8_t fixed_ra_offset;
	uint8_t auxiliary_size;
	uint32_t function_count;
	uint32_t row_count; /* as the header claims */
	const uint8_t *records;
	struct span rows;
	/* Function N starts at start_base + N * start_stride + the number in its record. */
	uint64_t start_base;
	uint64_t start_stride;
};

struct sframe_place {
	uint64_t start;
	uint32_t part;
	uint32_t record;
};

struct elfvet_sframe {
	struct sframe_index *_Atomic index;
	const struct sframe_abi *abi; /* NULL if the section is empty */
	struct sframe_part *parts;
	size_t part_count;
	/* The functions that have a size, by start; NULL if the records of the only part are just that. */
	struct sframe_place *directory;
	size_t function_count;
	size_t size;
	bool defers_checks; /* each lookup validates its function */
	void *copy;         /* holds the section's bytes, or NULL */
	struct eh_frame eh_frame;
};

struct sframe_source {
	struct span bytes;
	uint64_t address;
	/*
	 * What a start counts from in a table with neither SFRAME_PC_RELATIVE nor SFRAME_SORTED. The format
	 * says from the header. But older assemblers emit a PC-relative relocation, and leave it to GNU ld
	 * to rebase the result as it sorts: in objects, and after other linkers, it is from the field.
	 */
	bool starts_from_field;
	/* GNU ld sizes the segment before it merges the tables, and leaves scraps of them in the rest. */
	bool may_be_segment;
	/* If the table is one sorted part, open it in constant time. Only lookups by address may follow. */
	bool defers_checks;
};

struct sframe_damage {
	size_t offset;     /* in the section */
	const char *cause; /* constant text */
};

/* As elfvet_sframe_open(), but says what is wrong and where. */
int sframe_open(const struct sframe_source *source, struct elfvet_sframe **result,
		struct sframe_damage *damage);

/* The same, with `starts_from_field` worked out from the table alone. */
int sframe_open_segment(struct sframe_source source, struct elfvet_sframe **table);

/* For a table that defers its checks. */
bool sframe_function_is_sound(const struct sframe_part *part, size_t record);

/* Whether `starts_from_field` makes a difference to this table. */
bool sframe_starts_are_ambiguous(const struct elfvet_sframe *table);

struct sframe_function {
	const struct sframe_part *part;
	uint64_t start;
	uint32_t size;
	uint32_t row_count;
	const uint8_t *rows;
	uint8_t offset_size; /* of each row's offset */
	uint8_t repeat_size; /* the rows describe a stub of this size, over and over; else 0 */
	bool flexible;
	bool signal_frame;
	bool b_key;
};

/* In the order of the part's records. */
struct sframe_function sframe_function_in_part(const struct sframe_part *part, size_t record);
/* In address order; `rank` is below the table's function_count. */
struct sframe_function sframe_function_by_rank(const struct elfvet_sframe *table, size_t rank);
/* Where lookups stop using that function: at its end, or at the next one's start if that is sooner. */
uint64_t sframe_function_reach(const struct elfvet_sframe *table, size_t rank);
/* The function that holds `pc`. Like other readers, it tries only the nearest start. */
bool sframe_find_function(const struct elfvet_sframe *table, uint64_t pc, struct sframe_function *function);

bool sframe_find_in_place(const struct elfvet_sframe *table, uint64_t pc, struct elfvet_sframe_row *row);

/* `version` and `big_endian` are the part's own. */
static inline uint64_t sframe_start_in_form(const struct sframe_part *part, size_t record, unsigned version,
					    bool big_endian)
{
	const uint8_t *field = part->records + record * sframe_record_size(version);
	int64_t distance = version == 3 ? (int64_t)load_unsigned(field, 8, big_endian)
					: (int32_t)load_unsigned(field, 4, big_endian);

	return part->start_base + record * part->start_stride + distance;
}

static inline uint64_t sframe_record_start(const struct sframe_part *part, size_t record)
{
	return sframe_start_in_form(part, record, part->version, part->abi->big_endian);
}
