/* Translates Zydis's operands into register sets, a memory access and control flow. */
#include "isa/record.h"
#include "isa/x86_64/x86_64.h"

#define STATUS_FLAGS                                                                                         \
	(ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF |      \
	 ZYDIS_CPUFLAG_OF)

/* Entries are one more than the register's number, so that the others can be left zero. */
#define PART(name, reg) [ZYDIS_REGISTER_##name] = ((reg) + 1)
#define LEGACY(byte, word)                                                                                   \
	PART(byte, R##word), PART(word, R##word), PART(E##word, R##word), PART(R##word, R##word)
#define NUMBERED(reg) PART(reg##B, reg), PART(reg##W, reg), PART(reg##D, reg), PART(reg, reg)

unsigned x86_64_general(ZydisRegister reg)
{
	static const uint8_t numbers[ZYDIS_REGISTER_MAX_VALUE + 1] = {
		LEGACY(AL, AX),  LEGACY(CL, CX),  LEGACY(DL, DX),  LEGACY(BL, BX), LEGACY(SPL, SP),
		LEGACY(BPL, BP), LEGACY(SIL, SI), LEGACY(DIL, DI), NUMBERED(R8),   NUMBERED(R9),
		NUMBERED(R10),   NUMBERED(R11),   NUMBERED(R12),   NUMBERED(R13),  NUMBERED(R14),
		NUMBERED(R15),   PART(AH, RAX),   PART(CH, RCX),   PART(DH, RDX),  PART(BH, RBX),
	};

	return numbers[reg] ? numbers[reg] - 1 : REG_NONE;
}

static void note_register(const ZydisDecodedOperand *operand, struct insn *insn)
{
	unsigned reg = x86_64_general(operand->reg.value);
	bool replaces_all = operand->actions == ZYDIS_OPERAND_ACTION_WRITE && operand->size >= 32;

	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		writes(insn, reg);
	if (!replaces_all)
		reads(insn, reg);
}

static bool is_masked(const ZydisDecodedInstruction *instruction)
{
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_MASKMOVDQU:
	case ZYDIS_MNEMONIC_MASKMOVQ:
	case ZYDIS_MNEMONIC_VMASKMOVDQU:
	case ZYDIS_MNEMONIC_VMASKMOVPD:
	case ZYDIS_MNEMONIC_VMASKMOVPS:
	case ZYDIS_MNEMONIC_VPMASKMOVD:
	case ZYDIS_MNEMONIC_VPMASKMOVQ:
		return true;
	default:
		return instruction->avx.mask.reg > ZYDIS_REGISTER_K0;
	}
}

static unsigned access_kind(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operand)
{
	bool is_certain = operand->actions & (ZYDIS_OPERAND_ACTION_READ | ZYDIS_OPERAND_ACTION_WRITE);
	unsigned kind = 0;

	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
		kind |= ACCESS_READ;
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		kind |= ACCESS_WRITE;
	if (!is_certain || is_masked(instruction))
		kind |= ACCESS_MAY_SKIP;
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
		kind |= ACCESS_SCATTERED | ACCESS_MAY_SKIP;
	if (operand->mem.segment == ZYDIS_REGISTER_GS || instruction->address_width != 64)
		kind |= ACCESS_SCATTERED;
	return kind;
}

/* %fs takes the base's place, so the base becomes the index if there is none. */
static void add_thread_pointer(struct memory_access *memory)
{
	if (memory->index == REG_NONE)
		memory->index = memory->base;
	else if (memory->base != REG_NONE)
		memory->kind |= ACCESS_SCATTERED;
	memory->base = REG_THREAD;
}

static bool is_prefetch(const ZydisDecodedInstruction *instruction)
{
	return instruction->meta.category == ZYDIS_CATEGORY_PREFETCH ||
	       instruction->meta.category == ZYDIS_CATEGORY_PREFETCHWT1;
}

static void note_memory(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operand,
			struct insn *insn)
{
	struct memory_access *memory = &insn->memory;
	unsigned base = x86_64_general(operand->mem.base);
	unsigned index = x86_64_general(operand->mem.index);
	bool only_computes =
		operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || operand->mem.type == ZYDIS_MEMOP_TYPE_MIB;

	reads(insn, base);
	reads(insn, index);
	if (only_computes || is_prefetch(instruction))
		return;
	if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP ||
	    instruction->meta.category == ZYDIS_CATEGORY_IOSTRINGOP)
		writes(insn, base);

	/* Of two accesses (movs, cmps), the first is described. */
	bool is_first = memory->kind == 0;

	memory->kind |= access_kind(instruction, operand);
	if (!is_first)
		return;
	memory->base = base;
	memory->index = index;
	memory->shift = operand->mem.scale ? __builtin_ctz(operand->mem.scale) : 0;
	memory->offset = operand->mem.disp.value;
	memory->size = operand->size / 8;
	if (operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP)
		memory->offset = (int64_t)(insn_end(insn) + memory->offset);
	if (operand->mem.segment == ZYDIS_REGISTER_FS)
		add_thread_pointer(memory);
}

