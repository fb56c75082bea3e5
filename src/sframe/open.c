/* Parses the headers and validates all that they describe. */
#include "sframe/index.h"
#include "sframe/record.h"
#include "sframe/row.h"

#include <stdlib.h>

struct parser {
	struct span bytes;
	const struct sframe_source *source;
	struct sframe_damage *damage;
};

static int fail(struct parser *parser, int status, const uint8_t *where, const char *cause)
{
	*parser->damage = (struct sframe_damage){where - parser->bytes.data, cause};
	return status;
}

static int damaged(struct parser *parser, const uint8_t *where, const char *cause)
{
	return fail(parser, ELFVET_SFRAME_DAMAGED, where, cause);
}

static bool has_ambiguous_starts(const struct sframe_part *part)
{
	return !(part->flags & (SFRAME_PC_RELATIVE | SFRAME_SORTED));
}

static void choose_start_base(const struct parser *parser, struct sframe_part *part)
{
	bool from_field = has_ambiguous_starts(part) ? parser->source->starts_from_field
						     : part->flags & SFRAME_PC_RELATIVE;

	part->start_base = parser->source->address +
			   (from_field ? (size_t)(part->records - parser->bytes.data) : part->offset);
	part->start_stride = from_field ? sframe_record_size(part->version) : 0;
}

/* Reads the header at *offset, and moves that past the part. */
static int parse_header(struct parser *parser, size_t *offset, struct sframe_part *part)
{
	struct span rest = span_slice(parser->bytes, *offset, parser->bytes.size - *offset);
	struct cursor cursor = cursor_over(rest, rest.data[0] == SFRAME_MAGIC >> 8);

	if (cursor_u16(&cursor) != SFRAME_MAGIC)
		return *offset ? damaged(parser, rest.data, "what follows the table is not another table")
			       : fail(parser, ELFVET_SFRAME_NOT_SFRAME, rest.data, "wrong magic number");
	*part = (struct sframe_part){.offset = *offset};
	part->version = cursor_u8(&cursor);
	part->flags = cursor_u8(&cursor);
	part->abi = sframe_abi_by_id(cursor_u8(&cursor));
	part->fixed_fp_offset = (int8_t)cursor_u8(&cursor);
	part->fixed_ra_offset = (int8_t)cursor_u8(&cursor);
	part->auxiliary_size = cursor_u8(&cursor);
	part->function_count = cursor_u32(&cursor);
	part->row_count = cursor_u32(&cursor);

	uint64_t rows_size = cursor_u32(&cursor);
	uint64_t records_offset = (uint64_t)cursor_u32(&cursor) + SFRAME_HEADER_SIZE + part->auxiliary_size;
	uint64_t rows_offset = (uint64_t)cursor_u32(&cursor) + SFRAME_HEADER_SIZE + part->auxiliary_size;

	if (cursor.failed)
		return damaged(parser, rest.data, "the header is cut short");
	if (part->version < 1 || part->version > SFRAME_LATEST_VERSION)
		return fail(parser, ELFVET_SFRAME_UNSUPPORTED, rest.data, "the version is not 1, 2 or 3");
	if (part->flags & ~(SFRAME_SORTED | SFRAME_FRAME_POINTER | SFRAME_PC_RELATIVE))
		return fail(parser, ELFVET_SFRAME_UNSUPPORTED, rest.data, "the header has an unknown flag");
	if (!part->abi)
		return fail(parser, ELFVET_SFRAME_UNSUPPORTED, rest.data, "the header names an unknown ABI");
	if (part->abi->big_endian != cursor.big_endian)
		return damaged(parser, rest.data, "the byte order is not that of the ABI");

	uint64_t records_size = (uint64_t)part->function_count * sframe_record_size(part->version);
	uint64_t records_end = records_offset + records_size;
	uint64_t rows_end = rows_offset + rows_size;

	part->records = span_slice(rest, records_offset, records_size).data;
	part->rows = span_slice(rest, rows_offset, rows_size);
	if (!part->records)
		return damaged(parser, rest.data, "the function records run past the end of the section");
	if (!part->rows.data)
		return damaged(parser, rest.data, "the rows run past the end of the section");
	if (MAX(records_offset, rows_offset) < MIN(records_end, rows_end))
		return damaged(parser, rest.data, "the function records and the rows overlap");
	choose_start_base(parser, part);
	*offset += MAX(records_end, rows_end);
	return 0;
}

