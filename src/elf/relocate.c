#include "elf/relocate.h"

#ifndef R_AARCH64_PLT32
#define R_AARCH64_PLT32 314
#endif
#ifndef R_AARCH64_AUTH_ABS64
#define R_AARCH64_AUTH_ABS64 580
#endif

/* Numbers that <elf.h> may lack. */
enum {
	MIPS_PC32 = 248,
	LOONGARCH_32_PCREL = 99,
	LOONGARCH_ADD6 = 105,
	LOONGARCH_SUB6 = 106,
	LOONGARCH_64_PCREL = 109,
};

enum value_kind {
	ABSOLUTE,
	RELATIVE,
	PAGE_RELATIVE,
	PAGE_OFFSET,
	/* Where the linker may shorten code, a pair of these gives the distance between two labels. */
	ADDED,
	SUBTRACTED,
};

enum {
	THROUGH_GOT = 1 << 0,
	ADR_FIELD = 1 << 1,   /* the split immediate of adr and adrp */
	SHORT_DATUM = 1 << 2, /* no instruction, although it has fewer than 32 bits */
};

/* `bits` bits of the value, from `value_shift` up, go to `field_shift` of an instruction or datum. */
struct relocation_type {
	uint16_t machine;
	uint16_t type;
	enum value_kind kind;
	uint8_t bits;
	uint8_t value_shift;
	uint8_t field_shift;
	uint8_t flags;
};

