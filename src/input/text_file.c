#include "input/text_file.h"

#include "base/memory.h"

#include <stdio.h>
#include <sys/stat.h>

/* Every reader refuses text with a NUL, so stopping at one only spares reading an endless device. */
static bool read_stream(struct text_file *file, FILE *stream, struct error *error)
{
	char block[BUFSIZ];
	size_t size;

	while ((size = fread(block, 1, sizeof block, stream)) != 0) {
		buffer_append(&file->piped, block, size);
		if (memchr(block, 0, size))
			break;
	}
	file->bytes = buffer_span(&file->piped);
	return !ferror(stream) || error_set(error, "%m");
}

static void close_stream(void *stream)
{
	fclose(stream);
}

bool text_file_open(struct text_file *file, const char *path, struct error *error)
{
	struct stat status;

	*file = (struct text_file){0};
	if (strcmp(path, "-") == 0)
		return read_stream(file, stdin, error);
	if (stat(path, &status) != 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) {
		bool mapped = mapping_open(&file->mapping, path, error);

		file->bytes = file->mapping.bytes;
		return mapped;
	}

	FILE *stream = fopen(path, "re");

	if (!stream)
		return error_set(error, "%m");

	struct hold *hold = memory_hold(stream, close_stream);
	bool read = read_stream(file, stream, error);

	memory_free(hold);
	return read;
}

void text_file_close(struct text_file *file)
{
	mapping_close(&file->mapping);
	buffer_deinit(&file->piped);
}
