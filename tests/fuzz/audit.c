/* The audit of an ELF file, with every check required. */
#include "target.h"

#include "checks/audit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(image_close) struct image image = {0};
	struct audit_options options = {
		.required = (1U << check_count) - 1, .page_size = 16384, .threads = 1};
	struct audit_result result;
	struct error error;

	if (!image_open(&image, (struct span){data, size}, &error) ||
	    !audit_accepts_file(&image, &options, &error))
		return 0;
	audit_image(&image, &options, &result);
	if (result.coverage.checked_bytes > result.coverage.code_bytes)
		abort();
	audit_result_deinit(&result);
	return 0;
}
