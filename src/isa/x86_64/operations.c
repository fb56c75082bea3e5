/* Recognises the x86-64 instructions that have an `insn_op`, and those that move the stack pointer. */
#include "isa/record.h"
#include "isa/x86_64/x86_64.h"

static bool is_immediate(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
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
	return x86_64_general(operand->reg.value);
}

/* Whether the record can name every written operand, and the result keeps nothing of the old value. */
static bool is_describable(const struct decoded *decoded)
{
	const ZydisDecodedOperand *first = &decoded->operands[0];

	for (unsigned i = 0; i < decoded->instruction.operand_count_visible; i++) {
		if (!is_immediate(&decoded->operands[i]) && place_of(&decoded->operands[i]) == REG_NONE)
			return false;
	}
	return first->type == ZYDIS_OPERAND_TYPE_MEMORY || first->size >= 32 ||
	       !(first->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
}

static void set_operation(struct insn *insn, enum insn_op op, const ZydisDecodedOperand *result, unsigned src)
{
	insn->op = op;
	insn->width = result->size / 8;
	insn->dst = result->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? place_of(result) : REG_NONE;
	insn->src = src;
}

static void set_constant(struct insn *insn, const ZydisDecodedOperand *result, uint64_t value)
{
	set_operation(insn, OP_CONSTANT, result, REG_NONE);
	insn->immediate = (int64_t)low_bytes(value, insn->width);
}

/* A step keeps its sign; a mask or a compared value is what the `width` bytes hold. */
static void set_operand(struct insn *insn, const ZydisDecodedOperand *operand)
{
	bool is_step = insn->dst != REG_NONE &&
		       (insn->op == OP_ADD || insn->op == OP_SUB || insn->op == OP_MULTIPLY);

	if (!is_immediate(operand))
		insn->src2 = place_of(operand);
	else if (is_step)
		insn->immediate = operand->imm.value.s;
	else
		insn->immediate = (int64_t)low_bytes(operand->imm.value.u, insn->width);
}

static void describe_binary(struct insn *insn, enum insn_op op, const ZydisDecodedOperand *operands)
{
	set_operation(insn, op, &operands[0], place_of(&operands[0]));
	set_operand(insn, &operands[1]);
}

/* xor and sub, which clear a register when given it twice. */
static void describe_difference(struct insn *insn, enum insn_op op, const ZydisDecodedOperand *operands)
{
	if (place_of(&operands[0]) == place_of(&operands[1])) {
		set_constant(insn, &operands[0], 0);
		insn->reads = 0;
	} else {
		describe_binary(insn, op, operands);
	}
}

static void describe_load(struct insn *insn, const ZydisDecodedOperand *operands, bool is_signed)
{
	unsigned size = operands[1].size / 8;
	unsigned register_width = operands[0].size / 8;

	set_operation(insn, OP_LOAD, &operands[0], REG_NONE);
	insn->width = size;
	if (is_signed && size < register_width)
		insn->extend = signed_load_extension(size, register_width);
	else
		insn->extend = extension_of(size, false);
}

static void describe_move(struct insn *insn, const ZydisDecodedOperand *operands, bool is_signed)
{
	if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY) {
		set_operation(insn, OP_STORE, &operands[0], place_of(&operands[1]));
		insn->dst = REG_NONE;
		if (is_immediate(&operands[1]))
			set_operand(insn, &operands[1]);
	} else if (is_immediate(&operands[1])) {
		set_constant(insn, &operands[0], operands[1].imm.value.u);
	} else if (operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY) {
		describe_load(insn, operands, is_signed);
	} else {
		set_operation(insn, OP_COPY, &operands[0], place_of(&operands[1]));
		if (operands[1].size < operands[0].size)
			insn->extend = extension_of(operands[1].size / 8, is_signed);
	}
}

