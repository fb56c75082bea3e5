#include "report/audit/identity.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "report/terminal.h"

#include <ctype.h>
#include <endian.h>

enum {
	SHORTEST_HASH = 8,
	SHORTEST_DATE = 6,
};

/* How many characters at the start of `text` a rebuild may change. */
typedef size_t volatile_length(const char *text);

static uint64_t hash_without(const char *text, volatile_length *length_of)
{
	AUTO_FREE char *spelling = text_to_utf8(text_span(text));
	uint64_t hash = HASH_SEED;

	for (const char *rest = spelling; *rest;) {
		size_t ignored = length_of ? length_of(rest) : 0;

		if (ignored == 0)
			hash = hash_bytes(hash, rest++, 1);
		rest += ignored;
	}
	return hash;
}

/* A separator, then a word such as "3", "v2", "1ubuntu2" or "a1b2c3d4". */
static size_t version_length(const char *text)
{
	static const char separators[] = "-_.+~:";
	const char *word = text + 1;

	if (!strchr(separators, text[0]))
		return 0;

	size_t length = strcspn(word, "-_.+~:/!");
	bool is_number = isdigit((unsigned char)word[word[0] == 'v']);
	bool is_hash = length >= SHORTEST_HASH && strspn(word, "0123456789abcdef") == length;
	/* "+deb13u1", "+b2", "~rc1" */
	bool is_revision = (text[0] == '+' || text[0] == '~') && length > 0;

	return is_number || is_hash || is_revision ? 1 + length : 0;
}

static size_t clone_number_length(const char *text)
{
	size_t digits = text[0] == '.' ? strspn(text + 1, "0123456789") : 0;

	return digits ? 1 + digits : 0;
}

static size_t long_number_length(const char *text)
{
	size_t digits = strspn(text, "0123456789");

	return digits >= SHORTEST_DATE ? digits : 0;
}

uint64_t identity_of_text(const char *text)
{
	return hash_without(text, NULL);
}

uint64_t identity_of_path(const char *path)
{
	return hash_without(path, version_length);
}

size_t identity_of_versions(const char *path, uint64_t *words, size_t most)
{
	AUTO_FREE char *spelling = text_to_utf8((struct span){(const uint8_t *)path, strcspn(path, "/!")});
	size_t count = 0;

	for (const char *rest = spelling; *rest && count < most;) {
		size_t length = version_length(rest);

		if (length)
			words[count++] = hash_bytes(HASH_SEED, rest, length);
		rest += MAX(length, 1);
	}
	return count;
}

uint64_t identity_of_function(const char *symbol)
{
	AUTO_FREE char *name = demangle(symbol);

	return hash_without(name, clone_number_length);
}

uint64_t identity_of_callee(const char *symbol)
{
	AUTO_FREE char *name = demangle(symbol);

	return hash_without(name, long_number_length);
}

uint64_t identity_combine(uint64_t hash, uint64_t value)
{
	uint64_t bytes = htole64(value);

	return hash_bytes(hash, &bytes, sizeof bytes);
}
