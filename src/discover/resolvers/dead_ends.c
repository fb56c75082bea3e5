/* Decides whether a path goes on after a call or a trap. See tests/discover/aarch64/flow-revived-call.s. */
#include "discover/diversion.h"
#include "discover/references.h"
#include "discover/resolvers/resolvers.h"
#include "discover/thunks.h"

enum {
	LONGEST_DEAD_CODE = 256 /* bytes */
};

static int compare_later_first(const void *left, const void *right)
{
	return compare_u64(((const struct dead_end *)right)->edge.to,
			   ((const struct dead_end *)left)->edge.to);
}

static void revive(struct tracer *tracer, const struct dead_end *end)
{
	tracer->store.exits.items[end->edge.from] = BLOCK_STAYS;
	trace_edge(tracer, end->edge);
}

/* A thunk, or a function within the same unwind entry. */
static bool starts_other_code(const struct tracer *tracer, uint64_t address)
{
	unsigned pad = code_pad_at(tracer->program->code, address);

	return thunk_at(tracer->object, address).flow || ((pad & LANDS_CALL) && !(pad & LANDS_JUMP));
}

struct escape_search {
	uint64_t address;
	bool escapes;
};

static void note_escape(void *context, const struct reference *reference)
{
	struct escape_search *search = context;

	search->escapes |= reference->kind == REFERENCE_ESCAPES && reference->target == search->address;
}

/* glibc's _start passes on the address of a wrapper for main, which lies behind its call of abort(). */
static bool is_passed_on(const struct tracer *tracer, uint64_t address)
{
	struct escape_search search = {.address = address};

	references_find(&tracer->function, true, note_escape, &search);
	return search.escapes;
}

/*
 * Without a size, what follows a stop is more likely the next function, unless this one's body soon goes on:
 *
 *		jne 1f
 *		call fatal
 *		...		// never runs
 *	1:	pop %rbx
 *
 * See tests/discover/x86_64/dead-code-without-size.s.
 */
static bool is_enclosed(const struct tracer *tracer, uint64_t address)
{
	for (uint64_t later = address; later - address < LONGEST_DEAD_CODE;
	     later += tracer->machine->insn_alignment) {
		uint32_t insn = store_find(&tracer->store, later);

		if (insn != NO_INSN)
			return function_position_before(&tracer->function, insn).stack.sp != 0;
		if (address_set_has(&tracer->program->entries, later))
			break;
	}
	return false;
}

/* No function starts by taking down a frame of just this size, or by jumping into it. */
static bool goes_on_in_frame(const struct tracer *tracer, uint64_t start, struct position position)
{
	int32_t depth = position.stack.sp;
	struct insn insn;

	if (depth == 0 || depth == STACK_UNKNOWN)
		return false;
	for (uint64_t address = start; address - start < LONGEST_DEAD_CODE; address = insn_end(&insn)) {
		if (!code_decode(tracer->program->code, address, &insn))
			return false;
		if (insn.flow != FLOW_NEXT && insn.flow != FLOW_BRANCH) {
			uint32_t joined = insn.flow == FLOW_JUMP
						  ? store_find(&tracer->store, insn_target(&insn))
						  : NO_INSN;

			return joined != NO_INSN &&
			       function_position_before(&tracer->function, joined).stack.sp ==
				       position.stack.sp;
		}
		position_step(tracer->machine, &position, &insn);
		if (position.stack.sp == 0 || position.stack.sp < depth)
			return position.stack.sp == 0;
	}
	return false;
}

/* glibc's _start calls abort(), in case __libc_start_main() should return. */
static bool is_last_resort(const struct tracer *tracer, uint64_t address)
{
	return tracer->function.address == tracer->object->entry_point &&
	       code_outline(tracer->program->code, address).flow == FLOW_CALL;
}

static bool is_own_dead_code(const struct tracer *tracer, const struct dead_end *end, uint64_t address)
{
	return is_enclosed(tracer, address) || goes_on_in_frame(tracer, address, end->edge.position) ||
	       is_last_resort(tracer, address);
}

/*
 * A compiler emits code after a call only if it thinks that the call returns, and the kernel's WARN() goes
 * on after its trap. The earliest goes first, since what it leads to may explain the code after a later one.
 */
bool resolve_dead_ends(struct tracer *tracer)
{
	bool revived = false;

	vector_sort(&tracer->open.dead_ends, compare_later_first);
	while (tracer->open.dead_ends.count && !has_new_jump(tracer)) {
		struct dead_end end = vector_pop(&tracer->open.dead_ends);
		uint64_t start = tracer_leftover_after(tracer, end.edge.to);
		bool is_trap = tracer_insn(tracer, end.edge.from)->flow == FLOW_TRAP;

		if (end.may_end_function && !(start && is_own_dead_code(tracer, &end, start)))
			continue;
		if (start && end.cause == STOP_PROVEN && is_passed_on(tracer, end.edge.to))
			continue;
		if (start && !starts_other_code(tracer, start) && !diversion_covers(tracer->object, start) &&
		    (!is_trap || claims_allow_jump(&tracer->claims, end.edge.to - 1, start))) {
			revive(tracer, &end);
			revived = true;
		} else if (end.cause != STOP_PROVEN) {
			tracer_push(tracer, &tracer->open.joining_ends, end);
		}
	}
	return revived;
}

/* The instruction that other paths reach and this one would run on to, or NO_INSN. */
static uint32_t find_join(const struct tracer *tracer, uint64_t address)
{
	uint64_t end = code_skip_padding(tracer->program->code, address, UINT64_MAX);

	while (address < end && !tracer_has(tracer, address))
		address += code_outline(tracer->program->code, address).length;
	return store_find(&tracer->store, address);
}

/*
 * Where other code goes on after the stop, the code shows whether this path can go on there too:
 *
 *		cbz x0, 1f
 *		bl fail
 *	1:	ret
 *
 * It can if both come with the same frame. A compiler that knows the callee not to return may place any
 * block after it, so for a foreign callee, whose code cannot contradict that, the claim stands.
 */
bool resolve_joining_ends(struct tracer *tracer)
{
	bool revived = false;

	while (tracer->open.joining_ends.count) {
		struct dead_end end = vector_pop(&tracer->open.joining_ends);
		uint32_t join = find_join(tracer, end.edge.to);

		if (join == NO_INSN)
			continue;

		struct position own = end.edge.position;
		struct position other = function_position_before(&tracer->function, join);

		if (own.stack.sp != other.stack.sp || own.is_signed != other.is_signed)
			continue;
		if (end.cause == STOP_FOREIGN || own.stack.sp == STACK_UNKNOWN) {
			if (own.stack.sp == 0)
				tracer_doubt(tracer, end.edge.from, "call is only claimed not to return");
			continue;
		}
		revive(tracer, &end);
		revived = true;
	}
	return revived;
}
