#include "report/unwind/shape.h"

#include "base/map.h"
#include "isa/machine.h"

/* Stops at the next FDE, so that overlapping ones cannot make the work quadratic. */
struct function_code function_code_of(const struct unwind_file *file, const struct cfi_fde *fde)
{
	struct function_code code = {file->image, fde->start, fde->end - fde->start,
				     image_bytes_at(file->image, fde->start)};
	uint64_t end = fde < vector_last(&file->table.fdes) ? MIN(fde->end, fde[1].start) : fde->end;

	code.bytes.size = MIN(code.bytes.size, end - fde->start);
	return code;
}

uint64_t function_code_hash(struct function_code code)
{
	return hash_mix(hash_bytes(HASH_SEED, code.bytes.data, code.bytes.size), code.size);
}

/* 0 for an address, or its low half; `pages` are the registers that have held a high half. */
static uint64_t constant_of(const struct image *image, const struct insn *insn, int64_t value, regset pages)
{
	bool may_be_absolute = image->header.e_type != ET_DYN && image_region_at(image, (uint64_t)value);

	if ((insn->attributes & INSN_PC_RELATIVE) || may_be_absolute ||
	    regset_has(pages, insn->memory.base) || (insn->op == OP_ADD && regset_has(pages, insn->src)))
		return 0;
	return (uint64_t)value;
}

static uint64_t outline_of(const struct insn *insn)
{
	uint64_t outline = hash_mix(hash_mix(1, insn->reads), insn->writes);

	outline = hash_mix(outline, insn->op | insn->flow << 8 | insn->condition << 16 | insn->key << 24);
	return hash_mix(outline, insn->length | insn->width << 8 | insn->dst << 16);
}

static bool is_protection_or_padding(const struct insn *insn)
{
	return insn->op == OP_SIGN || insn->op == OP_AUTHENTICATE || insn->op == OP_PAD || insn->op == OP_NOP;
}

struct function_shape function_shape_of(struct function_code code)
{
	const struct machine *machine = machine_find(code.image->header.e_machine);
	uint64_t outline = code.size;
	uint64_t constants = 0;
	uint64_t bare = 0;
	regset pages = 0;
	struct insn insn;

	if (!machine)
		return (struct function_shape){function_code_hash(code), function_code_hash(code),
					       function_code_hash(code)};
	for (size_t offset = 0; offset < code.bytes.size; offset += insn.length) {
		machine->decode(code.bytes.data + offset, code.bytes.size - offset, code.start + offset,
				&insn);

		uint64_t constant =
			hash_mix(hash_mix(1, constant_of(code.image, &insn, insn.immediate, pages)),
				 constant_of(code.image, &insn, insn.memory.offset, pages));

		outline = hash_mix(outline, outline_of(&insn));
		if ((insn.flow == FLOW_JUMP || insn.flow == FLOW_BRANCH) &&
		    insn_target(&insn) - code.start < code.bytes.size)
			outline = hash_mix(outline, insn_target(&insn) - code.start);
		constants = hash_mix(constants, constant);
		if (insn.flow == FLOW_RETURN) /* which may authenticate too */
			bare = hash_mix(bare, FLOW_RETURN);
		else if (!is_protection_or_padding(&insn))
			bare = hash_mix(hash_mix(bare, outline_of(&insn)), constant);
		if (insn.attributes & INSN_PAGE)
			pages |= regset_of(insn.dst);
	}
	return (struct function_shape){hash_mix(outline, constants), outline, bare};
}

bool function_code_is_same(struct function_code left, struct function_code right)
{
	return function_code_hash(left) == function_code_hash(right) ||
	       function_shape_of(left).exact == function_shape_of(right).exact;
}
