#include "gpu/file_name.h"

#include <ctype.h>

/* Of "gfx90a" or "gfx10-3-generic" at the start of the text; else 0. */
static size_t processor_length(const char *text)
{
	static const char generic[] = "-generic";
	size_t prefix = strlen("gfx");

	if (!string_starts_with(text, "gfx") || !isdigit((unsigned char)text[prefix]))
		return 0;

	size_t family = prefix + strspn(text + prefix, "0123456789-");
	size_t digits = strspn(text + prefix, "0123456789abcdef");

	if (string_starts_with(text + family - 1, generic))
		return family - 1 + strlen(generic);
	return (digits == 3 || digits == 4) && !isalnum((unsigned char)text[prefix + digits])
		       ? prefix + digits
		       : 0;
}

/* Reads "-xnack+" or "_xnackoff", and gives its length; else 0. */
static size_t read_feature(const char *text, const char *feature, enum gpu_feature *value)
{
	static const struct {
		const char *spelling;
		enum gpu_feature value;
	} values[] = {{"+", GPU_FEATURE_ON},
		      {"-", GPU_FEATURE_OFF},
		      {"on", GPU_FEATURE_ON},
		      {"off", GPU_FEATURE_OFF}};
	size_t length = 1 + strlen(feature);

	if (!text[0] || !strchr("-_:.", text[0]) || !string_starts_with(text + 1, feature))
		return 0;
	for (size_t i = 0; i < ARRAY_LENGTH(values); i++) {
		if (string_starts_with(text + length, values[i].spelling)) {
			*value = values[i].value;
			return length + strlen(values[i].spelling);
		}
	}
	return 0;
}

/* Reads a target at the start of the text, and gives its length; else 0. */
static size_t read_target(const char *text, struct gpu_target *target)
{
	size_t length = processor_length(text);
	enum gpu_feature sramecc = GPU_FEATURE_ANY;
	enum gpu_feature xnack = GPU_FEATURE_ANY;

	if (length == 0 || length >= GPU_PROCESSOR_SIZE)
		return 0;

	AUTO_FREE char *processor = memory_format("%.*s", (int)length, text);

	for (size_t step = 1; step; length += step)
		step = read_feature(text + length, "sramecc", &sramecc) +
		       read_feature(text + length, "xnack", &xnack);
	gpu_target_parse(target, processor);
	*target = gpu_target_with(target, sramecc, xnack);
	return length;
}

char *gpu_name_pattern(const char *name, struct gpu_target *target)
{
	char *pattern = memory_zeroed(strlen(name) + 1, 1);

	*target = (struct gpu_target){0};
	for (size_t size = 0; *name; size++) {
		size_t length = read_target(name, target);

		pattern[size] = *name;
		if (length)
			pattern[size] = '*';
		name += MAX(length, 1);
	}
	return pattern;
}

bool gpu_name_is_target(const char *name)
{
	struct gpu_target target;

	return name[0] && read_target(name, &target) == strlen(name);
}

bool gpu_name_has_code_suffix(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return suffix && (strcmp(suffix, ".hsaco") == 0 || strcmp(suffix, ".co") == 0);
}
