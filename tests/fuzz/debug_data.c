/* Names and source lines from the debug data inside one ELF file. */
#include "input/debug.h"
#include "target.h"

enum {
	BYTES_ASKED_ABOUT = 64
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct image image;
	struct error error;
	struct source_line line;

	if (!image_open(&image, (struct span){data, size}, &error))
		return 0;

	struct debug_data *debug = debug_create(&image, NULL, (struct debug_folders){0}, NULL);

	vector_for_each (section, &image.sections)
		for (uint64_t i = 0; i < BYTES_ASKED_ABOUT && (section->header.sh_flags & SHF_EXECINSTR);
		     i += 4) {
			debug_function_name(debug, section->header.sh_addr + i);
			debug_find_line(debug, section->header.sh_addr + i, &line);
		}
	debug_destroy(debug);
	image_close(&image);
	return 0;
}
