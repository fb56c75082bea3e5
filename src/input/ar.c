/*
 * ar archives in the GNU, BSD and thin forms, and so Debian packages. Neither libelf nor libarchive
 * reads thin archives, and both take an archive that is cut inside a header as whole.
 */
#include "base/cursor.h"
#include "base/memory.h"
#include "input/packed.h"
#include "input/reader.h"

#include <ar.h>
#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

enum {
	LARGEST_NAME_TABLE = 256 << 20
};

struct ar_reader {
	struct reader reader;
	struct stream *input;
	enum file_format format;
	uint64_t position;
	uint64_t member_end;
	uint64_t last_indexed; /* the position of the last member that the symbol index refers to */
	bool has_data_member;  /* of a Debian package */
	char *long_names;
	size_t long_names_size;
	uint64_t nested_name; /* one more than the name offset of the last nested archive */
	char name[PATH_MAX];
};

struct ar_stream {
	struct stream stream;
	struct ar_reader *owner;
};

static bool truncated(struct ar_reader *ar)
{
	return stream_fail(ar->input, "truncated: the archive ends early, after %" PRIu64 " bytes",
			   ar->position);
}

static bool damaged(struct ar_reader *ar, const char *part)
{
	return stream_fail(ar->input, "damaged archive: bad %s before offset %" PRIu64, part, ar->position);
}

static bool read_exactly(struct ar_reader *ar, void *buffer, size_t size)
{
	size_t got = stream_read(ar->input, buffer, size);

	ar->position += got;
	return got == size || truncated(ar);
}

static size_t produce_member(struct stream *stream, uint8_t *buffer, size_t size)
{
	struct ar_reader *ar = ((struct ar_stream *)stream)->owner;

	size = MIN(size, ar->member_end - ar->position);
	return read_exactly(ar, buffer, size) ? size : 0;
}

static struct stream *open_member(struct ar_reader *ar)
{
	struct ar_stream *contents = memory_zeroed(1, sizeof(*contents));

	contents->stream = (struct stream){
		.produce = produce_member,
		.monitor = ar->input->monitor,
		.level = ar->input->level + 1,
	};
	contents->owner = ar;
	return &contents->stream;
}

/* The decimal number that starts a field, which has too few digits to overflow. */
static uint64_t field_number(const char *field, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size && isdigit((unsigned char)field[i]); i++)
		value = value * 10 + (uint64_t)(field[i] - '0');
	return value;
}

static bool name_starts_with(const struct ar_hdr *header, const char *prefix)
{
	return memcmp(header->ar_name, prefix, strlen(prefix)) == 0;
}

/* Returns false at the end of the archive too. */
static bool read_header(struct ar_reader *ar, struct ar_hdr *header)
{
	ar->position += stream_skip(ar->input, align_up(ar->member_end, 2) - ar->position);
	if (ar->position < ar->member_end)
		return truncated(ar);

	size_t got = stream_read(ar->input, header, sizeof(*header));

	ar->position += got;
	if (got == 0 && ar->position > ar->last_indexed && (ar->format != FORMAT_DEB || ar->has_data_member))
		return false;
	if (got < sizeof(*header))
		return truncated(ar);
	if (memcmp(header->ar_fmag, ARFMAG, sizeof(header->ar_fmag)) != 0 ||
	    !isdigit((unsigned char)header->ar_size[0]))
		return damaged(ar, "member header");
	ar->member_end = ar->position + field_number(header->ar_size, sizeof(header->ar_size));
	return true;
}

/* The index is the only sign that an archive was cut exactly between two members. */
static bool read_symbol_index(struct ar_reader *ar, size_t word_size)
{
	uint8_t word[sizeof(uint64_t)];
	uint64_t words = (ar->member_end - ar->position) / word_size;

	if (words == 0)
		return true;
	if (!read_exactly(ar, word, word_size))
		return false;

	uint64_t count = load_unsigned(word, word_size, true);

	/* Windows libraries have a second index, in another layout. */
	if (count >= words || ar->last_indexed)
		return true;
	for (uint64_t i = 0; i < count; i++) {
		if (!read_exactly(ar, word, word_size))
			return false;
		ar->last_indexed = MAX(ar->last_indexed, load_unsigned(word, word_size, true));
	}
	return true;
}

static bool read_long_names(struct ar_reader *ar)
{
	uint64_t size = ar->member_end - ar->position;

	if (ar->long_names || size > LARGEST_NAME_TABLE)
		return damaged(ar, "name table");
	ar->long_names = memory_zeroed(size + 1, 1);
	ar->long_names_size = size;
	return read_exactly(ar, ar->long_names, size);
}

