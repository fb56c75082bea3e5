/*
 * SARIF for GitHub's code scanning, which keeps 5,000 results, refuses 10 MB, and ignores suppressions.
 * So this holds no notes and no accepted findings, and gives a large cause as one result.
 */
#include "base/text.h"
#include "report/audit/cause_tally.h"
#include "report/audit/identity.h"
#include "report/audit/sarif.h"

enum {
	MOST_RESULTS = 5000,
	MOST_BYTES = 8 << 20, /* of results, before compression, which leaves room for all else */
	MOST_NOTIFICATIONS = 100,
	MOST_SINGLE_RESULTS = 20, /* of one cause */
};

/* Results as text, which takes a fraction of the memory. Those that cannot fit are only counted. */
struct result_list {
	VECTOR(char *) results;
	size_t bytes;
	size_t left_out;
};

/* Which form fits is known only at the end, so both are kept. */
struct code_scanning {
	struct sarif sarif;
	struct result_list detailed;
	struct result_list error_causes;
	struct result_list warning_causes;
};

static void add_text(struct result_list *list, char *text)
{
	if (list->results.count < MOST_RESULTS && list->bytes + strlen(text) <= MOST_BYTES) {
		vector_push(&list->results, text);
		list->bytes += strlen(text);
	} else {
		list->left_out++;
		memory_free(text);
	}
}

static void add_result(struct result_list *list, json_t *result)
{
	add_text(list, json_spell(json_incref(result)));
}

static void result_list_deinit(struct result_list *list)
{
	vector_for_each (text, &list->results)
		memory_free(*text);
	vector_deinit(&list->results);
}

/* A range moves with every build, so a cause without a source is known by its check and its rank. */
static uint64_t identity_of_cause(uint64_t file_identity, const struct cause_tally *tally)
{
	const struct cause *cause = tally->cause;
	uint64_t hash = identity_combine(file_identity, identity_of_text(cause->check));

	hash = identity_combine(hash, identity_of_text(cause->language ? cause->language : ""));
	return identity_combine(hash, cause->source ? identity_of_path(cause->source) : 0);
}

static json_t *make_cause_result(struct sarif *sarif, const struct file_record *file,
				 const struct cause_tally *tally)
{
	const struct cause *cause = tally->cause;
	json_t *result = sarif_result(sarif, file, tally->example, NULL);
	AUTO_FREE char *counts = cause_tally_describe(tally);
	AUTO_FREE char *text = memory_format("%s: %s: %s. %s%s%s", file->path, cause->summary, counts,
					     cause->evidence ? cause->evidence : "",
					     cause->evidence ? " " : "", cause->remedy);

	json_object_set_new(result, "message", sarif_message(text));
	json_object_del(result, "relatedLocations");
	return result;
}

static bool counts(const struct finding_record *finding)
{
	return !finding->suppression && finding->severity > SEVERITY_NOTE;
}

static void add_cause(struct code_scanning *state, const struct file_record *file,
		      const struct cause_tally *tally, struct map *seen)
{
	uint64_t identity = identity_of_path(file->path);
	json_auto_t *whole = make_cause_result(&state->sarif, file, tally);

	sarif_set_fingerprints(whole, identity_of_cause(identity, tally), seen);
	add_result(tally->worst == SEVERITY_ERROR ? &state->error_causes : &state->warning_causes, whole);
	if (tally->open - tally->by_severity[SEVERITY_NOTE] > MOST_SINGLE_RESULTS) {
		add_result(&state->detailed, whole);
		return;
	}

	AUTO_FREE char *advice = memory_format("Cause: %s. %s", tally->cause->summary, tally->cause->remedy);

	vector_for_each (finding, &tally->findings) {
		if (!counts(*finding))
			continue;

		json_auto_t *result = sarif_result(&state->sarif, file, *finding, advice);

		sarif_set_fingerprints(result, sarif_identity(identity, *finding), seen);
		add_result(&state->detailed, result);
	}
}

static void write_file(struct report *report, const struct file_record *file)
{
	struct code_scanning *state = report->state;
	CLEANUP(cause_tallies_deinit) cause_tallies tallies = cause_tallies_of(file);
	CLEANUP(map_deinit) struct map seen = {0};

	sarif_note_file(&state->sarif, file);
	vector_for_each (tally, &tallies)
		if (tally->worst > SEVERITY_NOTE)
			add_cause(state, file, tally, &seen);
}

static void begin(struct report *report)
{
	struct code_scanning *state = memory_zeroed(1, sizeof *state);

	report->state = state;
	state->sarif.most_notifications = MOST_NOTIFICATIONS;
	sarif_begin(&state->sarif, report->stream, false);
}

static void end(struct report *report)
{
	AUTO_FREE struct code_scanning *state = report->state;
	struct result_list *causes = &state->error_causes;

	vector_for_each (text, &state->warning_causes.results)
		add_text(causes, *text);
	causes->left_out += state->warning_causes.left_out;
	vector_deinit(&state->warning_causes.results);

	struct result_list *chosen = state->detailed.left_out ? causes : &state->detailed;
	AUTO_FREE char *warning =
		chosen->left_out
			? memory_format("%zu more causes do not fit; --format sarif has every finding",
					chosen->left_out)
			: NULL;

	vector_for_each (text, &chosen->results)
		json_stream_spelled(&state->sarif.json, NULL, text_span(*text));
	sarif_end(&state->sarif, report, warning);
	result_list_deinit(&state->detailed);
	result_list_deinit(causes);
}

const struct report_writer code_scanning_writer = {begin, write_file, end};
