/* Translates what Zydis says of any instruction into register sets, a memory access and control flow. */
#include "isa/record.h"
#include "isa/x86_64/operations.h"
#include "isa/x86_64/stand_ins.h"

/* The written operands come first, then the implied ones. */
struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Entries are one more than the register's number, so that the others can be left zero. */
#define PART(name, reg) [ZYDIS_REGISTER_##name] = ((reg) + 1)
#define LEGACY(byte, word)                                                                                   \
	PART(byte, R##word), PART(word, R##word), PART(E##word, R##word), PART(R##word, R##word)
#define NUMBERED(reg) PART(reg##B, reg), PART(reg##W, reg), PART(reg##D, reg), PART(reg, reg)

/* The general register that `reg` is part of, or REG_NONE. */
static unsigned general_of(ZydisRegister reg)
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
	unsigned reg = general_of(operand->reg.value);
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

static struct memory_access address_of(const ZydisDecodedOperandMem *operand, const struct insn *insn)
{
	bool is_relative = operand->base == ZYDIS_REGISTER_RIP || operand->base == ZYDIS_REGISTER_EIP;

	return (struct memory_access){
		.offset = (int64_t)(operand->disp.value + (is_relative ? insn_end(insn) : 0)),
		.base = general_of(operand->base),
		.index = general_of(operand->index),
		.shift = operand->scale ? __builtin_ctz(operand->scale) : 0,
		.writeback = REG_NONE,
	};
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
	unsigned base = general_of(operand->mem.base);
	bool only_computes =
		operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN || operand->mem.type == ZYDIS_MEMOP_TYPE_MIB;

	reads(insn, base);
	reads(insn, general_of(operand->mem.index));
	if (only_computes || is_prefetch(instruction))
		return;
	if (instruction->meta.category == ZYDIS_CATEGORY_STRINGOP ||
	    instruction->meta.category == ZYDIS_CATEGORY_IOSTRINGOP)
		writes(insn, base);

	/* Of two accesses (movs, cmps), the first is described. */
	bool is_first = memory->kind == 0;

	if (is_first) {
		*memory = address_of(&operand->mem, insn);
		memory->size = operand->size / 8;
	}
	memory->kind |= access_kind(instruction, operand);
	if (is_first && operand->mem.segment == ZYDIS_REGISTER_FS)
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

static enum insn_flow flow_of(const ZydisDecodedInstruction *instruction)
{
	bool is_relative = instruction->raw.imm[0].is_relative;

	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return is_relative ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return is_relative ? FLOW_CALL : FLOW_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_RET: /* ca and cb are far returns */
		return instruction->opcode < 0xca ? FLOW_RETURN : FLOW_TRAP;
	case ZYDIS_MNEMONIC_INT:
		return instruction->raw.imm[0].value.u == 3 ? FLOW_TRAP : FLOW_NEXT;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_RSM:
	case ZYDIS_MNEMONIC_SYSEXIT:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_UIRET:
		return FLOW_TRAP;
	default: /* jcc, jrcxz, loop and xbegin have relative operands */
		return is_relative ? FLOW_BRANCH : FLOW_NEXT;
	}
}

static bool is_padding_nop(const ZydisDecodedInstruction *instruction)
{
	return instruction->mnemonic == ZYDIS_MNEMONIC_NOP &&
	       (instruction->opcode == 0x90 || instruction->opcode == 0x1f);
}

/* REG_MEMORY, a general register whose low bytes the operand is, or REG_NONE. */
static unsigned place_of(const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return REG_MEMORY;
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return REG_NONE;
	if (operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH)
		return REG_NONE;
	return general_of(operand->reg.value);
}

static bool can_name_operands(const struct decoded *decoded)
{
	for (unsigned i = 0; i < decoded->instruction.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE && place_of(operand) == REG_NONE)
			return false;
	}
	return true;
}

