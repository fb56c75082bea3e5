#include "input/packed.h"

#include "base/mapping.h"
#include "base/memory.h"
#include "input/lookahead.h"
#include "input/packed_signatures.h"
#include "input/text_encoding.h"

#include <elf.h>

/* docs/inputs.md states the limits. */
enum {
	/* Bytes are searched a window at a time. What starts in it may be read this far, as bzip2 needs. */
	WINDOW = MAPPING_STEP,
	LOOKAHEAD = 1 << 20,

	/* A binary or an archive is named if it is longer than this; other data only past the second. */
	LARGEST_ARCHIVE = 16 << 20,
	LARGEST_UNPACKED = 1 << 30,
	/* The size of compressed data shows only at its end, so it is tried with ever more room. */
	FIRST_ROOM = 2 << 20,
	GROWTH = 8,
	LARGEST_DECODED = 64 << 20,

	MOST_LAYERS = 8,
	/* The bytes that decompressors may read and write: at first, and for each byte of the input. */
	WORK_ALLOWANCE = 256 << 20,
	WORK_RATIO = 100,
};

struct search {
	enum packed_effort effort;
	const struct lookahead *outermost;
	uint64_t work;
	unsigned layers; /* of compression or encoding around the bytes at hand */
};

/* Bytes that are being searched: the outermost, or what some of those unpack to. */
struct layer {
	struct lookahead input;
	bool is_partial; /* more follows, but cannot be looked at from here */
};

/* What may be compressed data. */
struct candidate {
	const struct packed_signature *signature;
	struct layer *layer;
	size_t offset;
};

static char *search_layer(struct search *search, struct layer *layer);

static char *search_inner(struct search *search, struct span bytes, bool is_partial)
{
	struct layer inner = {.input.bytes = bytes, .is_partial = is_partial};

	if (search->layers == MOST_LAYERS)
		return memory_string("more layers than can be searched");
	search->layers++;

	char *found = search_layer(search, &inner);

	search->layers--;
	return found;
}

static struct span first_bytes(struct span bytes, size_t most)
{
	return span_slice(bytes, 0, MIN(bytes.size, most));
}

/* At least `size` bytes of the candidate, unless its layer ends first. */
static struct span peek_at(const struct candidate *candidate, size_t size)
{
	struct span bytes = lookahead_peek(&candidate->layer->input, candidate->offset + size);

	return span_slice(bytes, candidate->offset, bytes.size - candidate->offset);
}

static struct unpacked unpack(struct search *search, const struct candidate *candidate, struct span bytes,
			      uint8_t *output, size_t room)
{
	struct unpacked unpacked = candidate->signature->unpack(bytes, output, room);

	search->work += unpacked.consumed + unpacked.size;
	return unpacked;
}

static struct span rest_of_window(const struct candidate *candidate)
{
	size_t size = WINDOW + LOOKAHEAD - candidate->offset;

	return first_bytes(peek_at(candidate, size), size);
}

static char *search_archive(struct search *search, const struct candidate *candidate)
{
	AUTO_FREE uint8_t *output = memory_resize(NULL, LARGEST_ARCHIVE, 1);
	struct unpacked unpacked =
		unpack(search, candidate, rest_of_window(candidate), output, LARGEST_ARCHIVE);
	char *found = search_inner(search, (struct span){output, unpacked.size}, false);

	return found || unpacked.is_whole ? found : memory_string("an archive that is too long to search");
}

/* Data that stops at damage is searched as far as it goes, since most such data is a chance signature. */
static char *search_to_end(struct search *search, const struct candidate *candidate)
{
	size_t room = FIRST_ROOM;
	size_t reach = LOOKAHEAD;

	while (room <= LARGEST_UNPACKED && reach <= LARGEST_UNPACKED) {
		AUTO_FREE uint8_t *output = memory_resize(NULL, room, 1);
		struct span bytes = peek_at(candidate, reach);
		struct unpacked unpacked = unpack(search, candidate, bytes, output, room);

		if (unpacked.size == room)
			room *= GROWTH;
		else if (unpacked.lacks_input && candidate->layer->input.stream)
			reach = 2 * bytes.size;
		else if (unpacked.lacks_input && candidate->layer->is_partial)
			break;
		else
			return search_inner(search, (struct span){output, unpacked.size}, false);
	}
	return memory_string("more than can be searched");
}

/* Most compressed data is pictures and text, of which a quick search decompresses only the start. */
static bool starts_like_binary(struct span head)
{
	enum file_format format = identify(head).format;

	return head.size >= sizeof(Elf32_Ehdr) && format != FORMAT_OTHER && format != FORMAT_SCRIPT &&
	       format != FORMAT_LZMA;
}

