#include "rewrite/repack/repack.h"
#include "target.h"

#include <stdlib.h>

/* The first byte of a file says what becomes of it. */
static enum repack_edit edit(void *context, const char *name, struct span bytes, FILE *replacement)
{
	(void)context;
	if (span_starts_with(bytes, "R", 1)) {
		fputs(name, replacement);
		return REPACK_REPLACE;
	}
	return span_starts_with(bytes, "D", 1) ? REPACK_DROP : REPACK_KEEP;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct repack_options options = {.edit = edit, .scratch_folder = P_tmpdir, .unpack_limit = 1 << 20};
	FILE *output = tmpfile();
	struct error error;

	if (!output)
		abort();
	repack((struct span){data, size}, output, &options, &error);
	fclose(output);
	return 0;
}