static const struct relocation_type types[] = {
	{EM_AARCH64, R_AARCH64_CALL26, RELATIVE, 26, 2, 0, 0},
	{EM_AARCH64, R_AARCH64_JUMP26, RELATIVE, 26, 2, 0, 0},
	{EM_AARCH64, R_AARCH64_CONDBR19, RELATIVE, 19, 2, 5, 0},
	{EM_AARCH64, R_AARCH64_TSTBR14, RELATIVE, 14, 2, 5, 0},
	{EM_AARCH64, R_AARCH64_LD_PREL_LO19, RELATIVE, 19, 2, 5, 0},
	{EM_AARCH64, R_AARCH64_ADR_PREL_LO21, RELATIVE, 21, 0, 0, ADR_FIELD},
	{EM_AARCH64, R_AARCH64_ADR_PREL_PG_HI21, PAGE_RELATIVE, 21, 12, 0, ADR_FIELD},
	{EM_AARCH64, R_AARCH64_ADR_PREL_PG_HI21_NC, PAGE_RELATIVE, 21, 12, 0, ADR_FIELD},
	{EM_AARCH64, R_AARCH64_ADD_ABS_LO12_NC, PAGE_OFFSET, 12, 0, 10, 0},
	{EM_AARCH64, R_AARCH64_LDST8_ABS_LO12_NC, PAGE_OFFSET, 12, 0, 10, 0},
	{EM_AARCH64, R_AARCH64_LDST16_ABS_LO12_NC, PAGE_OFFSET, 12, 1, 10, 0},
	{EM_AARCH64, R_AARCH64_LDST32_ABS_LO12_NC, PAGE_OFFSET, 12, 2, 10, 0},
	{EM_AARCH64, R_AARCH64_LDST64_ABS_LO12_NC, PAGE_OFFSET, 12, 3, 10, 0},
	{EM_AARCH64, R_AARCH64_LDST128_ABS_LO12_NC, PAGE_OFFSET, 12, 4, 10, 0},
	{EM_AARCH64, R_AARCH64_MOVW_UABS_G0_NC, ABSOLUTE, 16, 0, 5, 0},
	{EM_AARCH64, R_AARCH64_MOVW_UABS_G1_NC, ABSOLUTE, 16, 16, 5, 0},
	{EM_AARCH64, R_AARCH64_MOVW_UABS_G2_NC, ABSOLUTE, 16, 32, 5, 0},
	{EM_AARCH64, R_AARCH64_MOVW_UABS_G3, ABSOLUTE, 16, 48, 5, 0},
	{EM_AARCH64, R_AARCH64_ADR_GOT_PAGE, PAGE_RELATIVE, 21, 12, 0, THROUGH_GOT | ADR_FIELD},
	{EM_AARCH64, R_AARCH64_LD64_GOT_LO12_NC, PAGE_OFFSET, 12, 3, 10, THROUGH_GOT},
	{EM_AARCH64, R_AARCH64_GOT_LD_PREL19, RELATIVE, 19, 2, 5, THROUGH_GOT},
	{EM_AARCH64, R_AARCH64_TLSDESC_ADR_PAGE21, PAGE_RELATIVE, 21, 12, 0, THROUGH_GOT | ADR_FIELD},
	{EM_AARCH64, R_AARCH64_TLSDESC_LD64_LO12, PAGE_OFFSET, 12, 3, 10, THROUGH_GOT},
	{EM_AARCH64, R_AARCH64_ABS64, ABSOLUTE, 64, 0, 0, 0},
	{EM_AARCH64, R_AARCH64_AUTH_ABS64, ABSOLUTE, 64, 0, 0, 0},
	{EM_AARCH64, R_AARCH64_ABS32, ABSOLUTE, 32, 0, 0, 0},
	{EM_AARCH64, R_AARCH64_PREL64, RELATIVE, 64, 0, 0, 0},
	{EM_AARCH64, R_AARCH64_PREL32, RELATIVE, 32, 0, 0, 0},
	{EM_AARCH64, R_AARCH64_PLT32, RELATIVE, 32, 0, 0, 0},

	{EM_X86_64, R_X86_64_PC32, RELATIVE, 32, 0, 0, 0},
	{EM_X86_64, R_X86_64_PLT32, RELATIVE, 32, 0, 0, 0},
	{EM_X86_64, R_X86_64_PC64, RELATIVE, 64, 0, 0, 0},
	{EM_X86_64, R_X86_64_64, ABSOLUTE, 64, 0, 0, 0},
	{EM_X86_64, R_X86_64_32, ABSOLUTE, 32, 0, 0, 0},
	{EM_X86_64, R_X86_64_32S, ABSOLUTE, 32, 0, 0, 0},
	{EM_X86_64, R_X86_64_GOTPCREL, RELATIVE, 32, 0, 0, THROUGH_GOT},
	{EM_X86_64, R_X86_64_GOTPCRELX, RELATIVE, 32, 0, 0, THROUGH_GOT},
	{EM_X86_64, R_X86_64_REX_GOTPCRELX, RELATIVE, 32, 0, 0, THROUGH_GOT},

	{EM_S390, R_390_PC32, RELATIVE, 32, 0, 0, 0},
	{EM_S390, R_390_PC64, RELATIVE, 64, 0, 0, 0},
	{EM_S390, R_390_32, ABSOLUTE, 32, 0, 0, 0},
	{EM_S390, R_390_64, ABSOLUTE, 64, 0, 0, 0},

	{EM_386, R_386_PC32, RELATIVE, 32, 0, 0, 0},
	{EM_386, R_386_32, ABSOLUTE, 32, 0, 0, 0},

	{EM_ARM, R_ARM_REL32, RELATIVE, 32, 0, 0, 0},
	{EM_ARM, R_ARM_ABS32, ABSOLUTE, 32, 0, 0, 0},

	{EM_68K, R_68K_PC32, RELATIVE, 32, 0, 0, 0},
	{EM_68K, R_68K_32, ABSOLUTE, 32, 0, 0, 0},

	{EM_MIPS, MIPS_PC32, RELATIVE, 32, 0, 0, 0},
	{EM_MIPS, R_MIPS_32, ABSOLUTE, 32, 0, 0, 0},
	{EM_MIPS, R_MIPS_64, ABSOLUTE, 64, 0, 0, 0},

	{EM_PPC, R_PPC_REL32, RELATIVE, 32, 0, 0, 0},
	{EM_PPC, R_PPC_ADDR32, ABSOLUTE, 32, 0, 0, 0},

	{EM_PPC64, R_PPC64_REL32, RELATIVE, 32, 0, 0, 0},
	{EM_PPC64, R_PPC64_REL64, RELATIVE, 64, 0, 0, 0},
	{EM_PPC64, R_PPC64_ADDR32, ABSOLUTE, 32, 0, 0, 0},
	{EM_PPC64, R_PPC64_ADDR64, ABSOLUTE, 64, 0, 0, 0},

	{EM_SPARCV9, R_SPARC_DISP32, RELATIVE, 32, 0, 0, 0},
	{EM_SPARCV9, R_SPARC_DISP64, RELATIVE, 64, 0, 0, 0},
	{EM_SPARCV9, R_SPARC_32, ABSOLUTE, 32, 0, 0, 0},
	{EM_SPARCV9, R_SPARC_UA32, ABSOLUTE, 32, 0, 0, 0},
	{EM_SPARCV9, R_SPARC_64, ABSOLUTE, 64, 0, 0, 0},
	{EM_SPARCV9, R_SPARC_UA64, ABSOLUTE, 64, 0, 0, 0},

	{EM_RISCV, R_RISCV_32_PCREL, RELATIVE, 32, 0, 0, 0},
	{EM_RISCV, R_RISCV_32, ABSOLUTE, 32, 0, 0, 0},
	{EM_RISCV, R_RISCV_64, ABSOLUTE, 64, 0, 0, 0},
	{EM_RISCV, R_RISCV_SET6, ABSOLUTE, 6, 0, 0, SHORT_DATUM},
	{EM_RISCV, R_RISCV_SET8, ABSOLUTE, 8, 0, 0, SHORT_DATUM},
	{EM_RISCV, R_RISCV_SET16, ABSOLUTE, 16, 0, 0, SHORT_DATUM},
	{EM_RISCV, R_RISCV_SET32, ABSOLUTE, 32, 0, 0, 0},
	{EM_RISCV, R_RISCV_ADD8, ADDED, 8, 0, 0, SHORT_DATUM},
	{EM_RISCV, R_RISCV_ADD16, ADDED, 16, 0, 0, SHORT_DATUM},
	{EM_RISCV, R_RISCV_ADD32, ADDED, 32, 0, 0, 0},
	{EM_RISCV, R_RISCV_ADD64, ADDED, 64, 0, 0, 0},
	{EM_RISCV, R_RISCV_SUB6, SUBTRACTED, 6, 0, 0, SHORT_DATUM},
	{EM_RISCV, R_RISCV_SUB8, SUBTRACTED, 8, 0, 0, SHORT_DATUM},
	{EM_RISCV, R_RISCV_SUB16, SUBTRACTED, 16, 0, 0, SHORT_DATUM},
	{EM_RISCV, R_RISCV_SUB32, SUBTRACTED, 32, 0, 0, 0},
	{EM_RISCV, R_RISCV_SUB64, SUBTRACTED, 64, 0, 0, 0},

	{EM_LOONGARCH, LOONGARCH_32_PCREL, RELATIVE, 32, 0, 0, 0},
	{EM_LOONGARCH, LOONGARCH_64_PCREL, RELATIVE, 64, 0, 0, 0},
	{EM_LOONGARCH, R_LARCH_32, ABSOLUTE, 32, 0, 0, 0},
	{EM_LOONGARCH, R_LARCH_64, ABSOLUTE, 64, 0, 0, 0},
	{EM_LOONGARCH, LOONGARCH_ADD6, ADDED, 6, 0, 0, SHORT_DATUM},
	{EM_LOONGARCH, R_LARCH_ADD8, ADDED, 8, 0, 0, SHORT_DATUM},
	{EM_LOONGARCH, R_LARCH_ADD16, ADDED, 16, 0, 0, SHORT_DATUM},
	{EM_LOONGARCH, R_LARCH_ADD32, ADDED, 32, 0, 0, 0},
	{EM_LOONGARCH, R_LARCH_ADD64, ADDED, 64, 0, 0, 0},
	{EM_LOONGARCH, LOONGARCH_SUB6, SUBTRACTED, 6, 0, 0, SHORT_DATUM},
	{EM_LOONGARCH, R_LARCH_SUB8, SUBTRACTED, 8, 0, 0, SHORT_DATUM},
	{EM_LOONGARCH, R_LARCH_SUB16, SUBTRACTED, 16, 0, 0, SHORT_DATUM},
	{EM_LOONGARCH, R_LARCH_SUB32, SUBTRACTED, 32, 0, 0, 0},
	{EM_LOONGARCH, R_LARCH_SUB64, SUBTRACTED, 64, 0, 0, 0},
};

