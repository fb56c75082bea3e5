/* The audit of an ELF file, with every check required, and its causes. */
#include "target.h"

#include "causes/causes.h"

static void find_causes(void *context, const struct audit *audit)
{
	const struct audit_result *result = context;
	CLEANUP(arena_deinit) struct arena arena = {0};
	struct causes causes = causes_find(audit, result, NULL, &arena);
	uint64_t findings = 0;

	for (size_t i = 0; i < causes.count; i++)
		findings += causes.items[i].findings;
	if (findings != result->findings.count)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(image_close) struct image image = {0};
	struct audit_result result;
	struct audit_observer observer = {.context = &result, .on_end = find_causes};
	struct audit_options options = {
		.required = (1U << check_count) - 1, .page_size = 16384, .threads = 1, .observer = &observer};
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
