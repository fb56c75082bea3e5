#include "gpu/folder.h"
#include "gpu/kernel.h"
#include "rewrite/slim/slim.h"
#include "target.h"

/* The lines at the start of the input serve as the names of files beside it. */
static void check_folder(const struct gpu_file *file, const struct gpu_targets *devices)
{
	enum {
		NAME_BYTES = 2048
	};
	CLEANUP(gpu_folder_deinit) struct gpu_folder folder = {0};
	CLEANUP(gpu_folder_support_deinit) struct gpu_folder_support support = {0};
	AUTO_FREE char *names =
		memory_format("%.*s", (int)MIN(file->bytes.size, NAME_BYTES), file->bytes.data);
	char *rest;

	gpu_folder_add_code(&folder, "Kernels-gfx90a.hsaco", file, devices);
	for (const char *name = strtok_r(names, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest))
		if (gpu_folder_takes_other(name))
			gpu_folder_add_other(&folder, name, (unsigned char)name[0] % (GPU_HOLDS_LINK + 1),
					     "data");
	gpu_folder_finish(&folder);
	gpu_folder_check(&support, &folder, devices->list.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(gpu_file_close) struct gpu_file file = {0};
	CLEANUP(gpu_kernels_deinit) struct gpu_kernel_table table = {.depth = GPU_READ_FINGERPRINTS};
	CLEANUP(gpu_support_deinit) struct gpu_support support = {0};
	CLEANUP(slim_deinit) struct slim slim = {0};
	struct gpu_target device;
	struct gpu_targets devices = {{&device, 1, 1}};
	struct error error;

	gpu_target_parse(&device, "gfx90a");
	if (!gpu_file_open(&file, (struct span){data, size}, &error))
		return 0;
	if (gpu_kernels_read(&table, &file, &(struct gpu_targets){0}, &error))
		gpu_support_check(&support, &file, &table, &device);
	check_folder(&file, &devices);
	if (!slim_drops_whole(&file, &devices))
		slim_plan(&slim, &file, &devices, &error);
	return 0;
}
