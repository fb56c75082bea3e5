/*
 * Decodes the forms that forms.c lists, and leaves the rest to Zydis. What comes next in compiled code is
 * hard to predict, so the common cases are told apart by tables and arithmetic rather than by branches.
 */
#include "base/cursor.h"
#include "isa/record.h"
#include "isa/x86_64/forms.h"

enum {
	MOST_PREFIXES = 7, /* as in the longest nop */
	LONGEST_INSN = 15,
	MOST_BYTES_READ = 24,
	ESCAPE = 0x0f,
	ENDBR_MODRM = 0xfa,
};

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8
};

enum {
	PREFIX_66 = 1,
	PREFIX_F3 = 2,
	PREFIX_F2 = 4,
	PREFIXES_OF_MAP = 7,
	PREFIX_FS = 8,
	PREFIX_CS = 16, /* it has no effect, and pads nops */
};

/* An instruction taken apart. */
struct encoding {
	const struct form *form;
	const uint8_t *sizes; /* in bytes, by size_code */
	const uint8_t *after_opcode;
	unsigned prefixes;
	unsigned rex;
	unsigned opcode;
	bool has_memory;
	bool has_sib;
	bool has_no_base;
	unsigned displacement_size;
	unsigned length;
};

/* clang-format off */
#define SIZES(full) {                                                                         \
	[BYTE] = 1, [WORD] = 2, [DOUBLEWORD] = 4, [QUADWORD] = 8, [VECTOR_128] = 16,          \
	[FULL] = (full), [FULL_UP_TO_4] = MIN(full, 4), [HALF] = (full) / 2,                  \
}
/* clang-format on */

static const uint8_t *sizes_for(bool has_16_bit_operands, unsigned rex)
{
	static const uint8_t sizes[2][2][SIZE_CODE_COUNT] = {{SIZES(4), SIZES(8)}, {SIZES(2), SIZES(8)}};

	return sizes[has_16_bit_operands][(rex & REX_W) != 0];
}

/* Reads 8 bytes, of which `size` count. */
static int64_t read_signed(const uint8_t *bytes, unsigned size)
{
	static const uint64_t sign_bits[] = {[1] = 1 << 7, [2] = 1 << 15, [4] = 1U << 31, [8] = 1ULL << 63};
	static const uint64_t masks[] = {
		[1] = UINT8_MAX, [2] = UINT16_MAX, [4] = UINT32_MAX, [8] = UINT64_MAX};

	return (int64_t)(((load_unsigned(bytes, 8, false) & masks[size]) ^ sign_bits[size]) -
			 sign_bits[size]);
}

/* MAP_COUNT if the prefixes select none. */
static enum opcode_map map_of(unsigned prefixes, bool is_escaped)
{
	static const uint8_t maps[2][PREFIXES_OF_MAP + 1] = {
		{MAP_ONE_BYTE, MAP_ONE_BYTE, MAP_COUNT, MAP_COUNT, MAP_COUNT, MAP_COUNT, MAP_COUNT,
		 MAP_COUNT},
		{MAP_0F, MAP_66_0F, MAP_F3_0F, MAP_COUNT, MAP_F2_0F, MAP_COUNT, MAP_COUNT, MAP_COUNT},
	};

	return maps[is_escaped][prefixes & PREFIXES_OF_MAP];
}

/* Gives the bytes that ModRM, SIB and the displacement take together. */
static inline unsigned parse_addressing(struct encoding *encoding)
{
	static const uint8_t displacement_sizes[4] = {0, 1, 4, 0};
	const uint8_t *modrm = encoding->after_opcode;
	unsigned mod = encoding->form->has_modrm ? modrm[0] >> 6 : 3;

	encoding->has_memory = mod != 3;
	encoding->has_sib = encoding->has_memory & ((modrm[0] & 7) == 4);
	encoding->has_no_base = (mod == 0) & ((modrm[encoding->has_sib] & 7) == 5);
	encoding->displacement_size = displacement_sizes[mod] + 4 * encoding->has_no_base;
	return encoding->form->has_modrm + encoding->has_sib + encoding->displacement_size;
}