static int validate_rows(struct parser *parser, const struct sframe_function *function)
{
	const uint8_t *end = function->part->rows.data + function->part->rows.size;
	const uint8_t *stored = function->rows;

	for (uint32_t i = 0; i < function->row_count; i++) {
		size_t room = end - stored;
		struct elfvet_sframe_row row;

		if (room <= function->offset_size || room < sframe_row_size(stored, function->offset_size))
			return damaged(parser, stored, "a row is cut short");
		if (!sframe_row_decode(function, stored, &row))
			return damaged(parser, stored, "a row has invalid data words");
		stored += sframe_row_size(stored, function->offset_size);
	}
	return 0;
}

static int validate_record(struct parser *parser, const struct sframe_part *part, size_t index)
{
	const uint8_t *where = part->records + index * sframe_record_size(part->version);
	struct sframe_record record;

	if (!sframe_record_read(part, index, &record) || record.rows_offset > part->rows.size)
		return damaged(parser, where, "a function's rows lie outside the table");
	if ((record.info & SFRAME_OFFSET_SIZE_MASK) > 2 || record.type > SFRAME_TYPE_FLEXIBLE)
		return fail(parser, ELFVET_SFRAME_UNSUPPORTED, where, "a function has an unknown type");
	if ((record.info & SFRAME_REPEATS) && !record.repeat_size)
		return damaged(parser, where, "a function repeats a stub of no size");
	if (!range_fits(sframe_record_start(part, index), record.size, UINT64_MAX))
		return damaged(parser, where, "a function runs past the last address");
	return 0;
}

/* Clears *searchable unless every function has a size and starts after the one before. */
static int validate_part(struct parser *parser, const struct sframe_part *part, bool *searchable)
{
	uint64_t row_count = 0;

	for (size_t i = 0; i < part->function_count; i++) {
		int status = validate_record(parser, part, i);

		if (status)
			return status;

		struct sframe_function function = sframe_function_in_part(part, i);

		/* Functions may share rows, but not so many that the work outgrows the input. */
		row_count += function.row_count;
		if (row_count > part->rows.size + 16 * (uint64_t)part->function_count)
			return damaged(parser, function.rows, "the functions claim more rows than there are");
		status = validate_rows(parser, &function);
		if (status)
			return status;
		if (!function.size || (i && function.start <= sframe_record_start(part, i - 1)))
			*searchable = false;
	}
	return 0;
}

bool sframe_function_is_sound(const struct sframe_part *part, size_t record)
{
	struct parser parser = {.bytes = part->rows, .damage = &(struct sframe_damage){0}};

	if (validate_record(&parser, part, record))
		return false;

	struct sframe_function function = sframe_function_in_part(part, record);

	return !validate_rows(&parser, &function);
}

static int add_part(struct elfvet_sframe *table, const struct sframe_part *part)
{
	size_t count = table->part_count;

	if ((count & (count - 1)) == 0) { /* the array is full at each power of two */
		struct sframe_part *parts = reallocarray(table->parts, MAX(2 * count, 1), sizeof *parts);

		if (!parts)
			return ELFVET_SFRAME_NO_MEMORY;
		table->parts = parts;
	}
	table->parts[table->part_count++] = *part;
	table->function_count += part->function_count;
	table->abi = part->abi;
	return 0;
}

static int compare_places(const void *left_item, const void *right_item)
{
	const struct sframe_place *left = left_item;
	const struct sframe_place *right = right_item;

	if (left->start != right->start)
		return compare_u64(left->start, right->start);
	return left->part != right->part ? compare_u64(left->part, right->part)
					 : compare_u64(left->record, right->record);
}

