/* Prints how many instructions the x86-64 files hold, and on how many the table of forms and Zydis differ. */
#include "../tests/isa/invariants.h"
#include "base/mapping.h"
#include "elf/image.h"

#include <inttypes.h>
#include <stdio.h>

struct counts {
	uint64_t instructions;
	uint64_t differences;
};

static void compare_code(struct span code, struct counts *counts)
{
	struct insn insn;

	for (size_t offset = 0; offset < code.size; offset += insn.length) {
		x86_64_decode(code.data + offset, code.size - offset, offset, &insn);
		counts->instructions++;
		counts->differences += !zydis_agrees(code.data + offset, code.size - offset, &insn);
	}
}

static void compare_file(const char *path, struct counts *counts)
{
	CLEANUP(mapping_close) struct mapping file = {0};
	CLEANUP(image_close) struct image image = {0};
	struct error error;

	if (!mapping_open(&file, path, &error) || !image_open(&image, file.bytes, &error) ||
	    image.header.e_machine != EM_X86_64)
		return;
	vector_for_each (section, &image.sections)
		if (section->header.sh_flags & SHF_EXECINSTR)
			compare_code(section->bytes, counts);
}

int main(int argc, char **argv)
{
	struct counts counts = {0};

	for (int i = 1; i < argc; i++)
		compare_file(argv[i], &counts);
	printf("%" PRIu64 " %" PRIu64 "\n", counts.instructions, counts.differences);
	return 0;
}