static bool set_name(struct ar_reader *ar, const char *name, size_t length)
{
	if (length >= sizeof(ar->name))
		return damaged(ar, "member name");
	while (length && name[length - 1] == ' ')
		length--;
	if (length && name[length - 1] == '/')
		length--;
	memcpy(ar->name, name, length);
	ar->name[length] = '\0';
	return true;
}

static uint64_t number_in_name(const struct ar_hdr *header, size_t start)
{
	return field_number(header->ar_name + start, sizeof(header->ar_name) - start);
}

/* "/N" is an offset in GNU's name table; BSD's "#1/N" says that N bytes of name follow the header. */
static bool read_name(struct ar_reader *ar, const struct ar_hdr *header)
{
	if (name_starts_with(header, "/")) {
		uint64_t offset = number_in_name(header, 1);

		if (offset >= ar->long_names_size)
			return damaged(ar, "member name");
		return set_name(ar, ar->long_names + offset, strcspn(ar->long_names + offset, "\n"));
	}
	if (name_starts_with(header, "#1/") && ar->format != FORMAT_THIN_AR) {
		uint64_t length = number_in_name(header, 3);

		if (length >= sizeof(ar->name) || length > ar->member_end - ar->position)
			return damaged(ar, "member name");
		ar->name[length] = '\0';
		return read_exactly(ar, ar->name, length);
	}
	return set_name(ar, header->ar_name, sizeof(header->ar_name));
}

/* A thin archive lists each member of an ordinary one as "/NAME:OFFSET". We read that archive once. */
static bool repeats_nested_archive(struct ar_reader *ar, const struct ar_hdr *header)
{
	uint64_t previous = ar->nested_name;
	bool nested = name_starts_with(header, "/") && memchr(header->ar_name, ':', sizeof(header->ar_name));

	ar->nested_name = nested ? number_in_name(header, 1) + 1 : 0;
	return nested && ar->nested_name == previous;
}

/* BSD's tables of symbols, and a package's version. */
static const char *const own_members[] = {"__.SYMDEF", "__.SYMDEF SORTED", "__.SYMDEF_64",
					  "__.SYMDEF_64 SORTED", "debian-binary"};

/* A file can be given the name of the archive's own members. */
static void search_own_member(struct ar_reader *ar)
{
	struct stream *contents = open_member(ar);
	AUTO_FREE char *packed = packed_find_in_stream(contents, PACKED_QUICK);

	stream_destroy(contents);
	if (packed && !ar->reader.doubt)
		ar->reader.doubt = memory_format("ar archive whose %s holds %s", ar->name, packed);
}

/* Reads what follows a header, and tells whether that is a file and not the archive's bookkeeping. */
static bool read_member(struct ar_reader *ar, const struct ar_hdr *header)
{
	if (name_starts_with(header, "/") && !isdigit((unsigned char)header->ar_name[1])) {
		if (name_starts_with(header, "//"))
			read_long_names(ar);
		else if (name_starts_with(header, "/ "))
			read_symbol_index(ar, sizeof(uint32_t));
		else if (name_starts_with(header, "/SYM64/"))
			read_symbol_index(ar, sizeof(uint64_t));
		return false;
	}
	if (!read_name(ar, header))
		return false;
	if (ar->format == FORMAT_THIN_AR) {
		ar->member_end = ar->position;
		return !repeats_nested_archive(ar, header);
	}
	ar->has_data_member |= string_starts_with(ar->name, "data.tar");
	for (size_t i = 0; i < ARRAY_LENGTH(own_members); i++) {
		if (strcmp(ar->name, own_members[i]) == 0) {
			search_own_member(ar);
			return false;
		}
	}
	return true;
}

static bool next_member(struct reader *reader, struct member *member)
{
	struct ar_reader *ar = (struct ar_reader *)reader;
	struct ar_hdr header;

	while (!ar->input->monitor->failed && read_header(ar, &header)) {
		if (!read_member(ar, &header))
			continue;
		*member = (struct member){
			.name = ar->name,
			.contents = ar->format == FORMAT_THIN_AR ? NULL : open_member(ar),
			.size = ar->member_end - ar->position,
		};
		return true;
	}
	return false;
}

static void destroy_ar(struct reader *reader)
{
	memory_free(((struct ar_reader *)reader)->long_names);
	memory_free(reader->doubt);
	memory_free(reader);
}

struct reader *reader_for_ar(struct stream *input, enum file_format format)
{
	struct ar_reader *ar = memory_zeroed(1, sizeof(*ar));

	ar->reader = (struct reader){.next = next_member, .destroy = destroy_ar};
	ar->input = input;
	ar->format = format;
	ar->member_end = SARMAG;
	return &ar->reader;
}
