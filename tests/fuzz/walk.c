/* The walker, on one file that may be any kind of archive. */
#include "input/walk.h"
#include "base/memory.h"
#include "input/identify.h"
#include "target.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* libarchive reserves what a header claims, but touches only what the file holds, and copes with NULL. */
const char *__asan_default_options(void)
{
	return "allocator_may_return_null=1:max_allocation_size_mb=512";
}

static void walk_through(void *path)
{
	char *paths[] = {path};
	struct walk *walk = walk_create(
		paths, 1, &(struct walk_options){.looks_for_code = true, .unpack_limit = 4 << 20});
	struct walk_item item;

	while (walk_next(walk, &item))
		walk_item_deinit(&item);
	walk_destroy(walk);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* A thin archive would lead the walk to files that are not the fuzzer's. */
	if (identify((struct span){data, size}).format == FORMAT_THIN_AR)
		return -1;

	int descriptor = memfd_create("input", 0);
	char path[64];

	if (write(descriptor, data, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", descriptor);
	/* zstd may ask for a window that is refused here, which ends the job as it would in the program. */
	memory_guard(walk_through, path);
	close(descriptor);
	return 0;
}
