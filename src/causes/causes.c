#include "causes/causes.h"

#include "base/map.h"
#include "causes/source_map.h"
#include "checks/context.h"

static uint64_t hash_text(uint64_t seed, const char *text)
{
	return text ? hash_bytes(seed, text, strlen(text) + 1) : seed;
}

static struct cause describe(const struct finding *finding, const char *language, const char *source,
			     struct arena *arena)
{
	const struct rule *rule = finding->rule;

	return (struct cause){
		.check = arena_format(arena, "%.*s", (int)strcspn(rule->id, "/"), rule->id),
		.summary = rule->summary,
		.remedy = rule->remedy,
		.language = language,
		.source = source ? arena_string(arena, source) : NULL,
	};
}

struct causes causes_find(const struct audit *audit, const struct audit_result *result, struct arena *arena)
{
	struct causes causes = {.of_finding = arena_new(arena, size_t, result->findings.count)};
	CLEANUP(source_map_deinit) struct source_map sources;
	CLEANUP(map_deinit) struct map positions = {0};
	CLEANUP(map_deinit) struct map functions = {0};
	VECTOR(struct cause) all = {0};

	source_map_init(&sources, audit->image);
	vector_for_each (finding, &result->findings) {
		uint64_t function = finding->function_address;
		const struct start *start =
			finding->whole_file ? NULL : object_start_at(&audit->object, function);
		const char *language = start && start->is_go ? "go" : NULL;
		const char *source =
			finding->whole_file ? sources.only_source : source_map_find(&sources, function);
		uint64_t key =
			hash_text(hash_text(hash_text(HASH_SEED, finding->rule->id), language), source);
		uint64_t *position = map_insert(&positions, key);

		if (!*position) {
			vector_push(&all, describe(finding, language, source, arena));
			*position = all.count;
		}
		causes.of_finding[finding - result->findings.items] = *position - 1;
		all.items[*position - 1].findings++;
		if (!finding->whole_file && (*map_insert(&functions, key + function))++ == 0)
			all.items[*position - 1].functions++;
	}
	causes.items = arena_copy(arena, SORTED(&all));
	causes.count = all.count;
	vector_deinit(&all);
	return causes;
}
