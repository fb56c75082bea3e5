/*
 * Flips every STEPth bit of some bytes of a rewrite in turn, and prints "OFFSET BIT" for each change that the
 * verifier accepts. usage: flip_bits OLD NEW OFFSET SIZE STEP
 */
#include "base/mapping.h"
#include "base/memory.h"
#include "rewrite/verify/verify.h"

#include <stdio.h>

/* The survey is of the old file if the rewrite is a repair, and else zeroed. */
static bool is_accepted(const struct binary *old, const struct survey *survey, struct span new)
{
	CLEANUP(verification_deinit) struct verification verification;

	if (survey->binary)
		verify_repair(&verification, survey, new, 0);
	else
		verify_layout(&verification, old, new);
	return verification.faults.count == 0;
}

int main(int argc, char **argv)
{
	CLEANUP(mapping_close) struct mapping old_file = {0};
	CLEANUP(mapping_close) struct mapping new_file = {0};
	CLEANUP(image_close) struct image image = {0};
	CLEANUP(binary_close) struct binary old = {0};
	CLEANUP(survey_deinit) struct survey survey = {0};
	CLEANUP(verification_deinit) struct verification unchanged = {0};
	struct error error;

	if (argc != 6 || !mapping_open(&old_file, argv[1], &error) ||
	    !mapping_open(&new_file, argv[2], &error) || !image_open(&image, old_file.bytes, &error) ||
	    !binary_open(&old, &image, &error))
		return 2;
	verify_rewrite(&unchanged, &old, new_file.bytes);
	if (unchanged.faults.count)
		return 2;
	if (unchanged.is_repair)
		survey_take(&survey, &old, verified_fixes(&old));

	AUTO_FREE uint8_t *bytes = memory_copy(new_file.bytes.data, new_file.bytes.size);
	size_t first = 8 * strtoul(argv[3], NULL, 0);
	size_t end = first + 8 * strtoul(argv[4], NULL, 0);

	for (size_t bit = first; bit < end; bit += strtoul(argv[5], NULL, 0)) {
		bytes[bit / 8] ^= 1 << bit % 8;
		if (is_accepted(&old, &survey, (struct span){bytes, new_file.bytes.size}))
			printf("%zu %zu\n", bit / 8, bit % 8);
		bytes[bit / 8] ^= 1 << bit % 8;
	}
	return 0;
}
