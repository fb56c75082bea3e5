#include "isa/abi.h"

#include <elf.h>

static const struct static_relocation static_relocations[] = {
	{R_RISCV_32_PCREL, RELOCATION_RELATIVE, .datum_bits = 32},
	{R_RISCV_32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{R_RISCV_64, RELOCATION_ABSOLUTE, .datum_bits = 64},
	{R_RISCV_SET6, RELOCATION_ABSOLUTE, .datum_bits = 6},
	{R_RISCV_SET8, RELOCATION_ABSOLUTE, .datum_bits = 8},
	{R_RISCV_SET16, RELOCATION_ABSOLUTE, .datum_bits = 16},
	{R_RISCV_SET32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{R_RISCV_ADD8, RELOCATION_ADDED, .datum_bits = 8},
	{R_RISCV_ADD16, RELOCATION_ADDED, .datum_bits = 16},
	{R_RISCV_ADD32, RELOCATION_ADDED, .datum_bits = 32},
	{R_RISCV_ADD64, RELOCATION_ADDED, .datum_bits = 64},
	{R_RISCV_SUB6, RELOCATION_SUBTRACTED, .datum_bits = 6},
	{R_RISCV_SUB8, RELOCATION_SUBTRACTED, .datum_bits = 8},
	{R_RISCV_SUB16, RELOCATION_SUBTRACTED, .datum_bits = 16},
	{R_RISCV_SUB32, RELOCATION_SUBTRACTED, .datum_bits = 32},
	{R_RISCV_SUB64, RELOCATION_SUBTRACTED, .datum_bits = 64},
	{0},
};

const struct abi abi_riscv = {
	.name = "riscv",
	.static_relocations = static_relocations,
	.loading.default_stack = DEFAULT_STACK_NOT_EXECUTABLE,
	.loading.largest_page = 4096,
	.loading.multiarch = {{"riscv64-linux-gnu", 8, ELFDATA2LSB}, {"riscv32-linux-gnu", 4, ELFDATA2LSB}},
};
