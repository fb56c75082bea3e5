#include "isa/abi.h"

#include "isa/aarch64/aarch64.h"
#include "isa/aarch64/dwarf.h"

#include <elf.h>

/* Numbers that <elf.h> may lack. All but the first are from the PAuth ABI Extension to ELF. */
enum {
	PLT32 = 314,
	AUTH_ABS64 = 580,
	AUTH_RELATIVE = 1041,
	AUTH_GLOB_DAT = 1042,
	AUTH_IRELATIVE = 1044,
	DYNAMIC_AUTH_RELRSZ = 0x70000011,
	DYNAMIC_AUTH_RELR = 0x70000012,
};

static const struct static_relocation static_relocations[] = {
	{R_AARCH64_CALL26, RELOCATION_RELATIVE, .fields = {{26, 2, 0}}},
	{R_AARCH64_JUMP26, RELOCATION_RELATIVE, .fields = {{26, 2, 0}}},
	{R_AARCH64_CONDBR19, RELOCATION_RELATIVE, .fields = {{19, 2, 5}}},
	{R_AARCH64_TSTBR14, RELOCATION_RELATIVE, .fields = {{14, 2, 5}}},
	{R_AARCH64_LD_PREL_LO19, RELOCATION_RELATIVE, .fields = {{19, 2, 5}}},
	{R_AARCH64_ADR_PREL_LO21, RELOCATION_RELATIVE, .fields = {{2, 0, 29}, {19, 2, 5}}},
	{R_AARCH64_ADR_PREL_PG_HI21, RELOCATION_PAGE_RELATIVE, .fields = {{2, 12, 29}, {19, 14, 5}}},
	{R_AARCH64_ADR_PREL_PG_HI21_NC, RELOCATION_PAGE_RELATIVE, .fields = {{2, 12, 29}, {19, 14, 5}}},
	{R_AARCH64_ADD_ABS_LO12_NC, RELOCATION_PAGE_OFFSET, .fields = {{12, 0, 10}}},
	{R_AARCH64_LDST8_ABS_LO12_NC, RELOCATION_PAGE_OFFSET, .fields = {{12, 0, 10}}},
	{R_AARCH64_LDST16_ABS_LO12_NC, RELOCATION_PAGE_OFFSET, .fields = {{12, 1, 10}}},
	{R_AARCH64_LDST32_ABS_LO12_NC, RELOCATION_PAGE_OFFSET, .fields = {{12, 2, 10}}},
	{R_AARCH64_LDST64_ABS_LO12_NC, RELOCATION_PAGE_OFFSET, .fields = {{12, 3, 10}}},
	{R_AARCH64_LDST128_ABS_LO12_NC, RELOCATION_PAGE_OFFSET, .fields = {{12, 4, 10}}},
	{R_AARCH64_MOVW_UABS_G0_NC, RELOCATION_ABSOLUTE, .fields = {{16, 0, 5}}},
	{R_AARCH64_MOVW_UABS_G1_NC, RELOCATION_ABSOLUTE, .fields = {{16, 16, 5}}},
	{R_AARCH64_MOVW_UABS_G2_NC, RELOCATION_ABSOLUTE, .fields = {{16, 32, 5}}},
	{R_AARCH64_MOVW_UABS_G3, RELOCATION_ABSOLUTE, .fields = {{16, 48, 5}}},
	{R_AARCH64_ADR_GOT_PAGE, RELOCATION_PAGE_RELATIVE, .fields = {{2, 12, 29}, {19, 14, 5}},
	 .through_got = true},
	{R_AARCH64_LD64_GOT_LO12_NC, RELOCATION_PAGE_OFFSET, .fields = {{12, 3, 10}}, .through_got = true},
	{R_AARCH64_GOT_LD_PREL19, RELOCATION_RELATIVE, .fields = {{19, 2, 5}}, .through_got = true},
	{R_AARCH64_TLSDESC_ADR_PAGE21, RELOCATION_PAGE_RELATIVE, .fields = {{2, 12, 29}, {19, 14, 5}},
	 .through_got = true},
	{R_AARCH64_TLSDESC_LD64_LO12, RELOCATION_PAGE_OFFSET, .fields = {{12, 3, 10}}, .through_got = true},
	{R_AARCH64_ABS64, RELOCATION_ABSOLUTE, .datum_bits = 64},
	{AUTH_ABS64, RELOCATION_ABSOLUTE, .datum_bits = 64},
	{R_AARCH64_ABS32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{R_AARCH64_PREL64, RELOCATION_RELATIVE, .datum_bits = 64},
	{R_AARCH64_PREL32, RELOCATION_RELATIVE, .datum_bits = 32},
	{PLT32, RELOCATION_RELATIVE, .datum_bits = 32},
	{0},
};

static const struct dynamic_relocation dynamic_relocations[] = {
	{R_AARCH64_RELATIVE, POINTER_PLAIN},
	{R_AARCH64_ABS64, POINTER_PLAIN},
	{R_AARCH64_GLOB_DAT, POINTER_PLAIN},
	{R_AARCH64_JUMP_SLOT, POINTER_PLT_SLOT},
	{R_AARCH64_IRELATIVE, POINTER_RESOLVED},
	{R_AARCH64_COPY, POINTER_COPY},
	{AUTH_ABS64, POINTER_PLAIN},
	{AUTH_RELATIVE, POINTER_PLAIN},
	{AUTH_GLOB_DAT, POINTER_PLAIN},
	{AUTH_IRELATIVE, POINTER_RESOLVED},
	{0},
};

static const struct register_family registers[] = {
	{29, 29, -1, "fp"},
	{0, 30, 0, "x"},
	{31, 31, -1, "sp"},
	{64, 95, 0, "v"},
	{32, 32, -1, "pc"},
	{33, 33, -1, "elr"},
	{34, 34, -1, "ra_sign_state"},
	{46, 46, -1, "vg"},
	{47, 47, -1, "ffr"},
	{48, 63, 0, "p"},
	{96, 127, 0, "z"},
	{0},
};

const struct abi abi_aarch64 = {
	.name = "aarch64",
	.static_relocations = static_relocations,
	.dynamic_relocations = dynamic_relocations,
	/* The upper half of such a slot holds the signing schema. */
	.signed_pointers = {DYNAMIC_AUTH_RELR, DYNAMIC_AUTH_RELRSZ, UINT32_MAX},
	.registers = registers,
	.return_address_column = LR,
	.ra_state_column = CFI_AARCH64_RA_SIGN_STATE,
	.pc_column = CFI_AARCH64_PC,
	.llvm = {"AArch64", "aarch64-linux-gnu", "+all"},
	.mover = &aarch64_mover,
	.matcher = &aarch64_matcher,
	.encoder = &aarch64_encoder,
	.recognizer = &aarch64_recognizer,
	.loading.default_stack = DEFAULT_STACK_NOT_EXECUTABLE,
	.loading.largest_page = 65536,
	.loading.multiarch = {{"aarch64-linux-gnu", 8, ELFDATA2LSB},
			      {"aarch64_be-linux-gnu", 8, ELFDATA2MSB}},
};
