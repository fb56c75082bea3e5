#include "target.h"

#include "report/audit/waivers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(waivers_deinit) struct waivers waivers = {0};
	CLEANUP(record_deinit) struct file_record file = {.path = "x_1.0_arm64.deb!usr/lib/libx.so.1"};
	struct error error;

	vector_push(&file.causes, (struct cause){.language = "c", .source = "src/x.c"});
	vector_push(&file.findings, (struct finding_record){.rule = "bti/absent", .whole_file = true});
	vector_push(&file.findings,
		    (struct finding_record){.rule = "bti/wrong-pad", .function = "_ZN2ns1fEii"});
	vector_push(&file.findings, (struct finding_record){.rule = "pac-ret/unprotected-return"});
	if (waivers_load(&waivers, "waivers", (struct span){data, size}, &error))
		waivers_apply(&waivers, &file);
	return 0;
}