static enum action action_of(const ZydisDecodedInstruction *instruction)
{
	static const enum action by_mnemonic[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
		[ZYDIS_MNEMONIC_ADD] = DO_ADD,
		[ZYDIS_MNEMONIC_AND] = DO_AND,
		[ZYDIS_MNEMONIC_CDQE] = DO_MOVE_SIGNED,
		[ZYDIS_MNEMONIC_CMP] = DO_COMPARE,
		[ZYDIS_MNEMONIC_CWDE] = DO_MOVE_SIGNED,
		[ZYDIS_MNEMONIC_DEC] = DO_DEC,
		[ZYDIS_MNEMONIC_DIV] = DO_DIV,
		[ZYDIS_MNEMONIC_ENDBR64] = DO_ENDBR,
		[ZYDIS_MNEMONIC_ENTER] = DO_ENTER,
		[ZYDIS_MNEMONIC_INC] = DO_INC,
		[ZYDIS_MNEMONIC_INCSSPD] = DO_SHADOW_STACK,
		[ZYDIS_MNEMONIC_INCSSPQ] = DO_SHADOW_STACK,
		[ZYDIS_MNEMONIC_LEAVE] = DO_LEAVE,
		[ZYDIS_MNEMONIC_MOV] = DO_MOVE,
		[ZYDIS_MNEMONIC_MOVSX] = DO_MOVE_SIGNED,
		[ZYDIS_MNEMONIC_MOVSXD] = DO_MOVE_SIGNED,
		[ZYDIS_MNEMONIC_MOVZX] = DO_MOVE,
		[ZYDIS_MNEMONIC_NEG] = DO_NEG,
		[ZYDIS_MNEMONIC_OR] = DO_OR,
		[ZYDIS_MNEMONIC_POP] = DO_POP,
		[ZYDIS_MNEMONIC_POPF] = DO_POP,
		[ZYDIS_MNEMONIC_POPFQ] = DO_POP,
		[ZYDIS_MNEMONIC_PUSH] = DO_PUSH,
		[ZYDIS_MNEMONIC_PUSHF] = DO_PUSH,
		[ZYDIS_MNEMONIC_PUSHFQ] = DO_PUSH,
		[ZYDIS_MNEMONIC_RSTORSSP] = DO_SHADOW_STACK,
		[ZYDIS_MNEMONIC_SHL] = DO_SHL,
		[ZYDIS_MNEMONIC_SHR] = DO_SHR,
		[ZYDIS_MNEMONIC_SUB] = DO_SUB,
		[ZYDIS_MNEMONIC_SYSCALL] = DO_SYSCALL,
		[ZYDIS_MNEMONIC_TEST] = DO_AND,
		[ZYDIS_MNEMONIC_XOR] = DO_XOR,
	};

	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return is_padding_nop(instruction) ? DO_NOP : DO_OTHER;
	case ZYDIS_MNEMONIC_INT:
		return instruction->raw.imm[0].value.u == 0x80 ? DO_INT_80 : DO_OTHER;
	case ZYDIS_MNEMONIC_LEA:
		return instruction->address_width < instruction->operand_width ? DO_OTHER : DO_LEA;
	case ZYDIS_MNEMONIC_IMUL:
		if (instruction->operand_count_visible == 1) /* the product fills two registers */
			return DO_OTHER;
		return instruction->operand_count_visible == 2 ? DO_IMUL : DO_IMUL_BY_CONSTANT;
	default:
		return instruction->meta.category == ZYDIS_CATEGORY_CMOV ? DO_CMOV
									 : by_mnemonic[instruction->mnemonic];
	}
}

