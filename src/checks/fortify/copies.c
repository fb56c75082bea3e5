#include "checks/fortify/copies.h"

#include "checks/fortify/imports.h"

/* Compilers set up an argument close to its call. */
enum {
	MOST_LOOKED_BACK = 32
};

/* The address that the straight code before `call` puts in `reg`, or 0. */
static uint64_t fixed_address(const struct graph *graph, const struct insn *call, unsigned reg)
{
	const struct insn *first = block_first(graph, graph_block_of(graph, call));
	uint64_t offset = 0;

	for (const struct insn *insn = call; insn > first && call - insn < MOST_LOOKED_BACK;) {
		if (insn_is_call(--insn))
			return 0;
		if (!regset_has(insn->writes, reg))
			continue;
		if (insn->dst != reg)
			return 0;
		if (insn->op == OP_ADDRESS || insn->op == OP_CONSTANT)
			return (uint64_t)insn->immediate + offset;
		if (insn->op == OP_ADD && insn->src2 == REG_NONE)
			offset += (uint64_t)insn->immediate;
		else if (insn->op != OP_COPY || insn->shift)
			return 0;
		reg = insn->src;
		if (reg >= REG_GENERAL_COUNT)
			return 0;
	}
	return 0;
}

static bool is_variable(const struct image *image, uint64_t address)
{
	vector_for_each (segment, &image->segments) {
		const GElf_Phdr *header = &segment->header;

		if (header->p_type == PT_LOAD && header->p_flags & PF_W &&
		    address - header->p_vaddr < header->p_memsz)
			return true;
	}
	return false;
}

static bool targets_fixed_place(struct function_audit *audit, const struct insn *call)
{
	unsigned target = audit->machine->first_argument;
	uint64_t address = fixed_address(audit->graph, call, target);

	if (address)
		return is_variable(audit->audit->image, address);

	const struct frame_analysis *frames = audit_frames(audit);

	/* The other bases are those of alloca(), whose size only level 3 knows. */
	return frames && frame_register(frame_before(frames, call), target).base == FRAME_CFA;
}

bool fortify_copies_to_fixed_place(struct function_audit *audit)
{
	const struct graph *graph = audit->graph;

	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++) {
		if (!insn_is_call(insn) && graph_exit_at(graph, insn) != BLOCK_TAIL_CALLS)
			continue;

		const char *name = callee_name_of_call(audit->object, graph, insn);

		if (name && fortify_is_plain_copy(name) && targets_fixed_place(audit, insn))
			return true;
	}
	return false;
}