/* Whether the bytes are a listed form. */
__attribute__((always_inline)) static inline bool parse(const uint8_t *bytes, size_t available,
							struct encoding *encoding)
{
	static const uint8_t prefix_bits[256] = {
		[0x66] = PREFIX_66, [0xf3] = PREFIX_F3, [0xf2] = PREFIX_F2,
		[0x64] = PREFIX_FS, [0x2e] = PREFIX_CS,
	};
	const uint8_t *next = bytes;

	if (available < MOST_BYTES_READ)
		return false;
	for (encoding->prefixes = 0; prefix_bits[*next] && next < bytes + MOST_PREFIXES; next++)
		encoding->prefixes |= prefix_bits[*next];

	bool has_rex = (*next & 0xf0) == 0x40;
	bool is_escaped = next[has_rex] == ESCAPE;
	bool has_16_bit_operands = !is_escaped & ((encoding->prefixes & PREFIX_66) != 0);
	enum opcode_map map = map_of(encoding->prefixes, is_escaped);

	if (map == MAP_COUNT)
		return false;
	encoding->rex = *next * has_rex;
	encoding->sizes = sizes_for(has_16_bit_operands, encoding->rex);
	next += has_rex + is_escaped;
	encoding->opcode = *next++;
	encoding->after_opcode = next;

	const struct form *form = &x86_64_forms[map][encoding->opcode];

	encoding->form = form = form->group ? &x86_64_groups[form->group][*next >> 3 & 7] : form;
	encoding->length =
		(next - bytes) + parse_addressing(encoding) + encoding->sizes[form->immediate_size];

	unsigned traits = (encoding->has_memory ? HAS_MEMORY : HAS_NO_MEMORY) | HAS_REX * has_rex |
			  HAS_16_BIT_OPERANDS * has_16_bit_operands |
			  HAS_OTHER_MODRM_THAN_ENDBR * (*next != ENDBR_MODRM);

	return (traits & ~form->allowed) == 0 && encoding->length <= LONGEST_INSN;
}

static int64_t immediate_of(const uint8_t *bytes, const struct encoding *encoding)
{
	unsigned size = encoding->sizes[encoding->form->immediate_size];

	return read_signed(bytes + encoding->length - size, size) + encoding->form->implied_immediate;
}

/* The register that the low three bits name, together with one bit of the REX prefix. */
static unsigned register_at(unsigned bits, bool is_extended)
{
	static const uint8_t registers[2][8] = {{RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI},
						{R8, R9, R10, R11, R12, R13, R14, R15}};

	return registers[is_extended][bits & 7];
}

/* A copy of fields that were only just stored would stall the processor, so they are stored in place. */
static void read_address(const struct encoding *encoding, struct memory_access *address)
{
	const uint8_t *modrm = encoding->after_opcode;
	/* %rsp stands for no index. */
	const uint8_t indices[2] = {RSP, register_at(modrm[1] >> 3, encoding->rex & REX_X)};
	unsigned index = indices[encoding->has_sib];
	unsigned base = register_at(modrm[encoding->has_sib], encoding->rex & REX_B);

	address->offset = read_signed(modrm + 1 + encoding->has_sib, encoding->displacement_size);
	address->base = encoding->has_no_base ? REG_NONE : base;
	address->index = index | REG_NONE * (index == RSP);
	address->shift = (modrm[1] >> 6) * (index != RSP);
}

/* `address` is the instruction's own `memory` if it accesses any. */
static void note_memory(const struct encoding *encoding, struct memory_access *address, struct insn *insn)
{
	const struct form *form = encoding->form;

	read_address(encoding, address);
	if (encoding->has_no_base && !encoding->has_sib) {
		address->offset = (int64_t)(insn_end(insn) + address->offset);
		insn->attributes |= INSN_PC_RELATIVE;
	}
	if (form->action != DO_NOP)
		insn->reads |= regset_of(address->base) | regset_of(address->index);
	address->kind = form->access;
	address->size = encoding->sizes[form->access_size];
	if ((encoding->prefixes & PREFIX_FS) && form->access)
		add_thread_pointer(address);
}

