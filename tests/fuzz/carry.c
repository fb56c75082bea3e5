/* The input is a file and, after a marker, its counts or an optimized file whose map is to be read. */
#include "base/memory.h"
#include "rewrite/layout/optimize.h"
#include "rewrite/profile/counts_file.h"
#include "rewrite/profile/translate.h"
#include "target.h"

/* As if each instruction of the other file had been sampled, and had branched to the next. */
static void read_optimized(struct profile *profile, const struct binary *subject, struct span bytes)
{
	CLEANUP(image_close) struct image image = {0};
	CLEANUP(binary_close) struct binary profiled = {0};
	CLEANUP(profile_deinit) struct profile taken = {.format = "made up"};
	CLEANUP(foreign_profile_deinit) struct foreign_profile foreign = {0};
	CLEANUP(shapes_deinit) struct build_shapes shapes = {0};
	struct error error;
	uint64_t address = 0;

	if (!image_open(&image, bytes, &error) || !binary_open(&profiled, &image, &error))
		return;
	vector_for_each (fde, &profiled.table.fdes) {
		for (address = MAX(address, fde->start);
		     address < fde->end && binary_word(&profiled, address); address += WORD_SIZE) {
			struct profile_record record = {address, address + WORD_SIZE, 7};

			vector_push(&taken.samples.list, record);
			vector_push(&taken.runs.list, record);
			vector_push(&taken.branches.list, record);
		}
	}
	shapes_find(&shapes, subject, UINT64_MAX);
	if (translate_profile(&foreign, &taken, &profiled, &error))
		carry_over(profile, &foreign, subject, &shapes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char marker[] = "NEW FILE";
	const uint8_t *middle = memmem(data, size, marker, strlen(marker));

	if (!middle)
		return 0;

	size_t other_size = size - (middle - data) - strlen(marker);
	AUTO_FREE uint8_t *copy = memory_copy(middle + strlen(marker), other_size);
	struct span other = {copy, other_size};
	CLEANUP(image_close) struct image image = {0};
	CLEANUP(binary_close) struct binary subject = {0};
	CLEANUP(profile_deinit) struct profile profile = {0};
	CLEANUP(buffer_deinit) struct buffer output = {0};
	CLEANUP(optimize_summary_deinit) struct optimize_summary summary = {0};
	struct error error;

	if (!image_open(&image, (struct span){data, middle - data}, &error) ||
	    !binary_open(&subject, &image, &error))
		return 0;
	if (counts_file_recognises(other))
		counts_file_read(&profile, other, &subject, "switches", &error);
	else
		read_optimized(&profile, &subject, other);
	static const struct symbols no_symbols;

	optimize(&(struct optimize_request){&subject, &no_symbols, &profile, NULL, 0}, &output, &summary,
		 &error);
	return 0;
}
