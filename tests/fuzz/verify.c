/* The input is an old file and a new one, with a marker between them. */
#include "rewrite/verify/verify.h"

#include "base/memory.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char marker[] = "NEW FILE";
	const uint8_t *middle = memmem(data, size, marker, strlen(marker));

	if (!middle)
		return 0;

	size_t new_size = size - (middle - data) - strlen(marker);
	AUTO_FREE uint8_t *new = memory_copy(middle + strlen(marker), new_size);
	CLEANUP(image_close) struct image image = {0};
	CLEANUP(binary_close) struct binary old = {0};
	CLEANUP(verification_deinit) struct verification verification = {0};
	struct error error;

	if (image_open(&image, (struct span){data, middle - data}, &error) &&
	    binary_open(&old, &image, &error))
		verify_rewrite(&verification, &old, (struct span){new, new_size});
	return 0;
}