static void describe_data(enum action action, const struct decoded *decoded, struct insn *insn)
{
	const ZydisDecodedOperand *first = &decoded->operands[0];
	const ZydisDecodedOperand *second = &decoded->operands[1];
	struct memory_access address;
	struct operands operands = {
		.first = place_of(first),
		.second = place_of(second),
		.size = first->size / 8,
		.second_size = second->size / 8,
		.writes_first = first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
		.condition = x86_64_condition(decoded->instruction.opcode),
	};

	for (unsigned i = 0; i < decoded->instruction.operand_count_visible; i++)
		if (decoded->operands[i].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			operands.immediate = decoded->operands[i].imm.value.s;
	if (action == DO_LEA) {
		address = address_of(&second->mem, insn);
		operands.address = &address;
	}
	x86_64_describe(action, &operands, insn);
}

static void describe_operation(const struct decoded *decoded, struct insn *insn)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	enum action action = action_of(instruction);
	struct operands operands = {.first = REG_NONE, .size = instruction->operand_width / 8};

	if (action >= FIRST_DATA_ACTION) {
		if (can_name_operands(decoded))
			describe_data(action, decoded, insn);
		return;
	}
	if ((action == DO_PUSH || action == DO_POP) && instruction->operand_count_visible)
		operands.first = place_of(&decoded->operands[0]);
	if (action == DO_ENTER) {
		uint64_t nesting = instruction->raw.imm[1].value.u % 32;

		operands.immediate = (int64_t)(instruction->raw.imm[0].value.u + nesting * operands.size);
	}
	x86_64_describe(action, &operands, insn);
}

static void describe_branch(const ZydisDecodedInstruction *instruction, struct operands *operands,
			    struct insn *insn)
{
	bool is_jcc = instruction->opcode >= 0x70 && instruction->opcode <= 0x8f;

	if (is_jcc) {
		operands->condition = x86_64_condition(instruction->opcode);
	} else if (instruction->mnemonic == ZYDIS_MNEMONIC_JRCXZ ||
		   instruction->mnemonic == ZYDIS_MNEMONIC_JECXZ) {
		operands->condition = COND_EQUAL;
		insn->src = RCX;
		insn->width = instruction->address_width / 8;
	}
}

static void describe_flow(const struct decoded *decoded, struct insn *insn)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	struct operands operands = {.immediate = instruction->raw.imm[0].value.s};
	enum action action = flow_is_direct(insn->flow) ? DO_DIRECT_TRANSFER : DO_STOP;

	if (insn->flow == FLOW_BRANCH) {
		describe_branch(instruction, &operands, insn);
	} else if (insn->flow == FLOW_INDIRECT_JUMP || insn->flow == FLOW_INDIRECT_CALL) {
		action = DO_INDIRECT_TRANSFER;
		operands.first = place_of(&decoded->operands[0]);
	} else if (instruction->mnemonic == ZYDIS_MNEMONIC_INT3) {
		operands.immediate = BREAKPOINT_VECTOR;
	}
	x86_64_describe(action, &operands, insn);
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

void x86_64_decode_by_zydis(const uint8_t *bytes, size_t available, uint64_t address, struct insn *insn)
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

	enum insn_flow flow = flow_of(instruction);
	unsigned count = operands_needed(instruction, flow);

	if (count &&
	    ZYAN_FAILED(ZydisDecoderDecodeOperands(&decoder, &context, instruction, decoded.operands, count)))
		return;
	insn->length = instruction->length;
	insn->flow = flow;
	note_attributes(instruction, insn);
	note_operands(&decoded, count, insn);
	if (flow == FLOW_NEXT)
		describe_operation(&decoded, insn);
	else
		describe_flow(&decoded, insn);
}

static bool decode_minimal(const uint8_t *bytes, size_t available, ZydisDecodedInstruction *instruction)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	return x86_64_read_instruction(&decoder, NULL, bytes, available, instruction);
}

struct insn_outline x86_64_outline_by_zydis(const uint8_t *bytes, size_t available, uint64_t address)
{
	ZydisDecodedInstruction instruction;

	if (!decode_minimal(bytes, available, &instruction))
		return (struct insn_outline){.length = 1, .flow = FLOW_UNKNOWN};

	struct insn_outline outline = {.length = instruction.length, .flow = flow_of(&instruction)};

	if (flow_is_direct(outline.flow))
		outline.target = address + instruction.length + instruction.raw.imm[0].value.u;
	return outline;
}

size_t x86_64_nop_length_by_zydis(const uint8_t *bytes, size_t available)
{
	ZydisDecodedInstruction instruction;

	if (decode_minimal(bytes, available, &instruction) && is_padding_nop(&instruction))
		return instruction.length;
	return 0;
}
