/* A sign that is missed can only join two neighbouring causes, so these read straight on and follow no path.
 */
#include "causes/signs.h"

#include "discover/callees.h"

enum {
	LONGEST_PROLOGUE = 128 /* bytes */
};

bool signs_its_return_address(const struct object *object, struct address_range code)
{
	uint64_t end = MIN(code.end, code.start + LONGEST_PROLOGUE);
	struct insn insn;

	for (uint64_t at = code.start; at < end && code_decode(&object->code, at, &insn); at += insn.length)
		if (insn.op == OP_SIGN && insn.dst == object->machine->link_register)
			return true;
	return false;
}

bool starts_with_landing_pad(const struct object *object, struct address_range code)
{
	return code_pad_at(&object->code, code.start) != 0;
}

bool has_unwind_entry(const struct object *object, struct address_range code)
{
	return cfi_table_find(&object->unwind, code.start) != NULL;
}

bool calls_canary_failure(const struct object *object, struct address_range code)
{
	for (uint64_t at = code.start; at < code.end;) {
		struct insn_outline insn = code_outline(&object->code, at);
		const char *callee = insn.flow == FLOW_CALL ? callee_name(object, insn.target) : NULL;

		if (callee && string_starts_with(callee, "__stack_chk_fail"))
			return true;
		at += MAX(insn.length, 1);
	}
	return false;
}
