#include "rewrite/edit/assembler.h"

enum {
	/* Each longer branch can push one more out of reach. After these rounds, none stays short. */
	PATIENT_ROUNDS = 12,
};

static uint64_t here(const struct assembler *assembler)
{
	return assembler->address + assembler->code.bytes.count;
}

static uint64_t target_of(const struct assembler *assembler, const struct edit *edit)
{
	if (edit->label != NO_LABEL)
		return assembler->edits.items[edit->label].address;
	return edit->is_late ? assembler->limit : edit->target;
}

static struct branch branch_of(const struct edit *edit)
{
	return (struct branch){edit->bytes, edit->inverts, edit->form == BRANCH_SHORT};
}

static void note_excerpt(struct assembler *assembler, struct excerpt excerpt)
{
	struct copies *copies = &assembler->copies;
	bool is_first = copies->excerpts.count == vector_last(&copies->functions)->first_excerpt;
	struct excerpt *last = is_first ? NULL : vector_last(&copies->excerpts);

	if (last && last->is_parallel && excerpt.is_parallel && last->origin + last->size == excerpt.origin)
		last->size += excerpt.size;
	else
		vector_push(&copies->excerpts, excerpt);
}

/* For the code from `start` up to here. */
static void note_origin(struct assembler *assembler, uint64_t start, const struct edit *edit)
{
	uint32_t size = here(assembler) - start;
	bool is_parallel = edit->kind != EDIT_INSERT && edit->kind != EDIT_BRANCH && size == edit->bytes.size;

	note_excerpt(assembler, (struct excerpt){start, edit->origin, size, is_parallel, 0});
}

static void encode_transfer(const struct mover *mover, struct buffer *code, const struct edit *edit,
			    uint64_t target)
{
	if (edit->kind == EDIT_CALL)
		mover->call(code, edit->address, edit->bytes, target);
	else
		mover->branch(code, edit->address, branch_of(edit), target);
}

/* Writes the one instruction of an edit that names its target. */
static void write_transfer(struct assembler *assembler, struct edit edit)
{
	edit.address = here(assembler);
	encode_transfer(assembler->mover, &assembler->code, &edit, target_of(assembler, &edit));
	if (edit.is_late)
		vector_push(&assembler->late, edit);
}

static void write_far_jump(struct assembler *assembler, struct edit *edit)
{
	struct edit jump = *edit;

	jump.bytes = (struct span){0};
	edit->far_jump = here(assembler);
	write_transfer(assembler, jump);
}

static void write_branch(struct assembler *assembler, struct edit *edit)
{
	struct branch test = branch_of(edit);

	if (edit->form == BRANCH_TO_STUB) {
		assembler->mover->branch(&assembler->code, edit->address, test, edit->far_jump);
		vector_push(&assembler->stubs, edit - assembler->edits.items);
	} else if (edit->form == BRANCH_OVER_JUMP) {
		test.inverts = !test.inverts;
		assembler->mover->branch(&assembler->code, edit->address, test, edit[1].address);
		write_far_jump(assembler, edit);
	} else {
		write_transfer(assembler, *edit);
	}
}

static void write_stubs(struct assembler *assembler)
{
	vector_for_each (index, &assembler->stubs) {
		struct edit *edit = &assembler->edits.items[*index];

		write_far_jump(assembler, edit);
		note_origin(assembler, edit->far_jump, edit);
	}
	assembler->stubs.count = 0;
}

static void write_counter(struct assembler *assembler, const struct edit *edit)
{
	struct counter_part parts[MOST_COUNTER_PARTS];
	uint64_t address = edit->address;
	size_t count =
		assembler->mover->count(&assembler->code, address, edit->target, edit->keeps_flags, parts);

	for (size_t i = 0; i < count; address += parts[i++].size)
		note_excerpt(assembler, (struct excerpt){address, edit->origin, parts[i].size, false,
							 parts[i].stack_use});
}

