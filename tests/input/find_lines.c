/*
 * Prints, for the tests, the function name and source line at every STEP bytes of code.
 *
 * usage: find_lines FILE STEP [DEBUG_FOLDER]...
 */
#include "base/mapping.h"
#include "input/debug.h"

#include <inttypes.h>
#include <stdio.h>

static void print_address(const struct image *image, struct debug_data *debug, uint64_t address)
{
	struct location location = image_locate(image, address);
	const char *name = debug_function_name(debug, address);
	struct source_line line = {.file = "-"};

	debug_find_line(debug, address, &line);
	printf("%s\t%" PRIu64 "\t%s\t%s\t%u\t%u\n", location.section ? location.section : "-",
	       location.address, name ? name : "-", line.file, line.line, line.column);
}

int main(int argc, char **argv)
{
	struct mapping mapping;
	struct image image;
	struct error error;

	if (!mapping_open(&mapping, argv[1], &error) || !image_open(&image, mapping.bytes, &error))
		return 2;

	struct debug_folders folders = {(const char *const *)argv + 3, (size_t)argc - 3};
	struct debug_data *debug = debug_create(&image, argv[1], folders, NULL);
	uint64_t step = strtoull(argv[2], NULL, 0);

	vector_for_each (section, &image.sections)
		if (section->header.sh_flags & SHF_EXECINSTR)
			for (uint64_t offset = 0; offset < section->bytes.size; offset += step)
				print_address(&image, debug, section->header.sh_addr + offset);
	if (debug_warning(debug))
		fputs(debug_warning(debug), stderr);
	debug_destroy(debug);
	image_close(&image);
	mapping_close(&mapping);
	return 0;
}
