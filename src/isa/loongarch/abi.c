#include "isa/abi.h"

#include <elf.h>

/* Numbers that <elf.h> may lack. */
enum {
	LOONGARCH_32_PCREL = 99,
	LOONGARCH_ADD6 = 105,
	LOONGARCH_SUB6 = 106,
	LOONGARCH_64_PCREL = 109,
};

static const struct static_relocation static_relocations[] = {
	{LOONGARCH_32_PCREL, RELOCATION_RELATIVE, .datum_bits = 32},
	{LOONGARCH_64_PCREL, RELOCATION_RELATIVE, .datum_bits = 64},
	{R_LARCH_32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{R_LARCH_64, RELOCATION_ABSOLUTE, .datum_bits = 64},
	{LOONGARCH_ADD6, RELOCATION_ADDED, .datum_bits = 6},
	{R_LARCH_ADD8, RELOCATION_ADDED, .datum_bits = 8},
	{R_LARCH_ADD16, RELOCATION_ADDED, .datum_bits = 16},
	{R_LARCH_ADD32, RELOCATION_ADDED, .datum_bits = 32},
	{R_LARCH_ADD64, RELOCATION_ADDED, .datum_bits = 64},
	{LOONGARCH_SUB6, RELOCATION_SUBTRACTED, .datum_bits = 6},
	{R_LARCH_SUB8, RELOCATION_SUBTRACTED, .datum_bits = 8},
	{R_LARCH_SUB16, RELOCATION_SUBTRACTED, .datum_bits = 16},
	{R_LARCH_SUB32, RELOCATION_SUBTRACTED, .datum_bits = 32},
	{R_LARCH_SUB64, RELOCATION_SUBTRACTED, .datum_bits = 64},
	{0},
};

const struct abi abi_loongarch = {
	.name = "loongarch",
	.static_relocations = static_relocations,
	.loading.largest_page = 65536,
	.loading.multiarch = {{"loongarch64-linux-gnu", 8, ELFDATA2LSB}},
};
