#include "qemu_state.h"

#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	SP_INDEX = 31,
	PC_INDEX = 32,
	MAX_STATE_WORDS = 4096,
};

/* What vector_probe.s leaves in d8 and d9. */
#define D8_MARK UINT64_C(0x8888888888888888)
#define D9_MARK UINT64_C(0x9999999999999999)

/* A program starts with zero in every register but sp. */
static bool is_start_state(const uint64_t *words, uint64_t entry)
{
	static const uint64_t zeros[SP_INDEX];

	return words[PC_INDEX] == entry && words[SP_INDEX] != 0 && memcmp(words, zeros, sizeof zeros) == 0;
}

static const uint64_t *search(const uint64_t *start, const uint64_t *end, uint64_t entry)
{
	for (const uint64_t *words = start; words + PC_INDEX < end; words++)
		if (is_start_state(words, entry))
			return words;
	return NULL;
}

const uint64_t *qemu_find_registers(uint64_t entry)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	const uint64_t *found = NULL;
	char *line = NULL;
	size_t capacity = 0;

	while (maps && !found && getline(&line, &capacity, maps) > 0) {
		uintptr_t start;
		uintptr_t end;

		if (strstr(line, "[heap]") && sscanf(line, "%" SCNxPTR "-%" SCNxPTR, &start, &end) == 2)
			found = search((const uint64_t *)start, (const uint64_t *)end, entry);
	}
	if (!found)
		errx(2, "this QEMU does not keep the guest's registers as expected");
	free(line);
	fclose(maps);
	return found;
}

static size_t index_of(const uint64_t *registers, uint64_t mark)
{
	for (size_t i = PC_INDEX; i < MAX_STATE_WORDS; i++)
		if (registers[i] == mark)
			return i;
	errx(2, "this QEMU does not keep the guest's vector registers as expected");
}

struct vector_layout qemu_find_vectors(const uint64_t *registers)
{
	size_t d8 = index_of(registers, D8_MARK);

	return (struct vector_layout){d8, index_of(registers, D9_MARK) - d8};
}