static void describe_lea(struct insn *insn, const struct decoded *decoded)
{
	const ZydisDecodedOperand *result = &decoded->operands[0];
	const ZydisDecodedOperandMem *sum = &decoded->operands[1].mem;

	if (decoded->instruction.address_width < result->size)
		return;
	if (insn->attributes & INSN_PC_RELATIVE) {
		set_constant(insn, result, insn_end(insn) + sum->disp.value);
		insn->op = OP_ADDRESS;
	} else if (sum->base == ZYDIS_REGISTER_NONE && sum->index == ZYDIS_REGISTER_NONE) {
		set_constant(insn, result, sum->disp.value);
	} else {
		set_operation(insn, OP_ADD, result, x86_64_general(sum->base));
		insn->src2 = x86_64_general(sum->index);
		insn->shift = sum->scale ? __builtin_ctz(sum->scale) : 0;
		insn->immediate = sum->disp.value;
	}
}

static void describe_shift(struct insn *insn, enum insn_op op, const ZydisDecodedOperand *operands)
{
	if (!is_immediate(&operands[1]) || operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER)
		return;
	set_operation(insn, op, &operands[0], place_of(&operands[0]));
	insn->shift = operands[1].imm.value.u & (operands[0].size - 1);
	if (op == OP_SHIFT_RIGHT)
		insn->immediate = (int64_t)(low_bytes(UINT64_MAX, insn->width) >> insn->shift);
}

static void describe_multiply(struct insn *insn, const struct decoded *decoded)
{
	unsigned count = decoded->instruction.operand_count_visible;

	if (count < 2) /* the product fills two registers */
		return;
	set_operation(insn, OP_MULTIPLY, &decoded->operands[0], place_of(&decoded->operands[count - 2]));
	set_operand(insn, &decoded->operands[count - 1]);
}

static void describe_divide(struct insn *insn, const ZydisDecodedOperand *operands)
{
	if (operands[0].size < 32)
		return;
	set_operation(insn, OP_DIVIDE, &operands[1], RAX);
	insn->dst2 = RDX;
	set_operand(insn, &operands[0]);
}

static void describe_data(struct insn *insn, const struct decoded *decoded)
{
	const ZydisDecodedOperand *operands = decoded->operands;
	ZydisMnemonic mnemonic = decoded->instruction.mnemonic;

	switch (mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
		describe_move(insn, operands, false);
		break;
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CWDE:
	case ZYDIS_MNEMONIC_CDQE:
		describe_move(insn, operands, true);
		break;
	case ZYDIS_MNEMONIC_LEA:
		describe_lea(insn, decoded);
		break;
	case ZYDIS_MNEMONIC_ADD:
		describe_binary(insn, OP_ADD, operands);
		break;
	case ZYDIS_MNEMONIC_SUB:
		describe_difference(insn, OP_SUB, operands);
		break;
	case ZYDIS_MNEMONIC_CMP:
		describe_binary(insn, OP_SUB, operands);
		break;
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_TEST:
		describe_binary(insn, OP_AND, operands);
		break;
	case ZYDIS_MNEMONIC_OR:
		describe_binary(insn, OP_OR, operands);
		break;
	case ZYDIS_MNEMONIC_XOR:
		describe_difference(insn, OP_XOR, operands);
		break;
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC: /* not OP_SUB: it leaves the carry flag as it was */
		set_operation(insn, OP_ADD, &operands[0], place_of(&operands[0]));
		insn->immediate = mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1;
		break;
	case ZYDIS_MNEMONIC_NEG:
		set_operation(insn, OP_SUB, &operands[0], REG_NONE);
		set_operand(insn, &operands[0]);
		break;
	case ZYDIS_MNEMONIC_SHL:
		describe_shift(insn, OP_COPY, operands);
		break;
	case ZYDIS_MNEMONIC_SHR:
		describe_shift(insn, OP_SHIFT_RIGHT, operands);
		break;
	case ZYDIS_MNEMONIC_IMUL:
		describe_multiply(insn, decoded);
		break;
	case ZYDIS_MNEMONIC_DIV:
		describe_divide(insn, operands);
		break;
	default:
		if (decoded->instruction.meta.category == ZYDIS_CATEGORY_CMOV) {
			set_operation(insn, OP_SELECT, &operands[0], place_of(&operands[1]));
			insn->src2 = insn->dst;
			insn->condition = x86_64_condition(decoded->instruction.opcode);
		}
		break;
	}
}

