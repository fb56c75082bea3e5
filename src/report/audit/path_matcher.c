#include "report/audit/path_matcher.h"

#include "report/audit/identity.h"
#include "report/audit/path.h"

/* More than these tell no more files apart, and would cost quadratic time. */
enum {
	MOST_TAIL_PARTS = 32,
	MOST_VERSIONS = 64,
};

/* Hashes of the words that identity_of_path() ignores: those of the last part first. */
struct path_versions {
	const uint64_t *words;
	size_t count;
};

enum key_kind {
	WHOLE_PATH,
	VERSIONLESS_TAIL,
};

/* The longest first. */
struct tails {
	const char *starts[MOST_TAIL_PARTS];
	size_t count;
};

static struct tails tails_of(const char *path)
{
	struct tails tails = {0};
	size_t parts = 0;

	for (const char *tail = path; tail; tail = path_next_part(tail))
		parts++;
	for (const char *tail = path; tail; tail = path_next_part(tail), parts--)
		if (parts <= MOST_TAIL_PARTS)
			tails.starts[tails.count++] = tail;
	return tails;
}

static size_t list_versions(const struct tails *tails, uint64_t words[MOST_VERSIONS])
{
	size_t count = 0;

	for (size_t i = tails->count; i-- > 0;)
		count += identity_of_versions(tails->starts[i], words + count, MOST_VERSIONS - count);
	return count;
}

static uint64_t whole_key(const char *path)
{
	return identity_combine(identity_of_text(path), WHOLE_PATH);
}

static uint64_t tail_key(const char *tail)
{
	return identity_combine(identity_of_path(tail), VERSIONLESS_TAIL);
}

static uint64_t subgroup_key(const struct path_group *group, size_t version, uint64_t word)
{
	return identity_combine(identity_combine(group->key, version), word);
}

static struct path_group *find_group(const struct path_matcher *matcher, uint64_t key)
{
	const uint64_t *position = map_find(&matcher->groups_by_key, key);

	return position ? matcher->groups.items[*position - 1] : NULL;
}

static void add_to_group(struct path_matcher *matcher, uint64_t key, size_t member)
{
	struct path_group *group = find_group(matcher, key);

	if (!group) {
		group = arena_new(&matcher->arena, struct path_group, 1);
		*group = (struct path_group){.key = key};
		vector_push(&matcher->groups, group);
		*map_insert(&matcher->groups_by_key, key) = matcher->groups.count;
	}
	vector_push(&group->members, member);
}

void path_matcher_add(struct path_matcher *matcher, const char *path)
{
	struct tails tails = tails_of(path);
	uint64_t words[MOST_VERSIONS];
	size_t count = list_versions(&tails, words);
	uint64_t *kept = arena_new(&matcher->arena, uint64_t, count);

	for (size_t i = 0; i < count; i++)
		kept[i] = words[i];
	add_to_group(matcher, whole_key(path), matcher->paths.count);
	for (size_t i = 0; i < tails.count; i++)
		add_to_group(matcher, tail_key(tails.starts[i]), matcher->paths.count);
	vector_push(&matcher->paths, (struct path_versions){kept, count});
}

/* Done once, when it is first needed: which versions have changed is not known beforehand. */
static void divide_group(struct path_matcher *matcher, struct path_group *group, size_t version)
{
	if (group->divided_by >> version & 1)
		return;
	group->divided_by |= UINT64_C(1) << version;
	vector_for_each (member, &group->members) {
		const struct path_versions *versions = &matcher->paths.items[*member];

		if (version < versions->count)
			add_to_group(matcher, subgroup_key(group, version, versions->words[version]),
				     *member);
	}
}

static struct path_match narrow_by_versions(struct path_matcher *matcher, struct path_group *group,
					    const struct tails *tails, size_t shared_parts)
{
	uint64_t words[MOST_VERSIONS];
	size_t count = list_versions(tails, words);
	uint64_t closeness = shared_parts * (MOST_VERSIONS + 1);

	for (size_t version = 0; version < count; version++) {
		divide_group(matcher, group, version);

		struct path_group *subgroup =
			find_group(matcher, subgroup_key(group, version, words[version]));

		if (subgroup) {
			group = subgroup;
			closeness++;
		}
	}
	return (struct path_match){group, closeness};
}

struct path_match path_matcher_find(struct path_matcher *matcher, const char *path)
{
	struct tails tails = tails_of(path);
	struct path_group *group = find_group(matcher, whole_key(path));

	if (group)
		return (struct path_match){group, UINT64_MAX};
	for (size_t i = 0; i < tails.count; i++) {
		group = find_group(matcher, tail_key(tails.starts[i]));
		if (group)
			return narrow_by_versions(matcher, group, &tails, tails.count - i);
	}
	return (struct path_match){0};
}

void path_matcher_deinit(struct path_matcher *matcher)
{
	vector_for_each (group, &matcher->groups)
		vector_deinit(&(*group)->members);
	vector_deinit(&matcher->groups);
	vector_deinit(&matcher->paths);
	map_deinit(&matcher->groups_by_key);
	arena_deinit(&matcher->arena);
}
