#include "rewrite/debug/expression.h"

/*
 * A letter for each operand: 1, 2, 4 or 8 bytes, a LEB128 (n)umber, a (t)ype, a (r)eference into .debug_info,
 * or a block whose length is a number (b) or a byte (B). NULL for an operation that cannot be carried over.
 */
static const char *operands_of(uint8_t opcode)
{
	if (opcode >= DW_OP_lit0 && opcode <= DW_OP_reg31)
		return "";
	if (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31)
		return "n";
	switch (opcode) {
	case DW_OP_const1u:
	case DW_OP_const1s:
	case DW_OP_pick:
	case DW_OP_deref_size:
	case DW_OP_xderef_size:
		return "1";
	case DW_OP_const2u:
	case DW_OP_const2s:
	case DW_OP_skip:
	case DW_OP_bra:
		return "2";
	case DW_OP_const4u:
	case DW_OP_const4s:
		return "4";
	case DW_OP_addr:
	case DW_OP_const8u:
	case DW_OP_const8s:
		return "8";
	case DW_OP_constu:
	case DW_OP_consts:
	case DW_OP_plus_uconst:
	case DW_OP_regx:
	case DW_OP_fbreg:
	case DW_OP_piece:
	case DW_OP_addrx:
	case DW_OP_constx:
	/* The operations of an entry value follow its length, and are read like any others. */
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return "n";
	case DW_OP_bregx:
	case DW_OP_bit_piece:
		return "nn";
	case DW_OP_implicit_value:
		return "b";
	case DW_OP_call_ref:
	case DW_OP_GNU_variable_value:
		return "r";
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
		return "rn";
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		return "tB";
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		return "nt";
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
	case DW_OP_xderef_type:
		return "1t";
	case DW_OP_convert:
	case DW_OP_GNU_convert:
	case DW_OP_reinterpret:
	case DW_OP_GNU_reinterpret:
		return "t";
	case DW_OP_deref:
	case DW_OP_nop:
	case DW_OP_push_object_address:
	case DW_OP_form_tls_address:
	case DW_OP_call_frame_cfa:
	case DW_OP_stack_value:
	case DW_OP_GNU_push_tls_address:
	case DW_OP_GNU_uninit:
		return "";
	default:
		/* The other operations on the stack have no operands. */
		return opcode >= DW_OP_dup && opcode <= DW_OP_ne ? "" : NULL;
	}
}

/* The number keeps its length, since branches and entry values count bytes. */
static void renumber_type(struct cursor *cursor, const struct map *types, uint8_t *copy)
{
	size_t start = cursor->offset;
	uint64_t old = cursor_uleb128(cursor);
	const uint64_t *new = map_find(types, old);
	uint64_t rest = new ? *new : 0;

	for (size_t at = start; at < cursor->offset; at++) {
		copy[at] = (copy[at] & 0x80) | (rest & 0x7f);
		rest >>= 7;
	}
	/* 0 stands for the generic type. */
	if (rest || (old && !new))
		cursor_fail(cursor);
}

static void read_operand(const struct dw_unit *old, struct cursor *cursor, char kind)
{
	if (kind == 'n')
		cursor_uleb128(cursor);
	else if (kind == 'r')
		cursor_bytes(cursor, dw_reference_size(old));
	else if (kind == 'b')
		cursor_bytes(cursor, cursor_uleb128(cursor));
	else if (kind == 'B')
		cursor_bytes(cursor, cursor_u8(cursor));
	else
		cursor_bytes(cursor, kind - '0');
}

bool dw_expression_copy(const struct dw_unit *old, const struct map *types, struct span expression,
			struct buffer *out)
{
	struct cursor cursor = cursor_over(expression, false);
	size_t start = out->bytes.count;

	buffer_append(out, expression.data, expression.size);
	while (cursor_remaining(&cursor)) {
		const char *operands = operands_of(cursor_u8(&cursor));

		if (!operands)
			return false;
		for (; *operands; operands++)
			if (*operands == 't')
				renumber_type(&cursor, types, out->bytes.items + start);
			else
				read_operand(old, &cursor, *operands);
	}
	return !cursor.failed;
}
