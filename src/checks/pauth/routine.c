#include "checks/pauth/routine.h"

#include "base/map.h"
#include "discover/callees.h"

enum {
	LONGEST_ROUTINE = 64 /* instructions */
};

/* The number of instructions up to the first return or jump; 0 if there is a branch before it. */
static uint32_t straight_length(const struct object *object, uint64_t address)
{
	struct span bytes = code_at(&object->code, address);
	size_t offset = 0;

	for (uint32_t count = 1; count <= LONGEST_ROUTINE && offset < bytes.size; count++) {
		struct insn_outline insn =
			object->machine->outline(bytes.data + offset, bytes.size - offset, address + offset);

		if (insn.flow == FLOW_RETURN || insn.flow == FLOW_INDIRECT_JUMP || insn.flow == FLOW_JUMP)
			return count;
		if (insn.flow != FLOW_NEXT && insn.flow != FLOW_CALL && insn.flow != FLOW_INDIRECT_CALL)
			return 0;
		offset += insn.length;
	}
	return 0;
}

static bool is_public(const struct object *object, uint64_t address)
{
	return object_is_public(object, address) || address == object->entry_point ||
	       sorted_find(SORTED(&object->stored), address) || callee_stub_slot(object, address);
}

/* Code after a jump could come back, and run these instructions with other values. */
static bool is_whole_function(const struct object *object, const struct insn *first, const struct insn *last)
{
	const struct start *start = object_start_at(object, first->address);

	if (!start || !start->end)
		return last->flow == FLOW_RETURN;
	if (last->flow == FLOW_JUMP && insn_target(last) >= start->address && insn_target(last) < start->end)
		return false;
	return start->end == insn_end(last);
}

struct routine routine_read(const struct object *object, uint64_t address, struct arena *arena)
{
	uint32_t count = straight_length(object, address);

	if (count == 0 || is_public(object, address))
		return (struct routine){0};

	struct insn *insns = arena_new(arena, struct insn, count);

	for (uint32_t i = 0; i < count; i++) {
		if (!code_decode(&object->code, address, &insns[i]) || insns[i].flow == FLOW_UNKNOWN)
			return (struct routine){0};
		address = insn_end(&insns[i]);
	}
	return (struct routine){insns, is_whole_function(object, insns, &insns[count - 1]) ? count : 0};
}

/* The outlined function that holds `address`, or 0. */
static uint64_t routine_around(const struct audit *audit, uint64_t address, struct arena *scratch)
{
	uint64_t start = exploration_function_at(&audit->exploration, address);

	arena_reset(scratch);

	struct routine routine = routine_read(&audit->object, start, scratch);

	return routine.count && address <= routine.insns[routine.count - 1].address ? start : 0;
}

/* Whether the file shows every way into the routine, so that its callers' findings are all there are. */
static bool has_only_known_callers(const struct audit *audit, uint64_t start)
{
	return (address_set_has(&audit->program.called, start) ||
		address_set_has(&audit->program.jumped_to, start)) &&
	       !sorted_find(SORTED(&audit->exploration.references), start);
}

/* Of the findings at one address, the one from the first function is kept, whichever thread made it. */
static void choose_findings(struct audit *audit, bool (*depends_on_caller)(const struct rule *rule),
			    struct map *chosen)
{
	struct arena scratch = {0};

	vector_for_each (finding, &audit->log.findings) {
		uint64_t start = depends_on_caller(finding->rule)
					 ? routine_around(audit, finding->address, &scratch)
					 : 0;

		if (!start)
			continue;

		uint64_t *choice = map_insert(chosen, finding->address);

		if (finding->function_address == start && has_only_known_callers(audit, start))
			continue;
		if (!*choice || finding->function_address + 1 < *choice)
			*choice = finding->function_address + 1;
	}
	arena_deinit(&scratch);
}

void routine_settle_findings(struct audit *audit, bool (*depends_on_caller)(const struct rule *rule))
{
	struct map chosen = {0}; /* by address in a routine: one past the chosen function, or 0 */
	size_t kept = 0;

	choose_findings(audit, depends_on_caller, &chosen);
	vector_for_each (finding, &audit->log.findings) {
		uint64_t *choice =
			depends_on_caller(finding->rule) ? map_find(&chosen, finding->address) : NULL;

		if (choice && *choice != finding->function_address + 1)
			continue;
		if (choice) {
			finding->function_address =
				exploration_function_at(&audit->exploration, finding->address);
			*choice = 0;
		}
		audit->log.findings.items[kept++] = *finding;
	}
	audit->log.findings.count = kept;
	map_deinit(&chosen);
}
