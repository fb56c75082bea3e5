#include "discover/no_return.h"

#include "discover/callee_names.h"
#include "discover/callees.h"
#include "discover/thunks.h"

enum answer {
	UNDECIDED,
	RETURNS,
	NEVER_RETURNS
};

enum {
	WALK_STRIDE = 256,
	LONGEST_GUESSED_CALLEE = 8192, /* bytes; callees that nothing declares may all share their code */
	LONGEST_PADDING = 128
};

static enum answer answer_by_name(const char *name)
{
	return name && callee_name_never_returns(name) ? NEVER_RETURNS : RETURNS;
}

static enum answer known_answer(const struct program *program, uint64_t address)
{
	if (address_set_has(&program->returning, address))
		return RETURNS;
	if (address_set_has(&program->not_returning, address))
		return NEVER_RETURNS;
	if (code_at(program->code, address).size)
		return UNDECIDED;
	return answer_by_name(object_import_at(program->object, address));
}

/* Gives UNDECIDED when the slot leads to `*target` in this file, and that decides it. */
static enum answer answer_for_slot(const struct object *object, uint64_t address, uint64_t *target)
{
	struct slot slot = object_slot(object, address);

	/* A variable that starts out pointing at exit() may be changed. */
	if (!slot.kind || slot.kind == SLOT_RESOLVED ||
	    (slot.kind == SLOT_POINTER && !object_is_read_only(object, address, address)))
		return RETURNS;
	*target = slot.target;
	return code_area_at(&object->code, slot.target) ? UNDECIDED : answer_by_name(slot.name);
}

static void add_path(struct return_finder *finder, uint32_t question, uint64_t address)
{
	uint64_t key = (uint64_t)question << 32 | (uint32_t)address;
	uint64_t *walked = map_insert(&finder->walked, key);

	if (!*walked)
		vector_push(&finder->ready, (struct open_path){address, question, 0});
	*walked = true;
}

static void conclude_returns(struct return_finder *finder, uint32_t index)
{
	struct open_question *question = &finder->questions.items[index];

	question->returns = true;
	for (uint32_t next = question->first_waiting; next;
	     next = finder->waiting.items[next - 1].next_waiting)
		vector_push(&finder->ready, finder->waiting.items[next - 1]);
	question->first_waiting = 0;
}

/* A function that only throws may still catch its own exception and return. */
static void add_landing_pads(struct return_finder *finder, uint32_t question, const struct cfi_fde *fde)
{
	struct cfi_lsda lsda;
	struct cfi_call_site site;

	if (fde && object_open_handlers(finder->program->object, fde, &lsda))
		while (cfi_lsda_next(&lsda, &site) && site.start < fde->end)
			if (site.landing_pad && site.action)
				add_path(finder, question, site.landing_pad);
}

static uint32_t open_question(struct return_finder *finder, uint64_t address)
{
	const struct program *program = finder->program;
	uint64_t *number = map_insert(&finder->question_by_address, address);

	if (*number)
		return (uint32_t)*number - 1;

	/* The code is cold, and can be on its way while the tables are searched. */
	__builtin_prefetch(code_at(program->code, address).data);

	uint32_t index = (uint32_t)finder->questions.count;
	struct open_question question = {.address = address,
					 .extent = object_extent(program->object, address)};

	*number = index + 1;
	vector_push(&finder->questions, question);
	if (question.extent.start)
		add_landing_pads(finder, index, question.extent.start->fde);
	add_path(finder, index, address);
	return index;
}

/* Whether the path can go on past a call now. If that is undecided, it goes on when the callee returns. */
static bool pass_call(struct return_finder *finder, uint64_t callee, struct open_path after)
{
	enum answer answer = known_answer(finder->program, callee);

	if (answer != UNDECIDED)
		return answer == RETURNS;

	uint32_t index = open_question(finder, callee);
	struct open_question *question = &finder->questions.items[index];

	if (question->returns)
		return true;
	after.next_waiting = question->first_waiting;
	vector_push(&finder->waiting, after);
	question->first_waiting = (uint32_t)finder->waiting.count;
	return false;
}

static bool pass_slot(struct return_finder *finder, uint64_t slot, struct open_path after)
{
	uint64_t target;
	enum answer answer = answer_for_slot(finder->program->object, slot, &target);

	return answer == UNDECIDED ? pass_call(finder, target, after) : answer == RETURNS;
}

static void leave_through_slot(struct return_finder *finder, uint32_t question, uint64_t slot)
{
	if (pass_slot(finder, slot, (struct open_path){0, question, 0}))
		conclude_returns(finder, question);
}

static bool is_within(const struct open_question *question, uint64_t address)
{
	return address >= question->address && address < question->extent.limit;
}

static void follow_jump(struct return_finder *finder, uint32_t index, uint64_t target)
{
	const struct program *program = finder->program;

	if (is_within(&finder->questions.items[index], target)) {
		add_path(finder, index, target);
		return;
	}

	const struct start *covering = object_extent(program->object, target).covering;

	if (covering && covering->claims_part)
		add_path(finder, index, target);
	else if (pass_call(finder, target, (struct open_path){0, index, 0}))
		conclude_returns(finder, index);
}

