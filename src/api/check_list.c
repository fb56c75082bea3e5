#include "api/check_list.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

static bool reject(const char *name, struct error *error)
{
	AUTO_FREE char *known = memory_string("");

	for (size_t i = 0; i < check_count; i++) {
		AUTO_FREE char *shorter = known;

		known = memory_format("%s%s%s", shorter, i ? ", " : "", checks[i]->name);
	}
	return error_set(error, "unknown check '%.100s'; the checks are %s", name, known);
}

static bool parse(const char *list, check_set all, check_set *set, struct error *error)
{
	static const char separators[] = ", ";
	AUTO_FREE char *copy = memory_string(list);
	char *rest;

	for (char *letter = copy; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);

	const char *name = strtok_r(copy, separators, &rest);

	if (!name)
		return reject(list, error);
	for (; name; name = strtok_r(NULL, separators, &rest)) {
		int position = check_find(name);

		if (position >= 0)
			*set |= (check_set)1 << position;
		else if (all && strcmp(name, "all") == 0)
			*set |= all;
		else
			return reject(name, error);
	}
	return true;
}

bool check_list_parse(const char *list, check_set *set, struct error *error)
{
	return parse(list, 0, set, error);
}

bool check_list_parse_required(const char *list, check_set *set, struct error *error)
{
	return parse(list, checks_of_all_protections(), set, error);
}
