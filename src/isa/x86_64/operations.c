#include "isa/x86_64/operations.h"

#include "isa/record.h"

static void set_operation(struct insn *insn, enum insn_op op, const struct operands *operands, unsigned src)
{
	insn->op = op;
	insn->width = operands->size;
	insn->dst = operands->writes_first ? operands->first : REG_NONE;
	insn->src = src;
}

static void set_constant(struct insn *insn, const struct operands *operands, uint64_t value)
{
	set_operation(insn, OP_CONSTANT, operands, REG_NONE);
	insn->immediate = (int64_t)low_bytes(value, insn->width);
}

/* A step keeps its sign; a mask or a compared value is what the `width` bytes hold. */
static void describe_binary(struct insn *insn, enum insn_op op, const struct operands *operands)
{
	bool is_step = operands->writes_first && (op == OP_ADD || op == OP_SUB);

	set_operation(insn, op, operands, operands->first);
	insn->src2 = operands->second;
	insn->immediate =
		is_step ? operands->immediate : (int64_t)low_bytes(operands->immediate, insn->width);
}

/* xor and sub, which clear a register when given it twice. */
static void describe_difference(struct insn *insn, enum insn_op op, const struct operands *operands)
{
	if (operands->first == operands->second) {
		set_constant(insn, operands, 0);
		insn->reads = 0;
	} else {
		describe_binary(insn, op, operands);
	}
}

static void describe_load(struct insn *insn, const struct operands *operands, bool is_signed)
{
	set_operation(insn, OP_LOAD, operands, REG_NONE);
	insn->width = operands->second_size;
	if (is_signed && operands->second_size < operands->size)
		insn->extend = signed_load_extension(operands->second_size, operands->size);
	else
		insn->extend = extension_of(operands->second_size, false);
}

static void describe_move(struct insn *insn, const struct operands *operands, bool is_signed)
{
	if (operands->first == REG_MEMORY) {
		set_operation(insn, OP_STORE, operands, operands->second);
		insn->dst = REG_NONE;
		insn->immediate = (int64_t)low_bytes(operands->immediate, insn->width);
	} else if (operands->second == REG_MEMORY) {
		describe_load(insn, operands, is_signed);
	} else if (operands->second == REG_NONE) {
		set_constant(insn, operands, operands->immediate);
	} else {
		set_operation(insn, OP_COPY, operands, operands->second);
		if (operands->second_size < operands->size)
			insn->extend = extension_of(operands->second_size, is_signed);
	}
}

static void describe_lea(struct insn *insn, const struct operands *operands)
{
	const struct memory_access *sum = operands->address;

	if (sum->base == REG_NONE && sum->index == REG_NONE) {
		set_constant(insn, operands, sum->offset);
		if (insn->attributes & INSN_PC_RELATIVE)
			insn->op = OP_ADDRESS;
	} else {
		set_operation(insn, OP_ADD, operands, sum->base);
		insn->src2 = sum->index;
		insn->shift = sum->shift;
		insn->immediate = sum->offset;
	}
}

static void describe_shift(struct insn *insn, enum insn_op op, const struct operands *operands)
{
	if (operands->first == REG_MEMORY || operands->second != REG_NONE)
		return;
	set_operation(insn, op, operands, operands->first);
	insn->shift = operands->immediate & (8 * operands->size - 1);
	if (op == OP_SHIFT_RIGHT)
		insn->immediate = (int64_t)(low_bytes(UINT64_MAX, insn->width) >> insn->shift);
}

static void describe_divide(struct insn *insn, const struct operands *operands)
{
	if (operands->size < 4)
		return;
	set_operation(insn, OP_DIVIDE, operands, RAX);
	insn->dst = RAX;
	insn->dst2 = RDX;
	insn->src2 = operands->first;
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
	}
	if (reg < GENERAL_COUNT && size == 8) {
		insn->op = OP_LOAD;
		insn->dst = reg;
	}
}

