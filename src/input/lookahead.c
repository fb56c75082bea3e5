#include "input/lookahead.h"

#include "base/mapping.h"
#include "base/memory.h"

static void hold_more(struct lookahead *input, size_t size)
{
	struct buffer *held = &input->held;
	uint8_t block[STREAM_BLOCK_SIZE];
	size_t got;

	if (input->offset) {
		held->bytes.count -= input->offset;
		memmove(held->bytes.items, held->bytes.items + input->offset, held->bytes.count);
		input->offset = 0;
	}
	while (held->bytes.count < size && (got = stream_read(input->stream, block, sizeof block))) {
		buffer_append(held, block, got);
		input->streamed += got;
	}
	if (held->bytes.count < size) {
		input->stream = NULL;
		input->bytes = buffer_span(held);
	}
}

struct span lookahead_peek(struct lookahead *input, size_t size)
{
	if (input->stream && input->held.bytes.count - input->offset < size)
		hold_more(input, size);

	struct span all = input->stream ? buffer_span(&input->held) : input->bytes;

	return span_slice(all, input->offset, all.size - input->offset);
}

void lookahead_pass(struct lookahead *input, size_t size)
{
	if (input->is_mapped && input->offset + size < input->bytes.size)
		mapping_give_back(span_slice(input->bytes, input->offset, size));
	input->offset += size;
}

uint64_t lookahead_known_size(const struct lookahead *input)
{
	return MAX(input->streamed, input->bytes.size);
}

void lookahead_deinit(struct lookahead *input)
{
	buffer_deinit(&input->held);
}