static bool has_run_time_size(const ZydisDecodedInstruction *instruction)
{
	bool is_repeated = instruction->attributes &
			   (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);

	return is_repeated || instruction->meta.category == ZYDIS_CATEGORY_XSAVE ||
	       instruction->meta.category == ZYDIS_CATEGORY_XSAVEOPT;
}

static void note_operands(const struct decoded *decoded, unsigned count, struct insn *insn)
{
	for (unsigned i = 0; i < count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
			note_register(operand, insn);
		else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			note_memory(&decoded->instruction, operand, insn);
	}
	if (has_run_time_size(&decoded->instruction))
		insn->memory.size = 0;
}

static void note_attributes(const ZydisDecodedInstruction *instruction, struct insn *insn)
{
	const ZydisAccessedFlags *flags = instruction->cpu_flags;

	if (flags->tested & STATUS_FLAGS)
		reads_flags(insn);
	if ((flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & STATUS_FLAGS)
		writes_flags(insn);
	if (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE)
		insn->attributes |= INSN_PC_RELATIVE;
	if (instruction->attributes & ZYDIS_ATTRIB_HAS_NOTRACK)
		insn->attributes |= INSN_UNTRACKED;
}

enum insn_condition x86_64_condition(unsigned opcode)
{
	static const enum insn_condition conditions[16] = {
		[0x2] = COND_BELOW,     [0x3] = COND_ABOVE_OR_EQUAL,   [0x4] = COND_EQUAL,
		[0x5] = COND_NOT_EQUAL, [0x6] = COND_BELOW_OR_EQUAL,   [0x7] = COND_ABOVE,
		[0xc] = COND_LESS,      [0xd] = COND_GREATER_OR_EQUAL, [0xe] = COND_LESS_OR_EQUAL,
		[0xf] = COND_GREATER,
	};

	return conditions[opcode & 0xf];
}

static void describe_condition(const ZydisDecodedInstruction *instruction, struct insn *insn)
{
	bool is_jcc = instruction->opcode >= 0x70 && instruction->opcode <= 0x8f;

	if (is_jcc) {
		insn->condition = x86_64_condition(instruction->opcode);
	} else if (instruction->mnemonic == ZYDIS_MNEMONIC_JRCXZ ||
		   instruction->mnemonic == ZYDIS_MNEMONIC_JECXZ) {
		insn->condition = COND_EQUAL;
		insn->src = RCX;
		insn->width = instruction->address_width / 8;
	}
}

static void describe_flow(const struct decoded *decoded, uint64_t target, struct insn *insn)
{
	const ZydisDecodedOperand *first = &decoded->operands[0];

	switch (insn->flow) {
	case FLOW_BRANCH:
		describe_condition(&decoded->instruction, insn);
		insn->immediate = (int64_t)target;
		break;
	case FLOW_JUMP:
	case FLOW_CALL:
		insn->immediate = (int64_t)target;
		break;
	case FLOW_INDIRECT_JUMP:
	case FLOW_INDIRECT_CALL:
		insn->target_reg = first->type == ZYDIS_OPERAND_TYPE_MEMORY
					   ? REG_MEMORY
					   : x86_64_general(first->reg.value);
		break;
	default: /* what `ret $8` pops as well, or the vector of `int` */
		insn->immediate = decoded->instruction.mnemonic == ZYDIS_MNEMONIC_INT3
					  ? BREAKPOINT_VECTOR
					  : (int64_t)decoded->instruction.raw.imm[0].value.u;
		break;
	}
}

/* Decoding operands is half of Zydis's cost, and the flow already says what some of them do. */
static unsigned operands_needed(const ZydisDecodedInstruction *instruction, enum insn_flow flow)
{
	switch (flow) {
	case FLOW_NEXT:
		return instruction->mnemonic == ZYDIS_MNEMONIC_NOP ? 0 : instruction->operand_count;
	case FLOW_BRANCH:
		return instruction->opcode > 0x8f ? instruction->operand_count : 0; /* loop, jrcxz, xbegin */
	case FLOW_INDIRECT_JUMP:
	case FLOW_INDIRECT_CALL:
		return 1;
	default:
		return 0;
	}
}

void x86_64_decode(const uint8_t *bytes, size_t available, uint64_t address, struct insn *insn)
{
	ZydisDecoder decoder;
	ZydisDecoderContext context;
	struct decoded decoded;
	ZydisDecodedInstruction *instruction = &decoded.instruction;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	record_init(insn, address, 1);
	insn->flow = FLOW_UNKNOWN;
	if (!x86_64_read_instruction(&decoder, &context, bytes, available, instruction))
		return;

	struct insn_outline outline = x86_64_flow(instruction, address);
	unsigned count = operands_needed(instruction, outline.flow);

	if (count &&
	    ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder, &context, instruction, decoded.operands, count)))
		return;
	insn->length = outline.length;
	insn->flow = outline.flow;
	note_attributes(instruction, insn);
	note_operands(&decoded, count, insn);
	if (insn->flow == FLOW_NEXT)
		x86_64_describe_operation(&decoded, insn);
	else
		describe_flow(&decoded, outline.target, insn);
}