/* Instructions that were neighbours before stay so. */
static bool needs_separation(const struct assembler *assembler, const struct edit *edit)
{
	bool follows_neighbour = edit > assembler->edits.items && edit[-1].kind == EDIT_COPY &&
				 edit[-1].origin + edit[-1].bytes.size == edit->origin;

	if (!assembler->mover->must_separate || follows_neighbour)
		return false;
	return assembler->mover->must_separate(buffer_span(&assembler->code), edit->bytes);
}

static void write_edit(struct assembler *assembler, struct edit *edit)
{
	const struct mover *mover = assembler->mover;

	edit->address = here(assembler);
	switch (edit->kind) {
	case EDIT_COPY:
		if (needs_separation(assembler, edit))
			buffer_append(&assembler->code, mover->nop.data, mover->nop.size);
		/* fall through */
	case EDIT_INSERT:
		buffer_append(&assembler->code, edit->bytes.data, edit->bytes.size);
		break;
	case EDIT_MOVE:
		mover->copy(&assembler->code, edit->address, edit->bytes, edit->origin);
		break;
	case EDIT_CALL:
		write_transfer(assembler, *edit);
		break;
	case EDIT_BRANCH:
		write_branch(assembler, edit);
		break;
	case EDIT_COUNT:
		write_counter(assembler, edit);
		return;
	}
	note_origin(assembler, edit->address, edit);
}

/* Forward branches get the addresses of the round before. Sizes depend only on forms, and on what precedes.
 */
static void write_function(struct assembler *assembler, size_t late_before)
{
	struct function_copy *copy = vector_last(&assembler->copies.functions);

	assembler->code.bytes.count = copy->start - assembler->address;
	assembler->copies.excerpts.count = copy->first_excerpt;
	assembler->late.count = late_before;
	vector_for_each (edit, &assembler->edits) {
		write_edit(assembler, edit);
		if (edit->ends_path)
			write_stubs(assembler);
	}
	copy->end = here(assembler);
	copy->excerpt_count = assembler->copies.excerpts.count - copy->first_excerpt;
}

/* The caller has made sure that a near jump reaches everything. */
static enum branch_form longest_form(const struct edit *edit)
{
	return edit->bytes.size ? BRANCH_OVER_JUMP : BRANCH_NEAR;
}

static bool lengthen_branches(struct assembler *assembler, bool is_patient)
{
	bool changed = false;

	vector_for_each (edit, &assembler->edits) {
		if (edit->kind != EDIT_BRANCH || edit->form == longest_form(edit))
			continue;

		uint64_t target = edit->form == BRANCH_TO_STUB ? edit->far_jump : target_of(assembler, edit);

		if ((edit->form == BRANCH_SHORT && (edit->is_late || !is_patient)) ||
		    !assembler->mover->reaches(edit->address, branch_of(edit), target)) {
			edit->form++;
			changed = true;
		}
	}
	return changed;
}

void assembler_add_function(struct assembler *assembler, uint64_t old_start, uint64_t old_end)
{
	size_t late_before = assembler->late.count;
	unsigned round = 0;

	vector_push(&assembler->copies.functions, (struct function_copy){
							  .start = here(assembler),
							  .old_start = old_start,
							  .old_end = old_end,
							  .first_excerpt = assembler->copies.excerpts.count,
						  });
	do
		write_function(assembler, late_before);
	while (lengthen_branches(assembler, round++ < PATIENT_ROUNDS));
	write_function(assembler, late_before);
}

void assembler_finish(struct assembler *assembler, uint64_t (*copy_of)(const void *context, uint64_t old),
		      const void *context)
{
	CLEANUP(buffer_deinit) struct buffer instruction = {0};

	vector_for_each (edit, &assembler->late) {
		instruction.bytes.count = 0;
		encode_transfer(assembler->mover, &instruction, edit, copy_of(context, edit->target));
		memcpy(assembler->code.bytes.items + (edit->address - assembler->address),
		       instruction.bytes.items, instruction.bytes.count);
	}
}

void assembler_deinit(struct assembler *assembler)
{
	vector_deinit(&assembler->edits);
	buffer_deinit(&assembler->code);
	copies_deinit(&assembler->copies);
	vector_deinit(&assembler->stubs);
	vector_deinit(&assembler->late);
}
