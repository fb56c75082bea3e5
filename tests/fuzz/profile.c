/* Reads the input as a profile of a small made-up file. */
#include "rewrite/profile/profile.h"

#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* cbz, bl, b, br and ret, at 0x1000 */
	static const uint32_t code[] = {0xb4000060, 0x94000003, 0x17fffffe, 0xd61f0000, 0xd65f03c0};
	struct span bytes = {(const uint8_t *)code, sizeof code};
	struct segment segment = {{.p_type = PT_LOAD, .p_vaddr = 0x1000, .p_filesz = sizeof code}, bytes};
	struct region region = {.address = 0x1000, .bytes = bytes, .executable = true};
	struct symbol symbol = {.address = 0x1000, .name = "main", .binding = STB_LOCAL};
	struct symbols symbols = {.by_address = {&symbol, 1, 1}};
	struct image image = {.header.e_type = size % 2 ? ET_DYN : ET_EXEC,
			      .header.e_machine = EM_AARCH64,
			      .segments = {&segment, 1, 1},
			      .regions = {&region, 1, 1}};
	struct profile profile;
	struct error error;

	profile_read(&profile, (struct span){data, size}, &(struct profile_subject){&image, &symbols, "main"},
		     &error);
	profile_deinit(&profile);
	return 0;
}
