/* Reads a record as the cache keeps it. What it accepts must be written and read back the same. */
#include "target.h"

#include "report/audit/record_codec.h"

static bool recode(struct span bytes, struct buffer *output)
{
	CLEANUP(record_deinit) struct file_record file = {0};
	struct cursor input = cursor_over(bytes, false);

	if (!record_decode(&file, &input))
		return false;
	record_encode(&file, output);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(buffer_deinit) struct buffer first = {0};
	CLEANUP(buffer_deinit) struct buffer second = {0};

	if (recode((struct span){data, size}, &first) &&
	    (!recode(buffer_span(&first), &second) || second.bytes.count != first.bytes.count ||
	     memcmp(first.bytes.items, second.bytes.items, first.bytes.count) != 0))
		abort();
	return 0;
}
