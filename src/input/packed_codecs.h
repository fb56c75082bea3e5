/* Decompresses the start of data whose end is not known, and that may be no such data at all. */
#pragma once

#include "base/util.h"

struct unpacked {
	size_t size;
	size_t consumed; /* of the input, or more than that */
	bool is_whole;
	bool lacks_input;   /* it is not whole, and all of the input was read */
	bool is_unreadable; /* it is such data, but encrypted or packed by a rare method */
};

typedef struct unpacked packed_codec(struct span input, uint8_t *output, size_t room);

/* gzip or zlib */
packed_codec packed_inflate;
/* Starts at the member's header. */
packed_codec packed_unzip_member;
packed_codec packed_unzstd;
packed_codec packed_unxz;
/* Another format that identify() knows. */
packed_codec packed_decompress;
