/* Each code_ function both writes and reads, so the two directions cannot come apart. */
#include "report/audit/record_codec.h"

#include "base/map.h"

/* A string is one of these, or the position of an earlier one plus FIRST_REPEAT. */
enum {
	NO_STRING,
	NEW_STRING, /* its bytes follow */
	FIRST_REPEAT,
};

struct codec {
	struct buffer *output; /* when writing */
	struct map positions;  /* in `strings`, plus one, by hash */

	struct cursor *input; /* when reading */
	struct arena *arena;

	VECTOR(const char *) strings;
};

static uint64_t code_number(struct codec *codec, uint64_t value, uint64_t most)
{
	if (codec->output) {
		buffer_uleb128(codec->output, value);
		return value;
	}
	value = cursor_uleb128(codec->input);
	if (value > most)
		cursor_fail(codec->input);
	return MIN(value, most);
}

#define CODE_UP_TO(codec, field, most) ((field) = code_number(codec, field, most))
#define CODE(codec, field) CODE_UP_TO(codec, field, UINT64_MAX)

static void write_string(struct codec *codec, const char *text)
{
	size_t size = strlen(text) + 1;
	uint64_t *position = map_insert(&codec->positions, hash_bytes(HASH_SEED, text, size));

	if (*position && strcmp(codec->strings.items[*position - 1], text) == 0) {
		buffer_uleb128(codec->output, FIRST_REPEAT + *position - 1);
		return;
	}
	vector_push(&codec->strings, text);
	*position = codec->strings.count;
	buffer_uleb128(codec->output, NEW_STRING);
	buffer_append(codec->output, text, size);
}

static const char *read_string(struct codec *codec)
{
	uint64_t number = code_number(codec, 0, FIRST_REPEAT + codec->strings.count - 1);

	if (number == NO_STRING)
		return NULL;
	if (number != NEW_STRING)
		return codec->strings.items[number - FIRST_REPEAT];
	vector_push(&codec->strings, arena_string(codec->arena, cursor_string(codec->input)));
	return *vector_last(&codec->strings);
}

static void code_optional_string(struct codec *codec, const char **text)
{
	if (codec->input)
		*text = read_string(codec);
	else if (*text)
		write_string(codec, *text);
	else
		buffer_uleb128(codec->output, NO_STRING);
}

static void code_string(struct codec *codec, const char **text)
{
	code_optional_string(codec, text);
	if (codec->input && !*text)
		cursor_fail(codec->input);
}

/* Every item takes a byte, so a count cannot ask for much more memory than the input has. */
static size_t code_count(struct codec *codec, size_t count)
{
	count = code_number(codec, count, codec->input ? cursor_remaining(codec->input) : SIZE_MAX);
	return codec->input && codec->input->failed ? 0 : count;
}

#define CODE_ARRAY(codec, items, count, code_item)                                                           \
	do {                                                                                                 \
		(count) = code_count(codec, count);                                                          \
		if ((codec)->input && (count))                                                               \
			(items) = arena_zeroed((codec)->arena, count, sizeof *(items));                      \
		for (size_t i = 0; i < (count); i++)                                                         \
			code_item(codec, &(items)[i]);                                                       \
	} while (0)

#define CODE_VECTOR(codec, vector, code_item)                                                                \
	do {                                                                                                 \
		(vector)->count = code_count(codec, (vector)->count);                                        \
		if ((codec)->input && (vector)->count) {                                                     \
			(vector)->items = memory_zeroed((vector)->count, vector_item_size(vector));          \
			(vector)->capacity = (vector)->count;                                                \
		}                                                                                            \
		vector_for_each (item, vector)                                                               \
			code_item(codec, item);                                                              \
	} while (0)

static void code_location(struct codec *codec, struct location *location)
{
	code_optional_string(codec, &location->section);
	CODE(codec, location->address);
}

static void code_place(struct codec *codec, struct place *place)
{
	code_location(codec, &place->location);
	code_optional_string(codec, &place->source_file);
	CODE(codec, place->source_line);
}

