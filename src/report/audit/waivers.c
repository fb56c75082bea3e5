#include "report/audit/waivers.h"

#include "base/lines.h"
#include "base/memory.h"
#include "base/number.h"
#include "report/audit/identity.h"
#include "report/audit/path.h"
#include "report/audit/rules.h"
#include "report/pattern.h"
#include "report/terminal.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <strings.h>
#include <time.h>

#define BLANKS " \t"

enum {
	SECONDS_PER_DAY = 24 * 60 * 60
};

static bool matches_rule(const char *pattern, const char *id)
{
	return rule_is_of_check(id, pattern) || fnmatch(pattern, id, FNM_CASEFOLD) == 0;
}

static bool matches_file(const char *pattern, const char *path)
{
	for (const char *tail = path; tail; tail = path_next_part(tail))
		if (pattern_matches(pattern, tail))
			return true;
	return false;
}

static bool parse_address(const char *pattern, uint64_t *address)
{
	return string_starts_with(pattern, "0x") && number_parse(pattern, 16, address);
}

static char *spell_address(uint64_t address)
{
	return memory_format("0x%" PRIx64, address);
}

/* "ns::f" is enough for "ns::f(int)". */
static bool matches_demangled(const char *pattern, const char *demangled)
{
	AUTO_FREE char *with_parameters = memory_format("%s(*", pattern);

	return pattern_matches(pattern, demangled) || pattern_matches(with_parameters, demangled);
}

static bool matches_function(const char *pattern, const struct finding_record *finding, const char *demangled)
{
	uint64_t address;

	if (strcmp(pattern, "*") == 0)
		return true;
	if (finding->whole_file)
		return strcmp(pattern, "-") == 0;
	if (parse_address(pattern, &address) && address == finding->function_location.address)
		return true;
	return demangled &&
	       (pattern_matches(pattern, finding->function) || matches_demangled(pattern, demangled));
}

static bool matches_source(const char *pattern, const char *source)
{
	return source && matches_file(pattern, source);
}

static bool meets_conditions(const struct waiver *waiver, const struct finding_record *finding,
			     const struct cause *cause)
{
	if (waiver->language && (!cause->language || strcasecmp(waiver->language, cause->language) != 0))
		return false;
	return !waiver->source || matches_source(waiver->source, cause->source) ||
	       matches_source(waiver->source, finding->place.source_file);
}

/* Cuts the next field off `*rest`. Quotes let it hold blanks. */
static bool take_field(char **rest, const char *what, const char **field, struct error *error)
{
	char *start = *rest + strspn(*rest, BLANKS);
	bool quoted = *start == '"' || *start == '\'';
	char *end = quoted ? strchr(start + 1, *start) : start + strcspn(start, BLANKS);

	if (!*start || *start == '#')
		return error_set(error, "the %s is missing; write RULE FILE FUNCTION REASON", what);
	if (!end)
		return error_set(error, "the quote around the %s is not closed", what);
	*field = start + quoted;
	*rest = *end ? end + 1 : end;
	*end = '\0';
	return true;
}

static const char *without_dot(const char *path)
{
	return string_starts_with(path, "./") ? path + strlen("./") : path;
}

static bool names_a_rule(const char *pattern)
{
	for (size_t i = 0; rules_at(i); i++)
		if (matches_rule(pattern, rules_at(i)->id))
			return true;
	return false;
}

/* Where the value of the condition at the start of `*rest` belongs, or NULL. Passes over its key. */
static const char **take_key(struct waiver *waiver, char **rest)
{
	const struct {
		const char *key;
		const char **value;
	} conditions[] = {
		{"language=", &waiver->language}, {"source=", &waiver->source}, {"until=", &waiver->until}};

	*rest += strspn(*rest, BLANKS);
	for (size_t i = 0; i < ARRAY_LENGTH(conditions); i++) {
		if (strncasecmp(*rest, conditions[i].key, strlen(conditions[i].key)) == 0) {
			*rest += strlen(conditions[i].key);
			return conditions[i].value;
		}
	}
	return NULL;
}

