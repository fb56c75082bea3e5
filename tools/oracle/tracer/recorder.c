#include "recorder.h"

#include "rows.h"

#include <err.h>

enum {
	MAX_CALLS = 1 << 16
};

struct call {
	struct caller_state caller;
	struct site *entry;
	bool signature_is_zero; /* so the return address looks the same whether or not it is signed */
};

static struct call calls[MAX_CALLS];
static size_t depth;
static struct site *previous;

static struct call *innermost(void)
{
	return depth ? &calls[depth - 1] : NULL;
}

static void enter_call(struct site *entry)
{
	if (depth == MAX_CALLS)
		errx(2, "more than %d calls are in progress", MAX_CALLS);

	struct call *call = &calls[depth++];

	*call = (struct call){.entry = entry};
	call->caller.cfa = register_value(machine.stack_pointer) + machine.call_push_size;
	call->caller.return_address = previous->pc + previous->instruction.size;
	for (size_t i = 0; i < machine.preserved_count; i++)
		call->caller.preserved[i] = register_value(machine.preserved[i].number);
}

/* Outlined code and private routines change such registers by agreement, so no table could restore them. */
static void return_from_call(void)
{
	const struct call *call = &calls[--depth];

	for (size_t i = 0; i < machine.preserved_count; i++)
		if (register_value(machine.preserved[i].number) != call->caller.preserved[i])
			call->entry->handed_back_changed |= 1U << i;
}

/* Ends the calls whose frames the stack pointer has left, and gives the outermost of them. */
static const struct call *leave_calls(uint64_t sp)
{
	const struct call *left = NULL;

	while (depth && innermost()->caller.cfa <= sp)
		left = &calls[--depth];
	return left;
}

static void follow_return(const struct site *target)
{
	if (depth && innermost()->caller.return_address == target->pc) {
		return_from_call();
		return;
	}

	/* A return thunk drops its own call, and returns for the function that jumped to it. */
	const struct call *left = leave_calls(register_value(machine.stack_pointer));

	if (!left || left->caller.return_address != target->pc)
		site_add_branch(previous, target, BRANCH_LEAVE);
}

static void follow_indirect_jump(const struct site *target)
{
	uint64_t sp = register_value(machine.stack_pointer);
	const struct caller_state *caller = depth ? &innermost()->caller : NULL;
	/* Where calls push nothing, a tail call also has sp at the CFA. */
	bool leaves = caller && (sp + machine.call_push_size > caller->cfa ||
				 (sp == caller->cfa && target->pc == caller->return_address));

	if (leaves)
		leave_calls(sp);
	site_add_branch(previous, target, leaves ? BRANCH_LEAVE : BRANCH_JUMP);
}

static void follow_next(const struct site *site)
{
	/* A repeated string instruction stays in place. Anything else is a signal, which hides the truth. */
	if (site != previous && site->pc != previous->pc + previous->instruction.size)
		depth = 0;
	if (depth && previous->instruction.signs_return_address)
		innermost()->signature_is_zero =
			!(register_value(machine.link_register) & ~machine.address_mask);
}

static void follow_flow(struct site *site)
{
	switch (previous->instruction.flow) {
	case FLOW_NEXT:
		follow_next(site);
		break;
	case FLOW_DIRECT_JUMP:
		break;
	case FLOW_INDIRECT_CALL:
		site_add_branch(previous, site, BRANCH_CALL);
		enter_call(site);
		break;
	case FLOW_DIRECT_CALL:
		enter_call(site);
		break;
	case FLOW_INDIRECT_JUMP:
		follow_indirect_jump(site);
		break;
	case FLOW_RETURN:
		follow_return(site);
		break;
	}
}

static uint32_t differences(const struct caller_state *claimed, const struct caller_state *truth)
{
	uint32_t faults = 0;

	/* All else is found from the CFA, so it would be wrong too. */
	if (claimed->cfa != truth->cfa)
		return FAULT_CFA;
	if ((claimed->return_address & machine.address_mask) != truth->return_address)
		faults |= FAULT_RETURN_ADDRESS;
	for (size_t i = 0; i < machine.preserved_count; i++)
		if (claimed->preserved[i] != truth->preserved[i])
			faults |= 1U << i;
	return faults;
}

static void compare(struct site *site, const struct caller_state *claimed)
{
	const struct call *call = innermost();
	uint32_t faults = differences(claimed, &call->caller);

	if (faults) {
		if (!site->faults)
			site->entry = call->entry;
		site->faults |= faults;
		if (depth < 2 || differences(claimed, &calls[depth - 2].caller))
			site->is_wrong_for_outer = true;
	}
	if (faults & (FAULT_CFA | FAULT_RETURN_ADDRESS))
		return;
	if (claimed->return_address & ~machine.address_mask)
		site->saw_signed = true;
	else if (!call->signature_is_zero)
		site->saw_plain = true;
}

static enum comparison try_row(struct site *site)
{
	struct caller_state claimed;

	if (!site->row)
		return NO_ROW;
	if (!depth)
		return NO_CALLER;

	enum unwound unwound = row_unwind(site->row, &claimed);

	if (unwound != UNWOUND)
		return unwound == UNWOUND_OUTERMOST ? NO_CALLER : UNSUPPORTED;
	compare(site, &claimed);
	return COMPARED;
}

void recorder_visit(struct site *site)
{
	if (previous)
		follow_flow(site);
	previous = site;

	enum comparison comparison = try_row(site);

	if (comparison > site->comparison)
		site->comparison = comparison;
}
