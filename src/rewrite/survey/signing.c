/* Whether one function can have its return address signed for as long as it has a frame. */
#include "flow/search.h"
#include "object/unwind_tables.h"
#include "rewrite/survey/surveyor.h"

static const char IS_SHOWN[] = "it uses its return address as a value";
static const char IS_LOST[] = "the return address was lost sight of";

struct signer {
	struct surveyor *surveyor;
	const struct function_audit *audit;
	const struct machine *machine;
	const struct frame_analysis *frames;
	uint8_t signing; /* of the copies that would be signed; the others have been stripped */
};

static bool has_frame(const struct signer *signer, const struct frame *frame)
{
	return !frame_value_equal(frame->registers[signer->machine->stack_pointer],
				  (struct frame_value){.base = FRAME_CFA});
}

static bool is_signed(const struct signer *signer, struct frame_value value)
{
	return value.base == FRAME_RETURN_ADDRESS && value.signing >= signer->signing;
}

static bool is_in_link_register(const struct signer *signer, const struct frame *frame)
{
	struct frame_value value = frame->registers[signer->machine->link_register];

	return value.base == FRAME_RETURN_ADDRESS && value.signing == signer->signing;
}

static unsigned count_saved_copies(const struct signer *signer, const struct frame *frame)
{
	struct frame_value sp = frame->registers[signer->machine->stack_pointer];
	unsigned count = 0;

	for (const struct frame_slot *slot = frame->slots; slot < frame->slots + frame->slot_count; slot++)
		count += is_signed(signer, slot->value) &&
			 (slot->address.base != sp.base || slot->address.offset >= sp.offset);
	return count;
}

/*
 * A copy is harmless if it only comes back, to be saved again after an outlined call or to be stripped:
 *
 *	mov x9, x30			mov x19, x30
 *	bl OUTLINED_FUNCTION_1		...
 *	mov x30, x9			mov x30, x19
 *					xpaclri
 */
static bool only_comes_back(const struct signer *signer, const struct insn *copy)
{
	const struct graph *graph = signer->audit->graph;
	unsigned link = signer->machine->link_register;
	struct search_results uses;
	struct search search;

	search_init(&search, graph, signer->audit->scratch);
	search_uses(&search, copy, copy->dst, 0, &uses);
	for (uint32_t i = 0; i < uses.count; i++) {
		const struct insn *use = uses.insns[i];

		if (use->op != OP_COPY || use->dst != link ||
		    !is_signed(signer, frame_before(signer->frames, use)->registers[copy->dst]))
			return false;
	}
	return uses.count && !uses.incomplete;
}

/* Whether the instruction lets the program see the signed address, as __builtin_return_address() may. */
static bool shows_signed_address(const struct signer *signer, const struct insn *insn,
				 const struct frame *after)
{
	const struct frame *before = frame_before(signer->frames, insn);
	unsigned link = signer->machine->link_register;
	bool reads = false;

	regset_for_each (reg, insn->reads & before->known & REGSET_GENERAL)
		reads |= is_signed(signer, before->registers[reg]);
	if (insn->op == OP_LOAD && after)
		regset_for_each (reg, insn->writes & ~regset_of(link) & REGSET_GENERAL)
			if (is_signed(signer, after->registers[reg]))
				return true;
	if (!reads || insn->op == OP_STRIP)
		return false;
	if (insn->op == OP_COPY)
		return insn->dst != link && !only_comes_back(signer, insn);
	return insn->op != OP_STORE || !frame_value_is_place(frame_address(before, insn)) || !after ||
	       count_saved_copies(signer, after) > 1;
}

static const char *add_step(struct signer *signer, const struct insn *insn, const struct frame *unframed,
			    bool signs)
{
	const struct machine *machine = signer->machine;

	if (insn->flow != FLOW_NEXT || !regset_has(insn->writes, machine->stack_pointer))
		return "its frame is not built and taken down by instructions of its own";
	if (!is_in_link_register(signer, unframed))
		return IS_LOST;
	if (!survey_can_move(signer->surveyor, insn))
		return "its code cannot be changed";
	vector_push(&signer->surveyor->survey->signing_steps,
		    (struct signing_step){
			    insn->address, signer->audit->function->address,
			    signs ? 0 : frame_before(signer->frames, insn)->intact & unframed->intact,
			    signs});
	return NULL;
}

static void add_framed(struct signer *signer, const struct insn *insn)
{
	struct surveyor *surveyor = signer->surveyor;
	uint64_t function = signer->audit->function->address;
	struct owned_range *last = surveyor->framed.count ? vector_last(&surveyor->framed) : NULL;

	if (last && last->function == function && last->end == insn->address)
		last->end = insn_end(insn);
	else
		vector_push(&surveyor->framed, (struct owned_range){insn->address, insn_end(insn), function});
}

