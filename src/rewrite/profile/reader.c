#include "rewrite/profile/reader.h"

#include "base/memory.h"
#include "base/number.h"

#include <ctype.h>

/* Splits at white space. A backslash keeps the next character in the field, as .fdata names need. */
static void split_fields(struct profile_reader *reader, char *line)
{
	reader->fields.count = 0;
	while (*line) {
		char *end = line;

		vector_push(&reader->fields, line);
		while (*line && !isspace((unsigned char)*line)) {
			if (*line == '\\' && line[1])
				line++;
			*end++ = *line++;
		}
		while (isspace((unsigned char)*line))
			line++;
		*end = '\0';
	}
}

bool reader_next_line(struct profile_reader *reader)
{
	char *line;

	do {
		reader->starts_with_tab = span_starts_with(reader->lines.rest, "\t", 1);
		line = lines_next(&reader->lines);
	} while (line && line[0] == '#');
	if (line)
		split_fields(reader, line);
	return line != NULL;
}

bool reader_fail(struct profile_reader *reader, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *cause = memory_vformat(format, arguments);
	va_end(arguments);
	return error_set(reader->error, "line %zu: %s", reader->lines.number, cause);
}

bool parse_hex(const char *text, uint64_t *value)
{
	return number_parse(text, 16, value);
}

bool parse_decimal(const char *text, uint64_t *value)
{
	return number_parse(text, 10, value);
}

bool reader_count(struct profile_reader *reader, size_t index, uint64_t *count)
{
	const char *text = reader->fields.items[index];

	return parse_decimal(text, count) || reader_fail(reader, "'%.40s' is not a decimal count", text);
}

/* Places for an instruction are numbered in 32 bits, so that a pair of them is one key. The last number is
 * "outside". */
static uint64_t place_number(const struct profile_reader *reader, uint64_t address)
{
	return address == PROFILE_OUTSIDE
		       ? UINT32_MAX
		       : MIN((address - reader->base) / reader->machine->insn_alignment, UINT32_MAX);
}

uint64_t reader_code_address(const struct profile_reader *reader, uint64_t address)
{
	const struct region *region = image_region_at(reader->subject->image, address);

	if (!region || !region->executable || address % reader->machine->insn_alignment ||
	    place_number(reader, address) == UINT32_MAX ||
	    !range_fits(address - region->address, reader->machine->insn_alignment, region->bytes.size))
		return PROFILE_MISFIT;
	return address;
}

static void add_record(struct profile_reader *reader, struct profile_records *records, struct map *index,
		       struct profile_record record)
{
	uint64_t key = place_number(reader, record.from) << 32 | place_number(reader, record.to);
	uint64_t *position = map_insert(index, key);

	if (*position) {
		records->list.items[*position - 1].count += record.count;
	} else {
		vector_push(&records->list, record);
		*position = records->list.count;
	}
}

static void add_misfit(struct profile_reader *reader, uint64_t count)
{
	reader->misfit_weight += (double)count;
	if (!reader->first_misfit_line)
		reader->first_misfit_line = reader->lines.number;
}

bool reader_can_branch(const struct profile_reader *reader, uint64_t from, uint64_t to)
{
	struct span bytes = image_bytes_at(reader->subject->image, from);
	struct insn_outline outline = reader->machine->outline(bytes.data, bytes.size, from);

	if (outline.flow == FLOW_JUMP || outline.flow == FLOW_BRANCH || outline.flow == FLOW_CALL)
		return outline.target == to;
	return outline.flow == FLOW_INDIRECT_JUMP || outline.flow == FLOW_INDIRECT_CALL ||
	       outline.flow == FLOW_RETURN;
}

static bool branch_fits(const struct profile_reader *reader, uint64_t from, uint64_t to)
{
	if (from == PROFILE_MISFIT || to == PROFILE_MISFIT)
		return false;
	/* An interrupt can leave and enter anywhere. */
	return from == PROFILE_OUTSIDE || to == PROFILE_OUTSIDE || reader_can_branch(reader, from, to);
}

void reader_add_branch(struct profile_reader *reader, uint64_t from, uint64_t to, uint64_t count)
{
	reader->profile->weight += (double)count;
	if (count == 0 || (from == PROFILE_OUTSIDE && to == PROFILE_OUTSIDE))
		return;
	if (!branch_fits(reader, from, to)) {
		add_misfit(reader, count);
		return;
	}
	if (from != PROFILE_OUTSIDE && to != PROFILE_OUTSIDE)
		reader->fitting_weight += (double)count;
	add_record(reader, &reader->profile->branches, &reader->branch_index,
		   (struct profile_record){from, to, (double)count});
}

void reader_add_run(struct profile_reader *reader, uint64_t from, uint64_t to, uint64_t count)
{
	if (count && from <= to && to < PROFILE_MISFIT)
		add_record(reader, &reader->profile->runs, &reader->run_index,
			   (struct profile_record){from, to, (double)count});
}

void reader_add_sample(struct profile_reader *reader, uint64_t address, uint64_t count)
{
	reader->profile->weight += (double)count;
	if (count == 0 || address == PROFILE_OUTSIDE)
		return;
	if (address == PROFILE_MISFIT) {
		add_misfit(reader, count);
		return;
	}
	reader->fitting_weight += (double)count;
	add_record(reader, &reader->profile->samples, &reader->sample_index,
		   (struct profile_record){address, address, (double)count});
}
