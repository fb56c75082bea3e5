/* BOLT's .fdata, which gives each location as a kind, a symbol and an offset. */
#include "rewrite/profile/reader.h"

#include <strings.h>

enum {
	LOCATION_FIELDS = 3,
	KIND_NO_SYMBOL = 0,
	KIND_FIRST_MEMORY = 3, /* 3 to 5 describe memory accesses, which layout does not use */
	KIND_LAST = 5,
	MAX_FALL_THROUGH_BYTES = 1 << 14,
};

struct fdata {
	struct profile_reader *reader;
	struct map addresses; /* by name_key() */
	bool has_samples;
};

/* BOLT numbers the local symbols of one name from 1, in address order. Globals have number 0. */
static uint64_t name_key(const char *name, size_t length, uint64_t number)
{
	return hash_bytes(hash_bytes(HASH_SEED, name, length), &number, sizeof number);
}

static void index_symbols(struct fdata *fdata)
{
	struct map locals_seen = {0};

	vector_for_each (symbol, &fdata->reader->subject->symbols->by_address) {
		size_t length = strlen(symbol->name);
		uint64_t number = 0;

		if (symbol->binding == STB_LOCAL)
			number = ++*map_insert(&locals_seen, name_key(symbol->name, length, 0));
		*map_insert(&fdata->addresses, name_key(symbol->name, length, number)) = symbol->address;
	}
	map_deinit(&locals_seen);
}

/* A name is NAME, NAME/NUMBER or NAME/FILE/NUMBER, or the one that BOLT makes up for an FDE. */
static bool find_symbol(const struct fdata *fdata, const char *name, uint64_t *address)
{
	static const char made_up[] = "__BOLT_FDE_FUNCat";
	const char *first_slash = strchrnul(name, '/');
	size_t length = first_slash - name;
	uint64_t number = 0;

	if (string_starts_with(name, made_up)) {
		*address = strtoull(name + strlen(made_up), NULL, 16);
		return true;
	}
	if (*first_slash && !parse_decimal(strrchr(name, '/') + 1, &number))
		return false;

	const uint64_t *found = map_find(&fdata->addresses, name_key(name, length, number));
	bool counts_within_file = *first_slash && strchr(first_slash + 1, '/');

	/* Symbols do not record their source file here, so such a name must be the only one. */
	if (!found || (counts_within_file && map_find(&fdata->addresses, name_key(name, length, 2))))
		return false;
	*address = *found;
	return true;
}

static bool read_location(struct fdata *fdata, size_t first_field, uint64_t *address)
{
	struct profile_reader *reader = fdata->reader;
	char **fields = reader->fields.items + first_field;
	uint64_t kind;
	uint64_t offset;
	uint64_t start;

	*address = PROFILE_OUTSIDE;
	if (!parse_decimal(fields[0], &kind) || kind > KIND_LAST)
		return reader_fail(reader, "'%.40s' is not a kind of location (0 to %d)", fields[0],
				   KIND_LAST);
	if (!parse_hex(fields[2], &offset))
		return reader_fail(reader, "'%.40s' is not a hexadecimal offset", fields[2]);
	if (kind == KIND_NO_SYMBOL || kind >= KIND_FIRST_MEMORY)
		return true;
	if (find_symbol(fdata, fields[1], &start))
		*address = reader_code_address(reader, start + offset);
	else if (!reader->elsewhere.message[0])
		error_set(&reader->elsewhere,
			  "line %zu names '%.100s', and the file has none of the profile's symbols: "
			  "it is stripped, or another build",
			  reader->lines.number, fields[1]);
	return true;
}

/* If control gets from `from` to `to` with no taken branch but calls, the last instruction on the way; else
 * 0. */
static uint64_t falls_through(const struct profile_reader *reader, uint64_t from, uint64_t to)
{
	if (from >= to || to >= PROFILE_MISFIT || to - from > MAX_FALL_THROUGH_BYTES)
		return 0;

	struct span bytes = span_slice(image_bytes_at(reader->subject->image, from), 0, to - from);
	struct insn_outline insn;

	for (size_t at = 0; at < bytes.size; at += insn.length) {
		insn = reader->machine->outline(bytes.data + at, bytes.size - at, from + at);

		bool goes_on = insn.flow == FLOW_NEXT || flow_is_call(insn.flow);

		if (at + insn.length == bytes.size)
			return goes_on || insn.flow == FLOW_BRANCH ? from + at : 0;
		if (!goes_on)
			break;
	}
	return 0;
}

static bool read_edge(struct fdata *fdata)
{
	struct profile_reader *reader = fdata->reader;
	uint64_t from;
	uint64_t to;
	uint64_t mispredicted;
	uint64_t count;

	if (reader->fields.items[0][0] >= '0' + KIND_FIRST_MEMORY &&
	    reader->fields.count == 2 * LOCATION_FIELDS + 1)
		return read_location(fdata, 0, &from);
	if (reader->fields.count != 2 * LOCATION_FIELDS + 2)
		return reader_fail(reader, "expected 'KIND NAME OFFSET KIND NAME OFFSET MISPREDICTED COUNT'");
	if (!read_location(fdata, 0, &from) || !read_location(fdata, LOCATION_FIELDS, &to) ||
	    !reader_count(reader, 2 * LOCATION_FIELDS, &mispredicted) ||
	    !reader_count(reader, 2 * LOCATION_FIELDS + 1, &count))
		return false;

	/* Edges that are not taken look like the others. */
	uint64_t last = falls_through(reader, from, to);

	if (!last || reader_can_branch(reader, from, to))
		reader_add_branch(reader, from, to, count);
	else
		reader_add_run(reader, last, to, count);
	return true;
}

static bool read_sample(struct fdata *fdata)
{
	struct profile_reader *reader = fdata->reader;
	uint64_t address;
	uint64_t count;

	if (reader->fields.count != LOCATION_FIELDS + 1)
		return reader_fail(reader, "expected 'KIND NAME OFFSET COUNT'");
	if (!read_location(fdata, 0, &address) || !reader_count(reader, LOCATION_FIELDS, &count))
		return false;
	reader_add_sample(reader, address, count);
	return true;
}

static bool line_is(const struct profile_reader *reader, const char *keyword)
{
	return strcasecmp(reader->fields.items[0], keyword) == 0;
}

static bool recognises(const struct profile_reader *reader)
{
	char **fields = reader->fields.items;
	bool starts_with_kind =
		fields[0][1] == '\0' && fields[0][0] >= '0' && fields[0][0] <= '0' + KIND_LAST;

	/* A line of perf script can start with a small process ID too. */
	return line_is(reader, "no_lbr") || line_is(reader, "boltedcollection") ||
	       (starts_with_kind && reader->fields.count > 2 && !string_starts_with(fields[1], "0x") &&
		!string_starts_with(fields[1], "PERF_RECORD_"));
}

static bool read_all(struct profile_reader *reader)
{
	struct fdata fdata = {.reader = reader};
	bool ok = true;

	index_symbols(&fdata);
	do {
		if (line_is(reader, "no_lbr"))
			fdata.has_samples = true;
		else if (!line_is(reader, "boltedcollection"))
			ok = fdata.has_samples ? read_sample(&fdata) : read_edge(&fdata);
	} while (ok && reader_next_line(reader));
	map_deinit(&fdata.addresses);
	return ok;
}

const struct profile_format format_fdata = {"fdata", recognises, read_all};
