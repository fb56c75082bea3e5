#include "rewrite/repack/spool.h"

#include "base/memory.h"

#include <stdlib.h>
#include <unistd.h>

static void close_file(void *file)
{
	fclose(file);
}

bool spool_open(struct spool *spool, const char *folder, struct error *error)
{
	AUTO_FREE char *path = memory_format("%s/.elfvet-XXXXXX", folder);
	int descriptor = mkstemp(path);

	*spool = (struct spool){0};
	if (descriptor < 0)
		return error_set(error, "cannot write a scratch file in %s: %m", folder);
	unlink(path);
	spool->file = fdopen(descriptor, "w");
	if (!spool->file) {
		close(descriptor);
		memory_exhausted();
	}
	spool->hold = memory_hold(spool->file, close_file);
	return true;
}

void spool_close(struct spool *spool)
{
	memory_free(spool->hold);
	*spool = (struct spool){0};
}

struct spooled spool_begin(struct spool *spool)
{
	uint64_t offset = align_up((uint64_t)ftello(spool->file), (uint64_t)getpagesize());

	fseeko(spool->file, (off_t)offset, SEEK_SET);
	return (struct spooled){offset, 0};
}

bool spool_end(struct spool *spool, struct spooled *part, struct error *error)
{
	if (fflush(spool->file) != 0 || ferror(spool->file))
		return error_set(error, "cannot write a scratch file beside the output: %m");
	part->size = (uint64_t)ftello(spool->file) - part->offset;
	return true;
}

void spool_cut(struct spool *spool, struct spooled first)
{
	fseeko(spool->file, (off_t)first.offset, SEEK_SET);
	/* If this fails, the bytes are only overwritten. */
	(void)!ftruncate(fileno(spool->file), (off_t)first.offset);
}

bool spool_map(const struct spool *spool, struct spooled part, struct mapping *mapping, struct error *error)
{
	return mapping_open_part(mapping, fileno(spool->file), part.offset, part.size, error);
}
