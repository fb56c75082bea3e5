/* Rewrites the input by samples of most of its code and verifies the result, and instruments it. */
#include "rewrite/layout/optimize.h"

#include "rewrite/instrument/instrument.h"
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
		     address += binary->machine->insn_alignment)
			if (binary_word(binary, address) % 5)
				vector_push(&profile.samples.list,
					    (struct profile_record){address, address, 1000});
	if (optimize(&(struct optimize_request){binary, symbols, &profile, NULL, 0}, &output, &summary,
		     &error))
		verify_layout(&verification, binary, buffer_span(&output));
}

static void add_counters(const struct binary *binary, const struct symbols *symbols)
{
	CLEANUP(buffer_deinit) struct buffer output = {0};
	struct instrument_summary summary;
	struct error error;

	instrument(&(struct optimize_request){binary, symbols, NULL, NULL, 0}, "name", &output, &summary,
		   &error);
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
	if (optimize_check_file(&binary, &symbols, &error)) {
		rewrite(&binary, &symbols);
		add_counters(&binary, &symbols);
	}
	return 0;
}
