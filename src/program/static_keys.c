/* The Linux kernel's static keys: branches that are patched in and out, and are listed in __jump_table. */
#include "program/builder.h"

#include "program/seeds.h"

/* Two offsets, each from its own field, and the key. */
enum {
	ENTRY_SIZE = 16
};

void seeds_find_patched_jumps(struct program *program)
{
	const struct section *table = image_find_section(program->image, "__jump_table");

	for (size_t offset = 0; table && offset + ENTRY_SIZE <= table->bytes.size; offset += ENTRY_SIZE) {
		struct cursor cursor =
			image_cursor(program->image, span_slice(table->bytes, offset, ENTRY_SIZE));
		uint64_t entry = table->header.sh_addr + offset;
		uint64_t site = entry + (uint64_t)cursor_signed(&cursor, sizeof(int32_t));
		uint64_t target = entry + sizeof(int32_t) + (uint64_t)cursor_signed(&cursor, sizeof(int32_t));

		vector_push(&program->patched_jumps, (struct patched_jump){site, target});
	}
	sorted_sort(SORTED(&program->patched_jumps));
}

bool static_keys_follow(struct function_builder *builder, uint32_t index, struct path_state state)
{
	const struct insn *insn = &builder->insns.items[index];
	const struct patched_jump *jump =
		sorted_find(SORTED(&builder->program->patched_jumps), insn->address);

	if (!jump || (insn->op != OP_NOP && insn->flow != FLOW_JUMP))
		return false;
	vector_push(&builder->pending, (struct pending_edge){jump->target, index, EDGE_TAKEN, state});
	vector_push(&builder->pending, (struct pending_edge){insn_end(insn), index, EDGE_NEXT, state});
	return true;
}
