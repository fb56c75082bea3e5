/* Rewrites the input by samples of most of its code, and verifies the result. */
#include "rewrite/layout/optimize.h"

#include "rewrite/verify/verify.h"
#include "target.h"

static void rewrite(const struct binary *binary, const struct symbols *symbols)
{
	CLEANUP(profile_deinit) struct profile profile = {0};
	CLEANUP(buffer_deinit) struct buffer output = {0};
	CLEANUP(optimize_summary_deinit) struct optimize_summary summary = {0};
	CLEANUP(verification_deinit) struct verification verification = {0};
	struct error error;
	uint64_t address = 0;

	vector_for_each (fde, &binary->table.fdes)
		for (address = MAX(address, fde->start); address < fde->end && binary_word(binary, address);
		     address += WORD_SIZE)
			if (binary_word(binary, address) % 5)
				vector_push(&profile.samples.list,
					    (struct profile_record){address, address, 1000});
	if (optimize(&(struct optimize_request){binary, symbols, &profile, NULL, 0}, &output, &summary,
		     &error))
		verify_layout(&verification, binary, buffer_span(&output));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(image_close) struct image image = {0};
	CLEANUP(binary_close) struct binary binary = {0};
	CLEANUP(symbols_deinit) struct symbols symbols = {0};
	struct error error;

	if (!image_open(&image, (struct span){data, size}, &error) || !binary_open(&binary, &image, &error))
		return 0;
	symbols_load(&symbols, &image);
	if (optimize_check_file(&binary, &symbols, &error))
		rewrite(&binary, &symbols);
	return 0;
}
