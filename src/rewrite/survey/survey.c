#include "rewrite/survey/surveyor.h"

struct observation {
	struct surveyor surveyor;
	struct surveyed surveyed;
	size_t findings_seen;
	size_t skips_seen;
};

/* The audit runs on one thread, so the end of its log is about the function at hand. */
static void read_log(struct observation *observation, const struct audit_log *log)
{
	struct surveyed *surveyed = &observation->surveyed;
	fix_set fixes = observation->surveyor.survey->fixes | FIX_BIT(FIX_UNWIND);

	surveyed->faulty = 0;
	map_clear(&surveyed->doubted_rows);
	while (observation->findings_seen < log->findings.count) {
		const struct rule *rule = log->findings.items[observation->findings_seen++].rule;

		fix_for_each (fix, fixes & ~surveyed->faulty)
			surveyed->faulty |= check_has_rule(checks[fix_check(fix)], rule) ? FIX_BIT(fix) : 0;
	}
	while (observation->skips_seen < log->skips.count) {
		const struct skip *skip = &log->skips.items[observation->skips_seen++];

		if (!skip->is_from_discovery && skip->checks >> fix_check(FIX_UNWIND) & 1)
			map_insert(&surveyed->doubted_rows, skip->hole.start);
	}
}

static void on_function(void *context, struct function_audit *audit,
			const struct outcome *outcomes __attribute__((unused)))
{
	struct observation *observation = context;
	struct survey *survey = observation->surveyor.survey;
	const struct function *function = audit->function;

	if ((survey->fixes & FIXES_WITH_CODE) && !observation->surveyor.pinned.words)
		survey_find_pinned(&observation->surveyor, &audit->object->code);
	observation->surveyed.audit = audit;
	audit->graph = function_graph(function);
	read_log(observation, audit->log);
	vector_for_each (run, &function->runs)
		vector_push(&survey->code, (struct owned_range){run->start, run->end, function->address});
	observation->surveyed.is_signable = (observation->surveyed.faulty & FIX_BIT(FIX_PAC_RET)) &&
					    survey_signing_of(&observation->surveyor, &observation->surveyed);
	if (survey->fixes & FIX_BIT(FIX_BTI))
		survey_pads_of(&observation->surveyor, audit);
	survey_rows_of(&observation->surveyor, &observation->surveyed);
	if (survey->fixes & FIX_BIT(FIX_NX))
		survey_stack_of(survey, audit);
}

static void on_end(void *context, const struct audit *audit)
{
	struct surveyor *surveyor = &((struct observation *)context)->surveyor;
	struct survey *survey = surveyor->survey;

	sorted_sort(SORTED(&survey->code));
	survey_settle_rows(surveyor, audit);
	survey_settle_signing(surveyor, audit);
	if (survey->fixes & FIX_BIT(FIX_BTI))
		survey_settle_pads(surveyor, audit);
	if (survey->fixes & FIX_BIT(FIX_NX))
		survey_settle_stack(survey, audit);
}

static void surveyor_deinit(struct surveyor *surveyor)
{
	vector_deinit(&surveyor->sites);
	vector_deinit(&surveyor->framed);
	map_deinit(&surveyor->signable);
	vector_deinit(&surveyor->needs);
	vector_deinit(&surveyor->jumps);
	vector_deinit(&surveyor->makers);
	address_set_deinit(&surveyor->entered);
	address_set_deinit(&surveyor->pinned);
	map_deinit(&surveyor->doubted_names);
	arena_deinit(&surveyor->scratch);
}

void survey_take(struct survey *survey, const struct binary *binary, fix_set fixes)
{
	struct observation observation = {.surveyor.survey = survey};
	const struct audit_observer observer = {&observation, on_function, on_end};
	check_set needed = fixes_checks(FIX_BIT(FIX_UNWIND) | (fixes & FIXES_WITH_CODE));
	struct audit_options options = {.selected = needed, .required = needed, .observer = &observer};
	struct audit_result result;

	*survey = (struct survey){.binary = binary, .fixes = fixes};
	audit_image(binary->image, &options, &result);
	audit_result_deinit(&result);
	map_deinit(&observation.surveyed.doubted_rows);
	surveyor_deinit(&observation.surveyor);
}

void survey_deinit(struct survey *survey)
{
	vector_deinit(&survey->code);
	vector_deinit(&survey->unmended);
	vector_deinit(&survey->rows);
	vector_deinit(&survey->missing);
	vector_deinit(&survey->signing_steps);
	vector_deinit(&survey->signed_code);
	vector_deinit(&survey->pads);
	vector_deinit(&survey->rerouted);
	vector_deinit(&survey->switches);
	vector_deinit(&survey->renamed);
	vector_deinit(&survey->makers);
	vector_deinit(&survey->rehandled);
	arena_deinit(&survey->arena);
}