/* The slot of a branch that names it outright, or of the stub that the question is about. */
static uint64_t slot_of_branch(const struct program *program, const struct open_question *question,
			       uint64_t address)
{
	struct insn branch;

	code_decode(program->code, address, &branch);
	if (branch.target_reg == REG_MEMORY)
		return callee_slot(&branch, &branch);
	if (branch.flow != FLOW_INDIRECT_JUMP)
		return 0;
	return callee_stub_slot(program->object, question->address);
}

/* Handles one instruction that is more than a step to the next; returns whether the path goes on. */
static bool walk_over(struct return_finder *finder, uint32_t index, uint64_t address,
		      struct insn_outline insn, uint64_t limit)
{
	const struct program *program = finder->program;
	struct open_path after = {address + insn.length, index, 0};
	bool may_stop = insn.flow == FLOW_CALL || insn.flow == FLOW_INDIRECT_CALL || insn.flow == FLOW_TRAP;
	struct insn trap;

	/* A compiler ends a function with a call only if that never returns. */
	if (may_stop && limit - after.address < LONGEST_PADDING &&
	    code_skip_padding(program->code, after.address, limit) == limit)
		return false;
	/* A retpoline ends in an endless loop that never runs. */
	if (thunk_entered_by(program->object, insn.flow, insn.target).is_retpoline) {
		leave_through_slot(finder, index,
				   callee_stub_slot(program->object, finder->questions.items[index].address));
		return false;
	}
	switch (insn.flow) {
	case FLOW_JUMP:
	case FLOW_BRANCH:
		follow_jump(finder, index, insn.target);
		return insn.flow == FLOW_BRANCH;
	case FLOW_CALL:
		return pass_call(finder, insn.target, after);
	case FLOW_INDIRECT_CALL:
		return pass_slot(finder, slot_of_branch(program, &finder->questions.items[index], address),
				 after);
	case FLOW_INDIRECT_JUMP:
		leave_through_slot(finder, index,
				   slot_of_branch(program, &finder->questions.items[index], address));
		return false;
	case FLOW_TRAP:
		return code_decode(program->code, address, &trap) && program->machine->is_breakpoint(&trap);
	default:
		conclude_returns(finder, index);
		return false;
	}
}

static void walk(struct return_finder *finder, struct open_path path)
{
	const struct program *program = finder->program;
	const struct open_question *question = &finder->questions.items[path.question];
	struct span bytes = code_at(program->code, path.address);
	uint64_t limit = is_within(question, path.address)
				 ? question->extent.limit
				 : object_extent(program->object, path.address).limit;
	uint64_t end = limit;

	if (!question->extent.start && is_within(question, path.address))
		end = MIN(limit, question->address + LONGEST_GUESSED_CALLEE);
	size_t size = path.address < end ? MIN(bytes.size, end - path.address) : 0;

	for (size_t offset = 0; offset < size;) {
		if (program->machine->straight_length)
			offset += program->machine->straight_length(bytes.data + offset, size - offset);
		if (offset == size)
			break;

		uint64_t address = path.address + offset;
		struct insn_outline insn =
			program->machine->outline(bytes.data + offset, bytes.size - offset, address);

		offset += insn.length;
		if (insn.flow == FLOW_NEXT)
			continue;
		if (!walk_over(finder, path.question, address, insn, limit))
			return;
		/* Registering the way on, now and then, keeps the walks from covering the same code again and
		 * again. */
		if (insn.flow == FLOW_BRANCH && (path.address ^ address) >= WALK_STRIDE) {
			add_path(finder, path.question, path.address + offset);
			return;
		}
	}
	/* It is a tail call that returned, or the path runs on into other code. */
	conclude_returns(finder, path.question);
}

bool call_returns(struct return_finder *finder, uint64_t callee)
{
	const struct program *program = finder->program;
	enum answer answer = known_answer(program, callee);

	if (answer != UNDECIDED)
		return answer == RETURNS;
	finder->questions.count = 0;
	finder->waiting.count = 0;
	map_clear(&finder->question_by_address);
	map_clear(&finder->walked);

	open_question(finder, callee);
	while (finder->ready.count) {
		struct open_path path = vector_pop(&finder->ready);

		if (finder->questions.items[path.question].returns)
			continue;
		if (path.address)
			walk(finder, path);
		else
			conclude_returns(finder, path.question);
	}
	vector_for_each (question, &finder->questions)
		address_set_add(question->returns ? &program->returning : &program->not_returning,
				question->address);
	return finder->questions.items[0].returns;
}

bool call_through_slot_returns(struct return_finder *finder, uint64_t slot)
{
	uint64_t target;
	enum answer answer = answer_for_slot(finder->program->object, slot, &target);

	return answer == UNDECIDED ? call_returns(finder, target) : answer == RETURNS;
}

void return_finder_deinit(struct return_finder *finder)
{
	vector_deinit(&finder->questions);
	vector_deinit(&finder->ready);
	vector_deinit(&finder->waiting);
	map_deinit(&finder->question_by_address);
	map_deinit(&finder->walked);
}
