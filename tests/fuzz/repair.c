/* Repairs the input in every way that its machine allows. That verifies the result too. */
#include "rewrite/repair/repair.h"

#include "checks/audit.h"
#include "rewrite/edit/refusals.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(image_close) struct image image = {0};
	CLEANUP(binary_close) struct binary binary = {0};
	CLEANUP(symbols_deinit) struct symbols symbols = {0};
	CLEANUP(repair_result_deinit) struct repair_result result = {0};
	struct error error;

	if (!image_open(&image, (struct span){data, size}, &error) || !binary_open(&binary, &image, &error) ||
	    !audit_accepts(&image, &error))
		return 0;
	symbols_load(&symbols, &image);
	if (rewrite_check_file(&image, &symbols, &error))
		repair(&(struct repair_request){&binary, fixes_of_machine(binary.machine), NULL, 0}, &result,
		       &error);
	return 0;
}
