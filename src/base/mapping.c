#include "base/mapping.h"

#include "base/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void unmap(void *resource)
{
	struct span *bytes = resource;

	if (bytes->data)
		munmap((void *)bytes->data, bytes->size);
	memory_free(bytes);
}

static bool map_part(struct mapping *mapping, int descriptor, uint64_t offset, size_t size,
		     struct error *error)
{
	if (size == 0)
		return true;

	void *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, (off_t)offset);

	if (data == MAP_FAILED)
		return error_set(error, "cannot map the file: %m");
	mapping->bytes = (struct span){data, size};
	return true;
}

static bool map_descriptor(struct mapping *mapping, int descriptor, struct error *error)
{
	struct stat status;

	if (fstat(descriptor, &status) != 0)
		return error_set(error, "%m");
	if (!S_ISREG(status.st_mode))
		return error_set(error, S_ISDIR(status.st_mode) ? "is a directory" : "not a regular file");
	mapping->mode = status.st_mode & ACCESSPERMS;
	return map_part(mapping, descriptor, 0, (size_t)status.st_size, error);
}

bool mapping_open(struct mapping *mapping, const char *path, struct error *error)
{
	/* These come first, so that nothing is open if memory runs out. */
	struct span *held = memory_zeroed(1, sizeof *held);

	*mapping = (struct mapping){.hold = memory_hold(held, unmap)};

	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool mapped = descriptor < 0 ? error_set(error, "%m") : map_descriptor(mapping, descriptor, error);

	if (descriptor >= 0)
		close(descriptor);
	*held = mapping->bytes;
	if (!mapped)
		mapping_close(mapping);
	return mapped;
}

bool mapping_open_part(struct mapping *mapping, int descriptor, uint64_t offset, size_t size,
		       struct error *error)
{
	struct span *held = memory_zeroed(1, sizeof *held);

	*mapping = (struct mapping){.hold = memory_hold(held, unmap)};

	bool mapped = map_part(mapping, descriptor, offset, size, error);

	*held = mapping->bytes;
	if (!mapped)
		mapping_close(mapping);
	return mapped;
}

void mapping_close(struct mapping *mapping)
{
	memory_free(mapping->hold);
	*mapping = (struct mapping){0};
}

void mapping_give_back(struct span part)
{
	size_t into_page = (uintptr_t)part.data % (size_t)getpagesize();

	madvise((void *)(part.data - into_page), into_page + part.size, MADV_DONTNEED);
}
