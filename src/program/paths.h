/*
 * What tracing learns about a function on its way, at no further cost. It follows one path to each
 * instruction, and compares the others with it where they join. If all agree, as they do in nearly all
 * compiled code, then what held on that one path holds on every path, and no solver needs to run.
 * For use inside this folder.
 */
#pragma once

#include "program/function.h"
#include "program/stack_position.h"

struct path_state {
	struct stack_position stack;
	bool is_signed; /* the link register was signed, and has not been authenticated since */
};

#define PATH_AT_ENTRY ((struct path_state){STACK_AT_ENTRY, false})
#define PATH_UNKNOWN ((struct path_state){{STACK_UNKNOWN, STACK_UNKNOWN}, false})

struct path_change {
	uint64_t first_insn; /* the index from which on the state holds */
	struct path_state state;
};

struct paths {
	const struct machine *machine;
	regset link;  /* the link register, if the machine has one */
	regset frame; /* sp and the frame pointer */
	VECTOR(struct path_change) changes;
	bool disagree; /* somewhere two paths differ, or sp is not known where a path branches or joins */
	bool breaks_usual_form;
	bool authenticates;
	enum insn_key key; /* KEY_NONE until something is signed */
};

void paths_init(struct paths *paths, const struct machine *machine);
/* Forgets the last function. */
void paths_reset(struct paths *paths);
void paths_deinit(struct paths *paths);

/* Whether paths_step() must see this instruction; it must also see every return. */
static inline bool paths_watch(const struct paths *paths, const struct insn *insn)
{
	return ((insn->reads | insn->writes) & paths->link) | (insn->writes & paths->frame);
}

/* A path starts on new code, whose first instruction will have this index. */
void paths_enter(struct paths *paths, struct path_state state, uint32_t index);
/* A path ends at an instruction that an earlier one has reached. */
void paths_join(struct paths *paths, struct path_state state, uint32_t index);
void paths_step(struct paths *paths, struct path_state *state, const struct insn *insn, uint32_t index);

/* The same as paths_step() for a direct call; it overwrites the link register. */
static inline void paths_call(struct paths *paths, struct path_state state)
{
	paths->breaks_usual_form |= !state.is_signed;
}

/* A path leaves by a return or a tail call, with this state after its last instruction. */
static inline void paths_leave(struct paths *paths, struct path_state state)
{
	paths->breaks_usual_form |= state.is_signed;
}

enum return_form paths_return_form(const struct paths *paths);
