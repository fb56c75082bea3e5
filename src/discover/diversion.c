#include "discover/diversion.h"

/* A jump to another segment, by which a rewriter diverts code to its copy. */
static bool is_diversion(const struct object *object, const struct insn *insn)
{
	return insn->flow == FLOW_JUMP && object_loads_apart(object, insn_target(insn), insn->address);
}

static bool follows_diversion(const struct object *object, const struct start *function, uint64_t address)
{
	struct insn insn;

	do {
		address -= object->machine->fixed_length;
		if (address < function->address || !code_decode(&object->code, address, &insn))
			return false;
	} while (insn.op == OP_NOP);
	return is_diversion(object, &insn);
}

/* `repair` gives a pad to all that may be a case or a handler. Its target still counts if no path leads
 * there. */
static uint64_t skip_spare_case(const struct object *object, struct address_range range)
{
	unsigned length = object->machine->fixed_length;
	struct insn jump;

	return code_pad_at(&object->code, range.start) == (LANDS_JUMP | LANDS_LINKER_JUMP) &&
			       code_decode(&object->code, range.start + length, &jump) &&
			       is_diversion(object, &jump)
		       ? insn_end(&jump)
		       : range.start;
}

/* Not every copied block has room for a diversion, so the file lists them. This skips one instruction. */
static uint64_t skip_copied(const struct object *object, uint64_t address)
{
	const struct address_range *block = sorted_floor(SORTED(&object->copied), address);

	return block && address < block->end ? address + code_outline(&object->code, address).length
					     : address;
}

uint64_t diversion_skip(const struct object *object, struct address_range range)
{
	const struct start *function = object_extent(object, range.start).covering;
	uint64_t address = range.start;
	struct insn insn;

	if (!function || !object->machine->fixed_length)
		return skip_copied(object, address);
	if (function->holds_detours)
		return skip_spare_case(object, range);

	bool is_diverted = follows_diversion(object, function, address);

	for (; address < MIN(range.end, function->end) && code_decode(&object->code, address, &insn);
	     address = insn_end(&insn)) {
		if (is_diversion(object, &insn))
			is_diverted = true;
		else if (!is_diverted && !insn.pad)
			break;
		else if (insn.flow == FLOW_JUMP || insn.flow == FLOW_INDIRECT_JUMP ||
			 insn.flow == FLOW_RETURN)
			return insn_end(&insn);
	}
	return is_diverted ? address : skip_copied(object, range.start);
}

bool diversion_covers(const struct object *object, uint64_t address)
{
	return diversion_skip(object, (struct address_range){address, UINT64_MAX}) != address;
}

bool diversion_repeats_exit(const struct object *object, uint64_t address)
{
	unsigned length = object->machine->fixed_length;
	enum insn_flow flow = code_outline(&object->code, address).flow;
	struct insn before;

	return length && (flow == FLOW_RETURN || flow == FLOW_INDIRECT_JUMP) &&
	       code_decode(&object->code, address - length, &before) && is_diversion(object, &before);
}

bool diversion_is_stub(const struct object *object, uint64_t address)
{
	const struct start *covering = object_extent(object, address).covering;

	return covering && covering->holds_detours;
}