/* The stack access replaces that of a memory operand, of which only the registers remain. */
static void set_stack_access(struct insn *insn, unsigned kind, unsigned base, unsigned size)
{
	bool is_push = kind == ACCESS_WRITE;

	insn->memory = (struct memory_access){
		.offset = is_push ? -(int64_t)size : 0,
		.size = size,
		.kind = kind,
		.base = base,
		.index = REG_NONE,
		.writeback = RSP,
	};
	insn->immediate = is_push ? -(int64_t)size : size;
	insn->width = size;
	reads(insn, base);
	writes(insn, RSP);
}

static void describe_push(struct insn *insn, unsigned reg, unsigned size)
{
	set_stack_access(insn, ACCESS_WRITE, RSP, size);
	if (reg < GENERAL_COUNT) {
		insn->op = OP_STORE;
		insn->src = reg;
	}
}

static void describe_pop(struct insn *insn, unsigned reg, unsigned base, unsigned size)
{
	set_stack_access(insn, ACCESS_READ, base, size);
	if (reg == RSP) {
		insn->memory.kind |= ACCESS_STEP_UNKNOWN;
		insn->immediate = 0;
	} else if (reg < GENERAL_COUNT && size == 8) {
		insn->op = OP_LOAD;
		insn->dst = reg;
	}
}

/* It also points %rbp at the saved value, which OP_STORE cannot say. */
static void describe_enter(struct insn *insn, const ZydisDecodedOperand *operands, unsigned size)
{
	uint64_t nesting = operands[1].imm.value.u % 32;

	set_stack_access(insn, ACCESS_WRITE, RSP, size);
	insn->immediate -= (int64_t)(operands[0].imm.value.u + nesting * size);
}

static void describe_system_call(struct insn *insn, regset arguments)
{
	insn->op = OP_SYSTEM_CALL;
	insn->reads |= arguments;
	updates(insn, RAX);
}

void x86_64_describe_operation(const struct decoded *decoded, struct insn *insn)
{
	const ZydisDecodedInstruction *instruction = &decoded->instruction;
	const ZydisDecodedOperand *first = &decoded->operands[0];
	const regset shared_arguments = regset_of(RDI) | regset_of(RSI) | regset_of(RDX);
	unsigned size = instruction->operand_width / 8;

	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		insn->op = x86_64_is_padding_nop(instruction) ? OP_NOP : OP_OTHER;
		break;
	case ZYDIS_MNEMONIC_ENDBR64:
		insn->op = OP_PAD;
		insn->pad = LANDS_CALL | LANDS_JUMP;
		break;
	case ZYDIS_MNEMONIC_INCSSPD:
	case ZYDIS_MNEMONIC_INCSSPQ:
	case ZYDIS_MNEMONIC_RSTORSSP:
		insn->op = OP_SHADOW_STACK;
		break;
	case ZYDIS_MNEMONIC_PUSH:
		describe_push(insn, place_of(first), size);
		break;
	case ZYDIS_MNEMONIC_PUSHF:
	case ZYDIS_MNEMONIC_PUSHFQ:
		describe_push(insn, REG_NONE, size);
		break;
	case ZYDIS_MNEMONIC_POP:
		describe_pop(insn, place_of(first), RSP, size);
		break;
	case ZYDIS_MNEMONIC_POPF:
	case ZYDIS_MNEMONIC_POPFQ:
		describe_pop(insn, REG_NONE, RSP, size);
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		insn->reads = 0;
		describe_pop(insn, RBP, RBP, size);
		break;
	case ZYDIS_MNEMONIC_ENTER:
		describe_enter(insn, decoded->operands, size);
		break;
	case ZYDIS_MNEMONIC_SYSCALL:
		describe_system_call(insn, shared_arguments | regset_of(R10) | regset_of(R8) | regset_of(R9));
		break;
	case ZYDIS_MNEMONIC_INT:
		if (first->imm.value.u == 0x80)
			describe_system_call(insn, shared_arguments | regset_of(RBX) | regset_of(RCX) |
							   regset_of(RBP));
		break;
	default:
		if (instruction->operand_count > 0 && is_describable(decoded))
			describe_data(insn, decoded);
		break;
	}
}