static int build_directory(struct elfvet_sframe *table)
{
	size_t count = 0;

	table->directory = calloc(table->function_count + 1, sizeof *table->directory);
	if (!table->directory)
		return ELFVET_SFRAME_NO_MEMORY;
	for (size_t part = 0; part < table->part_count; part++) {
		for (size_t record = 0; record < table->parts[part].function_count; record++) {
			struct sframe_function function =
				sframe_function_in_part(&table->parts[part], record);

			if (function.size)
				table->directory[count++] =
					(struct sframe_place){function.start, part, record};
		}
	}
	table->function_count = count;
	qsort(table->directory, count, sizeof *table->directory, compare_places);
	return 0;
}

static bool only_scraps_follow(const struct parser *parser, const struct sframe_part *last, size_t offset)
{
	struct cursor cursor = cursor_over(parser->bytes, last->abi->big_endian);

	/* Scraps may hold a whole header, but a table in this form is all that GNU ld made. */
	if ((last->flags & (SFRAME_SORTED | SFRAME_PC_RELATIVE)) == SFRAME_SORTED)
		return true;
	cursor_seek(&cursor, offset);
	return cursor_u16(&cursor) != SFRAME_MAGIC;
}

static int parse_section(struct parser *parser, struct elfvet_sframe *table)
{
	bool searchable = true;

	for (size_t offset = 0; offset < parser->bytes.size;) {
		struct sframe_part part;
		int status = parse_header(parser, &offset, &part);

		if (!status && table->abi && table->abi != part.abi)
			status =
				damaged(parser, parser->bytes.data + part.offset, "the tables differ in ABI");
		if (status)
			return status;
		while (offset < parser->bytes.size && parser->bytes.data[offset] == 0)
			offset++; /* the linker's padding */
		if (parser->source->may_be_segment && only_scraps_follow(parser, &part, offset))
			offset = parser->bytes.size;
		table->defers_checks = parser->source->defers_checks && (part.flags & SFRAME_SORTED) &&
				       table->part_count == 0 && offset == parser->bytes.size;
		if (!table->defers_checks)
			status = validate_part(parser, &part, &searchable);
		if (!status)
			status = add_part(table, &part);
		if (status)
			return status;
	}
	return searchable && table->part_count <= 1 ? 0 : build_directory(table);
}

int sframe_open(const struct sframe_source *source, struct elfvet_sframe **result,
		struct sframe_damage *damage)
{
	struct parser parser = {source->bytes, source, damage};
	struct elfvet_sframe *table = calloc(1, sizeof *table);
	int status = table ? parse_section(&parser, table) : ELFVET_SFRAME_NO_MEMORY;

	*result = status ? NULL : table;
	if (status)
		elfvet_sframe_close(table);
	else
		table->size = source->bytes.size;
	return status;
}

bool sframe_starts_are_ambiguous(const struct elfvet_sframe *table)
{
	for (size_t i = 0; i < table->part_count; i++)
		if (has_ambiguous_starts(&table->parts[i]))
			return true;
	return false;
}

int sframe_open_segment(struct sframe_source source, struct elfvet_sframe **table)
{
	struct sframe_damage damage;
	int status = sframe_open(&source, table, &damage);

	if (status || (*table)->part_count < 2 || !sframe_starts_are_ambiguous(*table))
		return status;
	/* Tables that were joined and not merged have not been through GNU ld. */
	elfvet_sframe_close(*table);
	source.starts_from_field = true;
	return sframe_open(&source, table, &damage);
}

int elfvet_sframe_open(const void *data, size_t size, uint64_t address, struct elfvet_sframe **table)
{
	return sframe_open_segment((struct sframe_source){{data, size}, address, .may_be_segment = true},
				   table);
}

void elfvet_sframe_close(struct elfvet_sframe *table)
{
	if (!table)
		return;
	sframe_index_destroy(table->index);
	sframe_eh_frame_deinit(&table->eh_frame);
	free(table->copy);
	free(table->directory);
	free(table->parts);
	free(table);
}
