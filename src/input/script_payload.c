#include "input/script_payload.h"

#include "input/identify.h"

#include <ctype.h>

/* The payload starts a line, at or a little before the first byte that no text has. */
static struct span find_payload(struct span script)
{
	size_t line = 0;

	for (size_t i = 0; i < script.size; i++) {
		uint8_t character = script.data[i];

		if (character == '\n')
			line = i + 1;
		else if (character < ' ' && !isspace(character) && character != '\033')
			return span_slice(script, line, script.size - line);
	}
	return (struct span){0};
}

/* A line such as "begin 755 tool", and then a full line of data, which starts with its length as M. */
static bool has_uuencoded_file(struct span script)
{
	static const char begin[] = "\nbegin ";
	const uint8_t *end = script.data + script.size;
	const uint8_t *at = script.data;

	while ((at = memmem(at, (size_t)(end - at), begin, strlen(begin)))) {
		const uint8_t *mode = at + strlen(begin);

		at = memchr(mode, '\n', (size_t)(end - mode));
		if (!at || at + 1 == end)
			return false;
		if (isdigit(*mode) && at[1] == 'M')
			return true;
	}
	return false;
}

const char *script_opaque_payload(struct span script)
{
	struct span payload = find_payload(script);
	struct identity identity = identify(payload);

	if (identity.format == FORMAT_FOREIGN)
		return identity.description;
	if (identity.format == FORMAT_OTHER && identify_looks_random(payload))
		return "data that is encrypted, or compressed in an unknown way";
	return script.size && has_uuencoded_file(script) ? "a uuencoded file" : NULL;
}