/* `after` is NULL if control does not run on. Like those below, this gives NULL, or what is in the way. */
static const char *examine_insn(struct signer *signer, const struct insn *insn, const struct frame *after)
{
	const struct frame *before = frame_before(signer->frames, insn);
	bool is_framed = has_frame(signer, before);
	bool changes = after && after != before && has_frame(signer, after) != is_framed;

	if (is_framed)
		add_framed(signer, insn);
	if ((is_framed || changes) && shows_signed_address(signer, insn, after))
		return IS_SHOWN;
	if (changes)
		return add_step(signer, insn, is_framed ? after : before, !is_framed);
	if (!is_framed && insn->op == OP_LOAD && regset_has(insn->writes, signer->machine->link_register))
		return "it loads its return address while it has no frame";
	return NULL;
}

static const char *examine_exit(const struct signer *signer, const struct block *block)
{
	const struct insn *last = block_last(signer->audit->graph, block);
	const struct frame *frame = frame_before(signer->frames, last);

	if (has_frame(signer, frame) || regset_has(last->writes, signer->machine->stack_pointer))
		return "it leaves with another stack pointer than it began with";
	if (frame->registers[signer->machine->link_register].base != FRAME_RETURN_ADDRESS ||
	    (block->exit == BLOCK_RETURNS && last->target_reg != signer->machine->link_register))
		return IS_LOST;
	return NULL;
}

static const char *examine_block(struct signer *signer, const struct block *block)
{
	const struct graph *graph = signer->audit->graph;
	const struct insn *last = block_last(graph, block);
	const struct frame *after = NULL;
	const char *reason = NULL;

	if (block->ops & (OP_BIT(OP_SIGN) | OP_BIT(OP_AUTHENTICATE)) || insn_authenticates(last))
		return "it uses pointer authentication already";
	/* As in the unwinder's own last step, which counts on finding its frame as the compiler made it. */
	if (block->exit == BLOCK_DIES && last->flow == FLOW_INDIRECT_JUMP)
		return "it jumps to another stack";
	for (uint32_t i = 0; i < block->successor_count; i++) {
		const struct edge *edge = block_successor(graph, block, i);
		const struct frame *next = frame_before(signer->frames, edge_target(graph, edge));

		if (edge->kind == EDGE_NEXT)
			after = next;
		else if (has_frame(signer, next) != has_frame(signer, frame_before(signer->frames, last)))
			return "paths with and without a frame seem to meet";
	}
	for (const struct insn *insn = block_first(graph, block); !reason && insn <= last; insn++)
		reason = examine_insn(signer, insn,
				      insn == last ? after : frame_before(signer->frames, insn + 1));
	return !reason && exit_leaves(block->exit) ? examine_exit(signer, block) : reason;
}

/* Frames tell a stripped copy from the rest only if they start with a signed one. */
static void choose_frames(struct signer *signer, struct function_audit *audit)
{
	if (!(audit->graph->ops & OP_BIT(OP_STRIP))) {
		signer->frames = audit_frames(audit);
		return;
	}

	struct frame *entry = frame_at_call(audit->machine, audit->scratch);

	entry->registers[audit->machine->link_register].signing = signer->signing = FRAME_SIGNED;
	signer->frames = frame_analyse(audit->function, entry);
}

static const char *examine_function(struct signer *signer, const struct surveyed *surveyed)
{
	struct function_audit *audit = surveyed->audit;
	const struct function *function = audit->function;
	const struct image *image = signer->surveyor->survey->binary->image;
	const char *reason = NULL;

	if (function->incomplete || function->holes.count)
		return function->incomplete ? function->incomplete : function->holes.items[0].reason;
	if (!image->sections.count && !function->fde && unwind_tables_are_registered(image))
		return "the program may have an unwind table that cannot be found";
	if (function->fde && cfi_fde_cie(&audit->object->unwind, function->fde)->b_key)
		return "its unwind entry names the B key";
	choose_frames(signer, audit);
	if (!signer->frames)
		return TOO_COMPLEX.reason;
	for (uint32_t i = 0; !reason && i < audit->graph->block_count; i++)
		reason = examine_block(signer, &audit->graph->blocks[i]);
	return reason;
}

bool survey_signing_of(struct surveyor *surveyor, const struct surveyed *surveyed)
{
	struct survey *survey = surveyor->survey;
	struct signer signer = {surveyor, surveyed->audit, surveyed->audit->machine, NULL, FRAME_UNSIGNED};
	uint64_t function = surveyed->audit->function->address;
	size_t step_count = survey->signing_steps.count;
	size_t range_count = surveyor->framed.count;
	const char *reason = examine_function(&signer, surveyed);

	if (!reason && survey->signing_steps.count == step_count)
		reason = IS_LOST;
	if (!reason) {
		map_insert(&surveyor->signable, function);
		return true;
	}
	survey->signing_steps.count = step_count;
	surveyor->framed.count = range_count;
	survey_leave(survey, FIX_PAC_RET, function, function, reason);
	return false;
}
