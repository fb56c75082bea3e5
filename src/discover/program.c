#include "discover/program.h"

#include "discover/callees.h"

static void note_final_call(struct program *program, uint64_t end, unsigned length)
{
	struct insn_outline outline = code_outline(program->code, end - length);
	struct insn call;

	if (outline.length != length)
		return;
	if (outline.flow == FLOW_CALL)
		map_insert(&program->final_callees, outline.target);
	else if (outline.flow == FLOW_INDIRECT_CALL && code_decode(program->code, end - length, &call) &&
		 callee_slot(&call, &call))
		map_insert(&program->final_callees, callee_slot(&call, &call));
}

void program_init(struct program *program, const struct object *object, bool takes_shortcuts)
{
	*program =
		(struct program){object, object->machine, &object->code, .takes_shortcuts = takes_shortcuts};
	address_set_init_for_starts(&program->entries, program->code);
	address_set_init_for_starts(&program->called, program->code);
	address_set_init_for_starts(&program->jumped_to, program->code);
	address_set_init_for_starts(&program->owned_parts, program->code);
	address_set_init_for_starts(&program->returning, program->code);
	address_set_init_for_starts(&program->not_returning, program->code);
	address_set_init_for_starts(&program->ordinary, program->code);
	vector_for_each (start, &object->starts)
		for (const uint8_t *length = program->machine->call_lengths; start->fde && *length; length++)
			if (start->end - start->address >= *length)
				note_final_call(program, start->end, *length);
}

void program_deinit(struct program *program)
{
	address_set_deinit(&program->entries);
	address_set_deinit(&program->called);
	address_set_deinit(&program->jumped_to);
	address_set_deinit(&program->owned_parts);
	address_set_deinit(&program->returning);
	address_set_deinit(&program->not_returning);
	address_set_deinit(&program->ordinary);
	map_deinit(&program->final_callees);
}