static struct operands operands_of(const uint8_t *bytes, const struct encoding *encoding)
{
	const struct form *form = encoding->form;
	unsigned modrm = encoding->after_opcode[0];
	const uint8_t places[FIELD_COUNT] = {
		[NO_FIELD] = REG_NONE,
		[IN_RM] = encoding->has_memory ? REG_MEMORY : register_at(modrm, encoding->rex & REX_B),
		[IN_RM_OR_VECTOR] = REG_NONE,
		[IN_REG] = register_at(modrm >> 3, encoding->rex & REX_R),
		[IN_OPCODE] = register_at(encoding->opcode, encoding->rex & REX_B),
		[ALWAYS_RAX] = RAX,
		[ALWAYS_RCX] = RCX,
		[ALWAYS_RDX] = RDX,
	};

	return (struct operands){
		.immediate = immediate_of(bytes, encoding),
		.first = places[form->first],
		.second = places[form->second],
		.size = encoding->sizes[form->first_size],
		.second_size = encoding->sizes[form->second_size],
		.writes_first = form->first_use & ACCESS_WRITE,
		.condition = x86_64_condition(encoding->opcode),
	};
}

/* Without a REX prefix, the numbers of these four registers name %ah to %bh in a byte operand. */
static bool names_high_byte(const struct encoding *encoding, const struct operands *operands)
{
	const regset aliased = regset_of(RSP) | regset_of(RBP) | regset_of(RSI) | regset_of(RDI);
	regset bytes = regset_of(operands->first) * (operands->size == 1) |
		       regset_of(operands->second) * (operands->second_size == 1);

	return (bytes & aliased) && !encoding->rex;
}

static void note_registers(const struct form *form, const struct operands *operands, struct insn *insn)
{
	bool keeps_part = operands->writes_first & (operands->size < 4);
	bool reads_first = (form->first_use & ACCESS_READ) | keeps_part;

	insn->reads = regset_of(operands->first) * reads_first | regset_of(operands->second);
	insn->writes = regset_of(operands->first) * operands->writes_first;
}

void x86_64_decode(const uint8_t *bytes, size_t available, uint64_t address, struct insn *insn)
{
	struct encoding encoding;
	struct memory_access unaccessed;

	if (!parse(bytes, available, &encoding)) {
		x86_64_decode_by_zydis(bytes, available, address, insn);
		return;
	}

	struct operands operands = operands_of(bytes, &encoding);

	if (names_high_byte(&encoding, &operands)) {
		x86_64_decode_by_zydis(bytes, available, address, insn);
		return;
	}
	record_init(insn, address, encoding.length);
	insn->flow = encoding.form->flow;
	insn->attributes = encoding.form->attributes;
	note_registers(encoding.form, &operands, insn);
	if (encoding.has_memory) {
		struct memory_access *memory = encoding.form->access ? &insn->memory : &unaccessed;

		note_memory(&encoding, memory, insn);
		operands.address = memory;
	}
	x86_64_describe(encoding.form->action, &operands, insn);
}

struct insn_outline x86_64_outline(const uint8_t *bytes, size_t available, uint64_t address)
{
	struct encoding encoding;

	if (!parse(bytes, available, &encoding))
		return x86_64_outline_by_zydis(bytes, available, address);

	struct insn_outline outline = {.length = encoding.length, .flow = encoding.form->flow};

	if (flow_is_direct(outline.flow))
		outline.target = address + encoding.length + immediate_of(bytes, &encoding);
	return outline;
}

size_t x86_64_padding_length(const uint8_t *bytes, size_t available)
{
	const uint8_t int3 = 0xcc;
	struct encoding encoding;

	if (available == 0)
		return 0;
	if (bytes[0] == 0 || bytes[0] == int3)
		return 1;
	if (!parse(bytes, available, &encoding))
		return x86_64_nop_length_by_zydis(bytes, available);
	return encoding.form->action == DO_NOP ? encoding.length : 0;
}
