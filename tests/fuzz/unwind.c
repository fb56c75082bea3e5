/* The unwind tables of an ELF file: their rows as text, their exception tables, and a diff with itself. */
#include "target.h"

#include "cfi/lsda.h"
#include "report/unwind/reports.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(image_close) struct image image = {0};
	struct unwind_writer writer;
	struct unwind_file file;
	struct cfi_call_site site;
	struct cfi_lsda lsda;
	struct error error;

	if (!image_open(&image, (struct span){data, size}, &error))
		return 0;

	FILE *sink = fopencookie(NULL, "w", (cookie_io_functions_t){0});

	unwind_file_load(&file, "input", &image);
	unwind_writer_init(&writer, sink, size % 2, false, &file);
	unwind_report_dump(&writer, &file, NULL);
	unwind_report_diff(&writer, &file, &file, 0);
	unwind_writer_finish(&writer);
	vector_for_each (fde, &file.table.fdes)
		if (fde->lsda && cfi_lsda_open(&lsda, &file.table, fde, image_bytes_at(&image, fde->lsda)))
			while (cfi_lsda_next(&lsda, &site))
				continue;
	unwind_file_deinit(&file);
	fclose(sink);
	return 0;
}