/* Its relocations are among those of the 64-bit machine. */
static bool is_sparc32(const struct image *image)
{
	return image->header.e_machine == EM_SPARC || image->header.e_machine == EM_SPARC32PLUS;
}

static const struct relocation_type *find_type(const struct image *image, uint32_t type)
{
	uint16_t machine = is_sparc32(image) ? EM_SPARCV9 : image->header.e_machine;

	for (size_t i = 0; i < ARRAY_LENGTH(types); i++)
		if (types[i].machine == machine && types[i].type == type)
			return &types[i];
	return NULL;
}

static uint64_t compute_value(const struct relocation_type *type, const struct relocation *relocation)
{
	const uint64_t page_offset_mask = 0xfff;
	uint64_t base = type->flags & THROUGH_GOT ? relocation->got_slot_address : relocation->symbol_address;
	uint64_t target = base + relocation->addend;

	switch (type->kind) {
	case RELATIVE:
		return target - relocation->place_address;
	case PAGE_RELATIVE:
		return (target & ~page_offset_mask) - (relocation->place_address & ~page_offset_mask);
	case PAGE_OFFSET:
		return target & page_offset_mask;
	case SUBTRACTED:
		return -target;
	default:
		return target;
	}
}

static uint32_t insert_field(uint32_t word, uint64_t value, unsigned shift, unsigned bits)
{
	uint32_t mask = ((1U << bits) - 1) << shift;

	return (word & ~mask) | ((uint32_t)(value << shift) & mask);
}