static char *search_contents(struct search *search, const struct candidate *candidate)
{
	uint8_t head[IDENTIFY_HEAD_SIZE];
	struct unpacked start = unpack(search, candidate, rest_of_window(candidate), head, sizeof head);

	if (start.is_unreadable)
		return memory_string("an encrypted or unreadable member");
	if (starts_like_binary((struct span){head, start.size}))
		return search_archive(search, candidate);
	/* A block of LZ4 gives nothing until it is whole, and may be longer than the window. */
	if (search->effort == PACKED_THOROUGH && (start.size >= sizeof(Elf32_Ehdr) || start.lacks_input))
		return search_to_end(search, candidate);
	return NULL;
}

static char *try_candidate(struct search *search, const struct candidate *candidate)
{
	const char *description = candidate->signature->description;

	if (!candidate->signature->unpack)
		return memory_string(description);
	if (search->work > WORK_ALLOWANCE + WORK_RATIO * lookahead_known_size(search->outermost))
		return memory_string("more compressed data than can be searched");

	AUTO_FREE char *inner = search_contents(search, candidate);

	return inner ? memory_format("%s, in %s", inner, description) : NULL;
}

static struct span peek_window(struct layer *layer)
{
	return first_bytes(lookahead_peek(&layer->input, WINDOW + LOOKAHEAD), WINDOW + LOOKAHEAD);
}

static char *search_signatures(struct search *search, struct layer *layer)
{
	struct candidate candidate = {.layer = layer};
	char *found = NULL;

	for (; !found; candidate.offset++) {
		/* A look past the window may have moved it. */
		candidate.signature = packed_next_signature(peek_window(layer), &candidate.offset, WINDOW);
		if (!candidate.signature)
			break;
		found = try_candidate(search, &candidate);
	}
	return found;
}

/* Empties the decoder, but for an end that is long enough to hold a header that was cut. */
static char *search_decoded(struct search *search, struct text_decoder *decoder, bool is_partial)
{
	struct buffer *decoded = &decoder->decoded;
	size_t size = decoded->bytes.count;
	size_t kept = MIN(size, IDENTIFY_HEAD_SIZE);

	if (!size)
		return NULL;

	AUTO_FREE char *inner = search_inner(search, buffer_span(decoded), is_partial);

	memmove(decoded->bytes.items, decoded->bytes.items + size - kept, kept);
	decoded->bytes.count = kept;
	return inner ? memory_format("%s, in %s", inner, decoder->encoding->name) : NULL;
}

static char *search_window(struct search *search, struct layer *layer, struct text_decoder *decoders)
{
	struct span window = peek_window(layer);
	size_t size = MIN(window.size, WINDOW);
	/* Every program has a zero byte, and text is passed over many times faster. */
	bool is_text = !memchr(window.data, 0, window.size);
	char *found = is_text ? NULL : search_signatures(search, layer);

	for (size_t i = 0; !found && search->effort == PACKED_THOROUGH && i < TEXT_ENCODING_COUNT; i++) {
		if (is_text || !text_encodings[i].is_only_for_text)
			text_decoder_add(&decoders[i], peek_window(layer), size);
		if (decoders[i].decoded.bytes.count > LARGEST_DECODED)
			found = search_decoded(search, &decoders[i], decoders[i].is_in_run);
	}
	lookahead_pass(&layer->input, size);
	return found;
}

static char *search_layer(struct search *search, struct layer *layer)
{
	struct text_decoder decoders[TEXT_ENCODING_COUNT];
	char *found = NULL;

	for (size_t i = 0; i < TEXT_ENCODING_COUNT; i++)
		decoders[i] = (struct text_decoder){.encoding = &text_encodings[i]};
	while (!found && peek_window(layer).size)
		found = search_window(search, layer, decoders);
	for (size_t i = 0; i < TEXT_ENCODING_COUNT; i++) {
		found = found ? found : search_decoded(search, &decoders[i], false);
		text_decoder_deinit(&decoders[i]);
	}
	return found;
}

static char *search_input(struct lookahead input, enum packed_effort effort)
{
	struct layer layer = {.input = input};
	struct search search = {.effort = effort, .outermost = &layer.input};
	char *found = search_layer(&search, &layer);

	lookahead_deinit(&layer.input);
	return found;
}

char *packed_find(struct span bytes, bool is_mapped, enum packed_effort effort)
{
	return search_input((struct lookahead){.bytes = bytes, .is_mapped = is_mapped}, effort);
}

char *packed_find_in_stream(struct stream *stream, enum packed_effort effort)
{
	return search_input((struct lookahead){.stream = stream}, effort);
}