/* A waiver holds to the end of its last day in UTC, so that all machines agree. */
static bool parse_expiry(struct waiver *waiver, struct error *error)
{
	struct tm day = {0};
	char spelling[sizeof "2030-12-31"] = "";
	time_t start = strptime(waiver->until, "%F", &day) ? timegm(&day) : 0;

	/* timegm() has turned a day that does not exist into one that does. */
	if (!strftime(spelling, sizeof spelling, "%F", &day) || strlen(spelling) != sizeof spelling - 1 ||
	    strcmp(spelling, waiver->until) != 0)
		return error_set(error, "until= takes a date such as 2030-12-31, not '%s'", waiver->until);
	waiver->is_expired = time(NULL) >= start + SECONDS_PER_DAY;
	return true;
}

static bool parse_conditions(struct waiver *waiver, char **rest, struct error *error)
{
	for (const char **value; (value = take_key(waiver, rest));) {
		if (*value)
			return error_set(error, "a condition is given twice; write a waiver for each value");
		if (!**rest || strchr(BLANKS, **rest))
			return error_set(error, "a condition's value must follow its '=' with no space");
		if (!take_field(rest, "condition's value", value, error))
			return false;
	}
	if (waiver->source)
		waiver->source = without_dot(waiver->source);
	if (memchr(*rest, '=', strcspn(*rest, BLANKS "[")))
		return error_set(error, "'%.*s' is no condition; there are language=, source= and until=",
				 (int)strcspn(*rest, BLANKS), *rest);
	return !waiver->until || parse_expiry(waiver, error);
}

static bool parse_waiver(struct waiver *waiver, char *rest, struct error *error)
{
	if (!parse_conditions(waiver, &rest, error) || !take_field(&rest, "rule", &waiver->rule, error))
		return false;
	if (!names_a_rule(waiver->rule))
		return error_set(
			error,
			"'%s' is no rule or check; 'elfvet explain' lists them, and # starts a comment",
			waiver->rule);
	if (!take_field(&rest, "file", &waiver->file, error) ||
	    !take_field(&rest, "function", &waiver->function, error))
		return false;
	waiver->file = without_dot(waiver->file);
	waiver->reason = rest + strspn(rest, BLANKS "#");
	return *waiver->reason || error_set(error, "the reason is missing; write RULE FILE FUNCTION REASON");
}

/* The longest run of characters that every match of the pattern holds. */
static struct span longest_literal(const char *pattern)
{
	struct span longest = {0};

	for (;;) {
		size_t length = strcspn(pattern, "*?[");

		if (length > longest.size)
			longest = (struct span){(const uint8_t *)pattern, length};
		/* Where a bracket ends is for fnmatch() to say. */
		if (!pattern[length] || pattern[length] == '[')
			return longest;
		pattern += length + 1;
	}
}

static void add_waiver(struct waivers *waivers, struct waiver waiver)
{
	uint64_t address;
	AUTO_FREE char *function = parse_address(waiver.function, &address) ? spell_address(address)
									    : memory_string(waiver.function);
	uint64_t file_piece = piece_index_add(&waivers->file_pieces, longest_literal(waiver.file));
	struct span literal = longest_literal(function);
	uint64_t function_piece =
		piece_index_add(&waivers->function_pieces,
				!literal.size && waiver.source ? longest_literal(waiver.source) : literal);
	uint64_t *chain = map_insert(&waivers->by_pieces, identity_combine(file_piece, function_piece));

	waiver.next_alike = *chain;
	vector_push(&waivers->all, waiver);
	*chain = waivers->all.count;
}