static void code_step(struct codec *codec, struct witness_step *step)
{
	code_place(codec, &step->place);
	code_string(codec, &step->message);
}

/* Traits hold no pointer, and any bytes will do for them. */
static void code_traits(struct codec *codec, const struct traits **traits)
{
	if (!code_number(codec, *traits != NULL, true))
		return;
	if (codec->output) {
		buffer_append(codec->output, *traits, sizeof **traits);
		return;
	}

	struct span bytes = cursor_bytes(codec->input, sizeof **traits);

	*traits = bytes.size ? arena_copy(codec->arena, bytes.data, 1, bytes.size) : NULL;
}

static void code_finding(struct codec *codec, struct finding_record *finding)
{
	code_string(codec, &finding->rule);
	CODE_UP_TO(codec, finding->severity, SEVERITY_ERROR);
	code_string(codec, &finding->message);
	CODE(codec, finding->whole_file);
	code_place(codec, &finding->place);
	code_optional_string(codec, &finding->function);
	code_location(codec, &finding->function_location);
	CODE(codec, finding->function_shape);
	code_traits(codec, &finding->function_traits);
	CODE_ARRAY(codec, finding->witness, finding->witness_count, code_step);
	CODE(codec, finding->cause);
}

static void code_range(struct codec *codec, struct cause_range *range)
{
	code_location(codec, &range->start);
	CODE(codec, range->size);
}

static void code_cause(struct codec *codec, struct cause *cause)
{
	code_string(codec, &cause->check);
	code_string(codec, &cause->summary);
	code_string(codec, &cause->remedy);
	code_optional_string(codec, &cause->evidence);
	code_optional_string(codec, &cause->language);
	code_optional_string(codec, &cause->toolchain);
	code_optional_string(codec, &cause->source);
	CODE(codec, cause->is_guess);
	CODE_ARRAY(codec, cause->ranges, cause->range_count, code_range);
	CODE(codec, cause->functions);
	CODE(codec, cause->findings);
}

static void code_check(struct codec *codec, struct check_record *check)
{
	code_string(codec, &check->name);
	CODE_UP_TO(codec, check->status, CHECK_INCOMPLETE);
}

static void code_unchecked(struct codec *codec, struct unchecked_record *range)
{
	code_location(codec, &range->location);
	CODE(codec, range->size);
	code_string(codec, &range->reason);
}

static void code_results(struct codec *codec, struct file_record *file)
{
	code_optional_string(codec, &file->warning);
	code_string(codec, &file->machine);
	code_optional_string(codec, &file->build_id);
	CODE(codec, file->has_no_code);
	CODE(codec, file->coverage.code_bytes);
	CODE(codec, file->coverage.checked_bytes);
	CODE(codec, file->coverage.functions);
	CODE(codec, file->coverage.incomplete_functions);
	CODE(codec, file->canaries.present);
	CODE(codec, file->canaries.lacking);
	CODE_VECTOR(codec, &file->checks, code_check);
	CODE_VECTOR(codec, &file->unchecked, code_unchecked);
}

static void code_file(struct codec *codec, struct file_record *file)
{
	code_string(codec, &file->path);
	CODE_UP_TO(codec, file->status, FILE_ERROR);
	if (file->status == FILE_CHECKED)
		code_results(codec, file);
	else
		code_string(codec, &file->message);
	CODE_VECTOR(codec, &file->causes, code_cause);
	CODE_VECTOR(codec, &file->findings, code_finding);
	map_deinit(&codec->positions);
	vector_deinit(&codec->strings);
}

void record_encode(const struct file_record *file, struct buffer *output)
{
	/* Writing assigns each field the value that it has. */
	struct file_record copy = *file;

	code_file(&(struct codec){.output = output}, &copy);
}

bool record_decode(struct file_record *file, struct cursor *input)
{
	code_file(&(struct codec){.input = input, .arena = &file->arena}, file);
	vector_for_each (finding, &file->findings)
		if (finding->cause >= file->causes.count)
			return false;
	return !input->failed;
}