static void describe_system_call(struct insn *insn, regset later_arguments)
{
	insn->op = OP_SYSTEM_CALL;
	insn->reads |= regset_of(RDI) | regset_of(RSI) | regset_of(RDX) | later_arguments;
	updates(insn, RAX);
}

/* A write to %al or %ax, which no operation can describe. */
static bool keeps_part_of_result(enum action action, const struct operands *operands)
{
	return operands->size < 4 && action >= FIRST_DATA_ACTION && operands->writes_first &&
	       operands->first != REG_MEMORY;
}

void x86_64_describe(enum action action, const struct operands *operands, struct insn *insn)
{
	switch (keeps_part_of_result(action, operands) ? DO_OTHER : action) {
	case DO_OTHER:
		break;
	case DO_NOP:
		insn->op = OP_NOP;
		break;
	case DO_ENDBR:
		insn->op = OP_PAD;
		insn->pad = LANDS_CALL | LANDS_JUMP;
		break;
	case DO_SHADOW_STACK:
		insn->op = OP_SHADOW_STACK;
		break;
	case DO_PUSH:
		describe_push(insn, operands->first, operands->size);
		break;
	case DO_POP:
		describe_pop(insn, operands->first, RSP, operands->size);
		break;
	case DO_LEAVE:
		insn->reads = 0;
		writes(insn, RBP);
		describe_pop(insn, RBP, RBP, operands->size);
		break;
	case DO_ENTER: /* it also points %rbp at the saved value, which OP_STORE cannot say */
		describe_push(insn, REG_NONE, operands->size);
		insn->immediate -= operands->immediate;
		break;
	case DO_SYSCALL:
		describe_system_call(insn, regset_of(R10) | regset_of(R8) | regset_of(R9));
		break;
	case DO_INT_80:
		describe_system_call(insn, regset_of(RBX) | regset_of(RCX) | regset_of(RBP));
		break;
	case DO_DIRECT_TRANSFER:
		insn->immediate = (int64_t)(insn_end(insn) + operands->immediate);
		insn->condition = insn->flow == FLOW_BRANCH ? operands->condition : COND_OTHER;
		break;
	case DO_INDIRECT_TRANSFER:
		insn->target_reg = operands->first;
		break;
	case DO_STOP:
		insn->immediate = operands->immediate;
		break;
	case DO_MOVE:
		describe_move(insn, operands, false);
		break;
	case DO_MOVE_SIGNED:
		describe_move(insn, operands, true);
		break;
	case DO_CMOV:
		set_operation(insn, OP_SELECT, operands, operands->second);
		insn->src2 = operands->first;
		insn->condition = operands->condition;
		break;
	case DO_LEA:
		describe_lea(insn, operands);
		break;
	case DO_ADD:
		describe_binary(insn, OP_ADD, operands);
		break;
	case DO_SUB:
		describe_difference(insn, OP_SUB, operands);
		break;
	case DO_COMPARE:
		describe_binary(insn, OP_SUB, operands);
		break;
	case DO_AND:
		describe_binary(insn, OP_AND, operands);
		break;
	case DO_OR:
		describe_binary(insn, OP_OR, operands);
		break;
	case DO_XOR:
		describe_difference(insn, OP_XOR, operands);
		break;
	case DO_INC:
	case DO_DEC: /* not OP_SUB: it leaves the carry flag as it was */
		set_operation(insn, OP_ADD, operands, operands->first);
		insn->immediate = action == DO_INC ? 1 : -1;
		break;
	case DO_NEG:
		set_operation(insn, OP_SUB, operands, REG_NONE);
		insn->src2 = operands->first;
		break;
	case DO_SHL:
		describe_shift(insn, OP_COPY, operands);
		break;
	case DO_SHR:
		describe_shift(insn, OP_SHIFT_RIGHT, operands);
		break;
	case DO_IMUL:
		describe_binary(insn, OP_MULTIPLY, operands);
		break;
	case DO_IMUL_BY_CONSTANT:
		set_operation(insn, OP_MULTIPLY, operands, operands->second);
		insn->immediate = operands->immediate;
		break;
	case DO_DIV:
		describe_divide(insn, operands);
		break;
	}
}
