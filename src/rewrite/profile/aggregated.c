/* BOLT's pre-aggregated format: a letter, up to three locations and a count on each line. */
#include "rewrite/profile/reader.h"

#include <ctype.h>
#include <strings.h>

enum record_kind {
	RECORD_TRACE, /* a branch, and the straight code after it */
	RECORD_BRANCH,
	RECORD_RUN,
	RECORD_SAMPLE,
};

struct record_form {
	char letter;
	enum record_kind kind;
	size_t locations;
	size_t counts;
	const char *usage;
};

/* R and r are different records, but their lengths tell them apart in either case. */
static const struct record_form forms[] = {
	{'T', RECORD_TRACE, 3, 1, "T FROM TO END COUNT"},
	{'R', RECORD_TRACE, 3, 1, "R FROM TO END COUNT"},
	{'R', RECORD_RUN, 2, 1, "r START END COUNT"},
	{'B', RECORD_BRANCH, 2, 2, "B FROM TO COUNT MISPREDICTED"},
	{'F', RECORD_RUN, 2, 1, "F START END COUNT"},
	{'S', RECORD_SAMPLE, 1, 1, "S ADDRESS COUNT"},
};

static int record_letter(const struct profile_reader *reader)
{
	const char *field = reader->fields.items[0];

	return field[1] == '\0' ? toupper((unsigned char)field[0]) : '?';
}

static bool recognises(const struct profile_reader *reader)
{
	return strchr("TRBFSE", record_letter(reader)) != NULL;
}

static const struct record_form *find_form(struct profile_reader *reader)
{
	const char *usage = NULL;

	for (const struct record_form *form = forms; form < forms + ARRAY_LENGTH(forms); form++) {
		if (form->letter != record_letter(reader))
			continue;
		if (reader->fields.count == 1 + form->locations + form->counts)
			return form;
		usage = usage ? usage : form->usage;
	}
	if (usage)
		reader_fail(reader, "expected '%s'", usage);
	else
		reader_fail(reader, "unknown record type '%.40s'", reader->fields.items[0]);
	return NULL;
}

/* perf pads a short build ID with zeros to 20 bytes. */
static bool is_own_build(const struct profile_reader *reader, const char *id)
{
	size_t length = strlen(reader->build_id);

	return length && strncasecmp(id, reader->build_id, length) == 0 &&
	       strspn(id + length, "0") == strlen(id + length);
}

static uint64_t own_address(const struct profile_reader *reader, uint64_t value, bool has_build_id)
{
	const struct image *image = reader->subject->image;
	bool is_offset = image->header.e_type == ET_DYN || (has_build_id && value < reader->base);
	uint64_t address = is_offset ? reader->base + value : value;
	const struct region *last = vector_last(&image->regions);

	/* Some writers give the run-time addresses of other files no prefix. */
	if (!has_build_id && (address < reader->base || address >= last->address + last->bytes.size))
		return PROFILE_OUTSIDE;
	return reader_code_address(reader, address);
}

static bool read_location(struct profile_reader *reader, char *text, uint64_t *address)
{
	char *colon = strchr(text, ':');
	const char *number = colon ? colon + 1 : text;
	uint64_t value;

	*address = PROFILE_OUTSIDE;
	if (strcmp(number, "-1") == 0)
		return true;
	if (!parse_hex(number, &value))
		return reader_fail(reader, "'%.60s' is not a hexadecimal location", text);
	if (colon)
		*colon = '\0';
	if (!colon || is_own_build(reader, text))
		*address = own_address(reader, value, colon != NULL);
	else if (strcasecmp(text, "X") != 0 && !reader->elsewhere.message[0])
		error_set(&reader->elsewhere,
			  "the profile is from another build: line %zu has build ID %.64s, and this file has "
			  "%s; name that build with --profiled-file",
			  reader->lines.number, text, reader->build_id[0] ? reader->build_id : "none");
	return true;
}

static bool read_record(struct profile_reader *reader)
{
	const struct record_form *form = find_form(reader);
	uint64_t at[3] = {0};
	uint64_t counts[2] = {0};

	if (!form)
		return false;
	for (size_t i = 0; i < form->locations; i++)
		if (!read_location(reader, reader->fields.items[1 + i], &at[i]))
			return false;
	for (size_t i = 0; i < form->counts; i++)
		if (!reader_count(reader, 1 + form->locations + i, &counts[i]))
			return false;

	if (form->kind == RECORD_TRACE || form->kind == RECORD_BRANCH)
		reader_add_branch(reader, at[0], at[1], counts[0]);
	if (form->kind == RECORD_TRACE)
		reader_add_run(reader, at[1], at[2], counts[0]);
	if (form->kind == RECORD_RUN)
		reader_add_run(reader, at[0], at[1], counts[0]);
	if (form->kind == RECORD_SAMPLE)
		reader_add_sample(reader, at[0], counts[0]);
	return true;
}

static bool read_all(struct profile_reader *reader)
{
	do {
		bool names_event = record_letter(reader) == 'E';

		if (!names_event && !read_record(reader))
			return false;
	} while (reader_next_line(reader));
	return true;
}

const struct profile_format format_aggregated = {"pre-aggregated", recognises, read_all};