static bool relocate_datum(const struct image *image, const struct relocation_type *type,
			   const struct relocation *relocation)
{
	size_t size = (type->bits + 7) / 8;
	uint64_t mask = UINT64_MAX >> (64 - type->bits);
	uint64_t value = compute_value(type, relocation);

	if (relocation->room < size)
		return false;

	uint64_t stored = load_unsigned(relocation->place, size, image->big_endian);

	if (relocation->addend_is_in_place || type->kind == ADDED || type->kind == SUBTRACTED)
		value += stored;
	store_unsigned(relocation->place, size, image->big_endian, (stored & ~mask) | (value & mask));
	return true;
}

/* AArch64 instructions are little-endian even in a big-endian file. */
static bool relocate_instruction(const struct relocation_type *type, const struct relocation *relocation)
{
	uint64_t value = compute_value(type, relocation) >> type->value_shift;
	uint32_t word;

	if (relocation->room < sizeof word || relocation->addend_is_in_place)
		return false;
	word = (uint32_t)load_unsigned(relocation->place, sizeof word, false);
	if (type->flags & ADR_FIELD)
		word = insert_field(insert_field(word, value, 29, 2), value >> 2, 5, 19);
	else
		word = insert_field(word, value, type->field_shift, type->bits);
	store_unsigned(relocation->place, sizeof word, false, word);
	return true;
}

bool relocate(const struct image *image, const struct relocation *relocation)
{
	const struct relocation_type *type = find_type(image, relocation->type);

	if (!type)
		return true;
	if (type->bits >= 32 || (type->flags & SHORT_DATUM))
		return relocate_datum(image, type, relocation);
	return relocate_instruction(type, relocation);
}

bool relocation_is_known(const struct image *image, uint32_t type)
{
	return type == 0 || find_type(image, type); /* 0 means none on every machine */
}

bool relocation_is_pointer(const struct image *image, uint32_t type)
{
	const struct relocation_type *found = find_type(image, type);

	return found && found->kind == ABSOLUTE && found->bits == 64;
}