bool waivers_load(struct waivers *waivers, const char *path, struct span text, struct error *error)
{
	CLEANUP(lines_deinit) struct lines lines = {0};

	if (!lines_init(&lines, text, error))
		return false;
	for (const char *line; (line = lines_next(&lines));) {
		struct waiver waiver = {.path = path, .line = lines.number};

		if (line[0] == '#')
			continue;
		waiver.text = arena_string(&waivers->arena, line);
		if (!parse_waiver(&waiver, arena_string(&waivers->arena, line), error))
			return error_prefix(error, "line %zu", lines.number);
		if (waiver.until)
			waiver.reason =
				arena_format(&waivers->arena, "%s (until %s)", waiver.reason, waiver.until);
		add_waiver(waivers, waiver);
	}
	return true;
}

/* One finding, while the waivers are tried on it. */
struct trial {
	const char *path;
	const struct finding_record *finding;
	const struct cause *cause;
	const char *demangled;
	const struct waiver *first_match; /* in the order of the waiver files */
};

static void find_function_pieces(const struct waivers *waivers, const struct trial *trial, piece_ids *found)
{
	const struct finding_record *finding = trial->finding;
	AUTO_FREE char *place =
		finding->whole_file ? memory_string("-") : spell_address(finding->function_location.address);

	piece_index_search(&waivers->function_pieces, place, found);
	if (finding->function) {
		piece_index_search(&waivers->function_pieces, finding->function, found);
		piece_index_search(&waivers->function_pieces, trial->demangled, found);
	}
	if (trial->cause->source)
		piece_index_search(&waivers->function_pieces, trial->cause->source, found);
	if (finding->place.source_file)
		piece_index_search(&waivers->function_pieces, finding->place.source_file, found);
}

static void try_waivers_with(struct waivers *waivers, uint64_t pieces, struct trial *trial)
{
	const uint64_t *chain = map_find(&waivers->by_pieces, pieces);

	for (size_t next = chain ? *chain : 0; next;) {
		struct waiver *waiver = &waivers->all.items[next - 1];

		next = waiver->next_alike;
		if (waiver->is_expired || !matches_rule(waiver->rule, trial->finding->rule) ||
		    !meets_conditions(waiver, trial->finding, trial->cause) ||
		    !matches_function(waiver->function, trial->finding, trial->demangled) ||
		    !matches_file(waiver->file, trial->path))
			continue;
		waiver->used = true;
		if (!trial->first_match || waiver < trial->first_match)
			trial->first_match = waiver;
	}
}

static void apply_to_finding(struct waivers *waivers, const struct file_record *file,
			     const piece_ids *file_pieces, struct finding_record *finding)
{
	AUTO_FREE char *demangled = finding->function ? demangle(finding->function) : NULL;
	struct trial trial = {.path = file->path,
			      .finding = finding,
			      .cause = &file->causes.items[finding->cause],
			      .demangled = demangled};
	piece_ids function_pieces = {0};

	find_function_pieces(waivers, &trial, &function_pieces);
	vector_for_each (file_piece, file_pieces)
		vector_for_each (function_piece, &function_pieces)
			try_waivers_with(waivers, identity_combine(*file_piece, *function_piece), &trial);
	vector_deinit(&function_pieces);
	if (trial.first_match && finding->suppression != SUPPRESSED_BY_WAIVER) {
		finding->suppression = SUPPRESSED_BY_WAIVER;
		finding->suppression_reason = trial.first_match->reason;
	}
}

void waivers_apply(struct waivers *waivers, struct file_record *file)
{
	piece_ids file_pieces = {0};

	if (file->findings.count)
		piece_index_search(&waivers->file_pieces, file->path, &file_pieces);
	if (file_pieces.count)
		vector_for_each (finding, &file->findings)
			apply_to_finding(waivers, file, &file_pieces, finding);
	vector_deinit(&file_pieces);
}

void waivers_deinit(struct waivers *waivers)
{
	vector_deinit(&waivers->all);
	piece_index_deinit(&waivers->file_pieces);
	piece_index_deinit(&waivers->function_pieces);
	map_deinit(&waivers->by_pieces);
	arena_deinit(&waivers->arena);
}
