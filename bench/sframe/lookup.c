/*
 * Times lookups of random addresses that have a row.
 *
 * usage: lookup FILE TABLE_OFFSET TABLE_SIZE TABLE_ADDRESS CODE_START CODE_END
 * Prints nanoseconds for libsframe (0 if built without it), in place, indexed, and to open and index.
 */
#include "timing.h"

#include <elfvet/sframe.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_LIBSFRAME
#include <sframe-api.h>
#endif

enum {
	ADDRESS_COUNT = 500000,
};

static uint64_t addresses[ADDRESS_COUNT];

static char *read_part(const char *path, long offset, size_t size)
{
	FILE *file = fopen(path, "rb");
	char *bytes = malloc(size);

	if (!file || !bytes || fseek(file, offset, SEEK_SET) != 0 || fread(bytes, 1, size, file) != size)
		err(1, "%s", path);
	fclose(file);
	return bytes;
}

static void choose_addresses(const struct elfvet_sframe *table, uint64_t start, uint64_t end)
{
	struct elfvet_sframe_row row;

	for (size_t i = 0; i < ADDRESS_COUNT;) {
		addresses[i] = start + (uint64_t)random() % (end - start);
		i += elfvet_sframe_find(table, addresses[i], &row);
	}
}

static int64_t sum_ours(const struct elfvet_sframe *table)
{
	struct elfvet_sframe_row row;
	int64_t sum = 0;

	for (size_t i = 0; i < ADDRESS_COUNT; i++)
		if (elfvet_sframe_find(table, addresses[i], &row))
			sum += row.cfa_offset;
	return sum;
}

#ifdef WITH_LIBSFRAME
/* It takes addresses relative to the table. Decoding the row is left out of its time. */
static double time_libsframe(const char *bytes, size_t size, uint64_t address)
{
	int error = 0;
	sframe_decoder_ctx *decoder = sframe_decode(bytes, size, &error);
	sframe_frame_row_entry row;
	size_t missing = 0;

	if (!decoder)
		errx(1, "libsframe: %s", sframe_errmsg(error));

	double started = cpu_nanoseconds();

	for (size_t i = 0; i < ADDRESS_COUNT; i++)
		missing += sframe_find_fre(decoder, (int64_t)(addresses[i] - address), &row) != 0;

	double each = (cpu_nanoseconds() - started) / ADDRESS_COUNT;

	if (missing)
		errx(1, "libsframe has no row for %zu addresses", missing);
	sframe_decoder_free(&decoder);
	return each;
}
#endif

int main(int argc, char **argv)
{
	uint64_t numbers[5];

	if (argc != 7)
		errx(2, "expected six arguments");
	for (int i = 0; i < 5; i++)
		numbers[i] = strtoull(argv[i + 2], NULL, 0);

	size_t size = numbers[1];
	uint64_t address = numbers[2];
	char *bytes = read_part(argv[1], (long)numbers[0], size);
	struct elfvet_sframe *table;
	double theirs = 0;
	double started = cpu_nanoseconds();

	if (elfvet_sframe_open(bytes, size, address, &table))
		errx(1, "cannot open the table");

	double opening = cpu_nanoseconds() - started;

	choose_addresses(table, numbers[3], numbers[4]);
#ifdef WITH_LIBSFRAME
	theirs = time_libsframe(bytes, size, address);
#endif
	started = cpu_nanoseconds();

	int64_t sum = sum_ours(table);
	double in_place = (cpu_nanoseconds() - started) / ADDRESS_COUNT;

	started = cpu_nanoseconds();
	if (elfvet_sframe_build_index(table))
		errx(1, "cannot index the table");

	double indexing = cpu_nanoseconds() - started;

	started = cpu_nanoseconds();
	if (sum_ours(table) != sum)
		errx(1, "the index gives other rows");

	double indexed = (cpu_nanoseconds() - started) / ADDRESS_COUNT;

	elfvet_sframe_close(table);
	printf("%f %f %f %f %f\n", theirs, in_place, indexed, opening, indexing);
	free(bytes);
	return 0;
}
