/* Describes made-up copies of every function by the input's own DWARF. */
#include "rewrite/debug/describe.h"

#include "target.h"

enum {
	MAX_FUNCTIONS = 64
};

/* Each "copy" lies on its original, with its halves swapped, so that its bytes can be decoded. */
static void make_up_copies(const struct binary *binary, struct copies *copies)
{
	uint64_t end = 0;

	vector_for_each (fde, &binary->table.fdes) {
		uint64_t half = (fde->end - fde->start) / 2;

		if (fde->start < end || fde->end <= fde->start || half < 2 || half > UINT16_MAX ||
		    copies->functions.count == MAX_FUNCTIONS)
			continue;
		end = fde->start + 2 * half;
		vector_push(&copies->functions, (struct function_copy){fde->start, end, fde->start, fde->end,
								       copies->excerpts.count, 3});
		vector_push(&copies->excerpts,
			    (struct excerpt){fde->start, fde->start + half, half, true, 0});
		vector_push(&copies->excerpts,
			    (struct excerpt){fde->start + half, fde->start, half - 1, true, 0});
		vector_push(&copies->excerpts, (struct excerpt){end - 1, fde->start, 1, false, 0});
	}
}

static void describe(const struct describe_request *request)
{
	CLEANUP(buffer_deinit) struct buffer program = {0};
	CLEANUP(description_deinit) struct description description = {0};

	buffer_append(&program, request->old->image->bytes.data, request->old->image->bytes.size);
	describe_copies(request, &program, &description);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(debug_file_close) struct debug_file file = {.path = memory_string("")};
	CLEANUP(binary_close) struct binary binary = {0};
	CLEANUP(copies_deinit) struct copies copies = {0};
	struct error error;

	if (!image_open(&file.image, (struct span){data, size}, &error) ||
	    !binary_open(&binary, &file.image, &error))
		return 0;
	make_up_copies(&binary, &copies);
	describe(&(struct describe_request){&binary, &copies, NULL, NULL});
	describe(&(struct describe_request){&binary, &copies, &file, "new.debug"});
	return 0;
}
