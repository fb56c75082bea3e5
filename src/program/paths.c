#include "program/paths.h"

void paths_init(struct paths *paths, const struct machine *machine)
{
	*paths = (struct paths){
		.machine = machine,
		.link = regset_of(machine->link_register),
		.frame = regset_of(machine->stack_pointer) | regset_of(machine->frame_pointer),
	};
}

void paths_reset(struct paths *paths)
{
	paths->changes.count = 0;
	paths->disagree = false;
	paths->breaks_usual_form = false;
	paths->authenticates = false;
	paths->key = KEY_NONE;
}

void paths_deinit(struct paths *paths)
{
	vector_deinit(&paths->changes);
}

void paths_enter(struct paths *paths, struct path_state state, uint32_t index)
{
	paths->disagree |= state.stack.sp == STACK_UNKNOWN;
	vector_push(&paths->changes, (struct path_change){index, state});
}

void paths_join(struct paths *paths, struct path_state state, uint32_t index)
{
	const struct path_change *first = sorted_floor(SORTED(&paths->changes), index);

	paths->disagree |= state.stack.sp == STACK_UNKNOWN || state.stack.sp != first->state.stack.sp ||
			   state.stack.fp != first->state.stack.fp ||
			   state.is_signed != first->state.is_signed;
}

static void change_signing(struct paths *paths, struct path_state *state, const struct insn *insn, bool signs)
{
	if (paths->key == KEY_NONE)
		paths->key = insn->key;
	paths->breaks_usual_form |= state->is_signed == signs || insn->key != paths->key ||
				    insn->src2 != paths->machine->stack_pointer || state->stack.sp != 0;
	paths->authenticates |= !signs;
	state->is_signed = signs;
}

static void step_link_register(struct paths *paths, struct path_state *state, const struct insn *insn)
{
	if ((insn->op == OP_SIGN || insn->op == OP_AUTHENTICATE) &&
	    insn->dst == paths->machine->link_register)
		change_signing(paths, state, insn, insn->op == OP_SIGN);
	else
		paths->breaks_usual_form |= !state->is_signed || insn->op == OP_STRIP;
}

void paths_step(struct paths *paths, struct path_state *state, const struct insn *insn, uint32_t index)
{
	if (insn->flow == FLOW_RETURN) {
		if (insn_authenticates(insn))
			change_signing(paths, state, insn, false);
		paths->breaks_usual_form |= insn->target_reg != paths->machine->link_register;
		return;
	}
	if ((insn->reads | insn->writes) & paths->link)
		step_link_register(paths, state, insn);
	if (insn->writes & paths->frame)
		stack_position_step(paths->machine, &state->stack, insn);
	if (!insn_is_call(insn))
		vector_push(&paths->changes, (struct path_change){index + 1, *state});
}

enum return_form paths_return_form(const struct paths *paths)
{
	if (paths->machine->link_register == REG_NONE || paths->breaks_usual_form)
		return RETURN_UNUSUAL;
	if (paths->key == KEY_NONE)
		return RETURN_UNTOUCHED;
	return paths->authenticates && !paths->disagree ? RETURN_SIGNED : RETURN_UNUSUAL;
}
