#include "report/audit/traits.h"

#include "base/number.h"
#include "base/text.h"
#include "checks/context.h"
#include "report/audit/identity.h"

#include <ctype.h>
#include <endian.h>

enum {
	OPENING_LENGTH = 24,   /* instructions */
	LONGEST_OPENING = 512, /* bytes */
	SHORTEST_TEXT = 2,
	LONGEST_TEXT = 40,
};

struct traits_finder {
	const struct program *program;
	const struct exploration *exploration;
	struct map uses_by_callee;
	struct map uses_by_slot;
};

/* Reads a function's instructions by address, up to the next function. That needs no graph. */
struct reading {
	const struct object *object;
	struct address_range rest;
	struct insn insn;
	uint64_t address; /* that it makes or reads, or 0 */
	regset holds_address;
	uint64_t addresses[REG_GENERAL_COUNT];
};

/* Only explored functions are read whole. They do not overlap, so the work cannot grow faster than the file.
 */
static struct reading reading_of(const struct traits_finder *finder, uint64_t function)
{
	const struct object *object = finder->program->object;
	struct address_range code = exploration_code_of(finder->exploration, object, function);

	if (!sorted_find(SORTED(&finder->exploration->functions), function))
		code.end = MIN(code.end, function + LONGEST_OPENING);
	return (struct reading){.object = object, .rest = code};
}

static bool is_in_frame(const struct reading *reading, unsigned reg)
{
	const struct machine *machine = reading->object->machine;

	return reg == machine->stack_pointer || reg == machine->frame_pointer;
}

/*
 * The address that the instruction makes or reads, or 0. GCC reaches many strings from one anchor:
 *
 *	adrp x20, .LANCHOR0
 *	add x22, x20, :lo12:.LANCHOR0
 *	add x0, x22, 0x760
 */
static uint64_t address_used(const struct reading *reading)
{
	const struct insn *insn = &reading->insn;
	const struct object *object = reading->object;

	if (insn->op == OP_ADDRESS)
		return insn_target(insn);
	if (insn->op == OP_ADD && insn->src2 == REG_NONE && regset_has(reading->holds_address, insn->src))
		return reading->addresses[insn->src] + (uint64_t)insn->immediate;
	if (insn->memory.kind && regset_has(reading->holds_address, insn->memory.base))
		return reading->addresses[insn->memory.base] + (uint64_t)insn->memory.offset;
	if (insn->memory.kind && insn->memory.base == REG_NONE)
		return (uint64_t)insn->memory.offset;
	if (insn->op == OP_CONSTANT && !object->is_relocated &&
	    object_bytes_at(object, insn_target(insn)).size)
		return insn_target(insn);
	return 0;
}

static void track_addresses(struct reading *reading)
{
	const struct insn *insn = &reading->insn;

	reading->address = address_used(reading);
	if (insn_is_call(insn))
		reading->holds_address &= reading->object->machine->callee_saved;
	/* An epilogue restores registers, but the code after it is reached with their addresses in place. */
	if (insn->op != OP_LOAD || !is_in_frame(reading, insn->memory.base))
		reading->holds_address &= ~insn->writes;
	if ((reading->address || insn->op == OP_ADDRESS) && !insn->memory.kind &&
	    insn->dst < REG_GENERAL_COUNT) {
		reading->holds_address |= regset_of(insn->dst);
		reading->addresses[insn->dst] = reading->address;
	}
}

/* Padding and protections are passed over, so that mending a function leaves it the same. */
static bool read_next(struct reading *reading)
{
	struct insn *insn = &reading->insn;

	do {
		if (reading->rest.start >= reading->rest.end ||
		    !code_decode(&reading->object->code, reading->rest.start, insn))
			return false;
		reading->rest.start = insn_end(insn);
	} while (insn->op == OP_NOP || insn->op == OP_PAD || insn->op == OP_SIGN ||
		 insn->op == OP_AUTHENTICATE || insn->flow == FLOW_TRAP);
	track_addresses(reading);
	return true;
}

/* A hash of the instruction without its registers and addresses, or 0 if it only moves values about. */
static uint64_t essence_of(const struct reading *reading)
{
	const struct insn *insn = &reading->insn;
	bool has_address = insn->flow != FLOW_NEXT || insn->op == OP_ADDRESS || reading->address;
	uint64_t number = (uint64_t)(insn->memory.kind ? insn->memory.offset : insn->immediate);

	if (insn->op == OP_COPY || insn->flow == FLOW_JUMP || is_in_frame(reading, insn->src) ||
	    is_in_frame(reading, insn->memory.base))
		return 0;
	return identity_combine(identity_combine(HASH_SEED, has_address ? 0 : number),
				(uint64_t)insn->op << 16 | insn->flow << 8 | insn->width);
}

static uint32_t make_use(uint64_t hash, enum use_kind kind)
{
	return ((uint32_t)(identity_combine(hash, kind) >> 32) & -USE_KINDS) | kind;
}

static uint32_t use_of_name(const char *name)
{
	return name ? make_use(identity_of_callee(name), USES_NAME) : 0;
}

/* A sum, so that the compiler may reorder the instructions. */
static uint32_t use_of_opening(const struct traits_finder *finder, uint64_t function)
{
	struct reading reading = reading_of(finder, function);
	uint64_t sum = 0;

	for (unsigned i = 0; i < OPENING_LENGTH && read_next(&reading) && reading.insn.flow != FLOW_RETURN;) {
		uint64_t essence = essence_of(&reading);

		sum += essence;
		i += essence != 0;
	}
	return make_use(sum, USES_CODE);
}

/* Only the names that stripping leaves count. */
static uint32_t use_of_function(struct traits_finder *finder, uint64_t function)
{
	const struct object *object = finder->program->object;
	uint64_t *use = map_insert(&finder->uses_by_callee, function);

	if (!*use)
		*use = use_of_name(object_is_public(object, function) ? object_name_at(object, function)
								      : object_import_at(object, function));
	if (!*use)
		*use = use_of_name(object_slot(object, callee_stub_slot(object, function)).name);
	if (!*use)
		*use = use_of_opening(finder, function);
	return (uint32_t)*use;
}

/* Rust's and Go's strings have no NUL, so a long one is known by its start. */
static uint32_t use_of_text(const struct object *object, uint64_t address)
{
	struct span bytes = object_bytes_at(object, address);
	size_t length = 0;

	while (length < MIN(bytes.size, LONGEST_TEXT) &&
	       (isprint(bytes.data[length]) || isspace(bytes.data[length])))
		length++;
	if (length < SHORTEST_TEXT || (length < MIN(bytes.size, LONGEST_TEXT) && bytes.data[length]))
		return 0;
	return make_use(hash_bytes(HASH_SEED, bytes.data, length), USES_TEXT);
}

static uint32_t use_of_address(struct traits_finder *finder, uint64_t address)
{
	return address_set_has(&finder->program->entries, address)
		       ? use_of_function(finder, address)
		       : use_of_text(finder->program->object, address);
}

static uint32_t use_of_slot(struct traits_finder *finder, uint64_t address)
{
	struct slot slot = object_slot(finder->program->object, address);

	if (!slot.kind)
		return 0;

	uint64_t *use = map_insert(&finder->uses_by_slot, address);

	if (!*use)
		*use = slot.name ? use_of_name(slot.name) : use_of_address(finder, slot.target);
	return (uint32_t)*use;
}

static uint32_t use_of_insn(struct traits_finder *finder, const struct reading *reading)
{
	const struct insn *insn = &reading->insn;
	const struct object *object = reading->object;
	uint64_t target = insn_target(insn);

	if (insn->flow == FLOW_CALL ||
	    (insn->flow == FLOW_JUMP && (address_set_has(&finder->program->entries, target) ||
					 address_range_has(object->stubs, target))))
		return use_of_function(finder, target);
	if (!reading->address || insn->attributes & INSN_PAGE)
		return 0;
	return insn->memory.kind ? use_of_slot(finder, reading->address)
				 : use_of_address(finder, reading->address);
}

static void add_use(struct traits *traits, uint32_t use)
{
	size_t place = 0;

	while (place < MOST_USES && traits->uses[place] && traits->uses[place] < use)
		place++;
	if (!use || place == MOST_USES || traits->uses[place] == use)
		return;
	memmove(&traits->uses[place + 1], &traits->uses[place], (MOST_USES - 1 - place) * sizeof use);
	traits->uses[place] = use;
}

static uint32_t use_of_neighbour(struct traits_finder *finder, size_t index)
{
	const struct exploration *exploration = finder->exploration;

	return index < exploration->functions.count
		       ? use_of_function(finder, exploration->functions.items[index])
		       : 0;
}

/* The sketch is a one-permutation MinHash: each bin keeps a byte of the highest hash that falls in it. */
static struct traits traits_of(struct traits_finder *finder, uint64_t function)
{
	size_t index = sorted_count_below(SORTED(&finder->exploration->functions), function);
	struct reading reading = reading_of(finder, function);
	struct traits traits = {
		.itself = use_of_function(finder, function),
		.neighbours = {use_of_neighbour(finder, index - 1), use_of_neighbour(finder, index + 1)},
	};
	uint64_t highest[SKETCH_SIZE] = {0};

	for (; read_next(&reading); traits.size++) {
		uint64_t essence = essence_of(&reading);
		uint64_t *bin = &highest[(essence >> 32) % SKETCH_SIZE];

		*bin = MAX(*bin, essence);
		add_use(&traits, use_of_insn(finder, &reading));
	}
	for (size_t i = 0; i < SKETCH_SIZE; i++)
		traits.sketch[i] = highest[i] ? (uint8_t)(1 + highest[i] % UINT8_MAX) : 0;
	return traits;
}

const struct traits **traits_find(const struct audit *audit, const struct audit_result *result,
				  struct arena *arena)
{
	const struct traits **by_finding = arena_new(arena, const struct traits *, result->findings.count);
	struct traits_finder finder = {.program = &audit->program, .exploration = &audit->exploration};
	CLEANUP(map_deinit) struct map seen = {0};

	vector_for_each (finding, &result->findings) {
		if (finding->whole_file || !audit->program.object ||
		    (*map_insert(&seen, finding->function_address))++)
			continue;

		struct traits traits = traits_of(&finder, finding->function_address);

		by_finding[finding - result->findings.items] = arena_copy(arena, &traits, 1, sizeof traits);
	}
	map_deinit(&finder.uses_by_callee);
	map_deinit(&finder.uses_by_slot);
	return by_finding;
}

static uint8_t *put_word(uint8_t *bytes, uint32_t word)
{
	uint32_t stored = htobe32(word);

	return mempcpy(bytes, &stored, sizeof stored);
}

/* The uses come last, as many as there are. */
struct span traits_to_bytes(const struct traits *traits, uint8_t bytes[sizeof *traits])
{
	uint8_t *end = put_word(bytes, traits->size);

	end = put_word(end, traits->itself);
	end = put_word(end, traits->neighbours[0]);
	end = put_word(end, traits->neighbours[1]);
	end = mempcpy(end, traits->sketch, SKETCH_SIZE);
	for (size_t i = 0; i < MOST_USES && traits->uses[i]; i++)
		end = put_word(end, traits->uses[i]);
	return (struct span){bytes, (size_t)(end - bytes)};
}

/* Takes `size` bytes' worth of digits off the text. */
static bool take_number(const char **text, size_t size, uint32_t *number)
{
	char digits[sizeof "ffffffff"] = {0};
	uint64_t value = 0;

	if (strnlen(*text, 2 * size) < 2 * size || !number_parse(memcpy(digits, *text, 2 * size), 16, &value))
		return false;
	*text += 2 * size;
	*number = (uint32_t)value;
	return true;
}

bool traits_from_text(struct traits *traits, const char *text)
{
	const size_t word = sizeof(uint32_t);
	uint32_t bin = 0;
	bool is_valid = take_number(&text, word, &traits->size) &&
			take_number(&text, word, &traits->itself) &&
			take_number(&text, word, &traits->neighbours[0]) &&
			take_number(&text, word, &traits->neighbours[1]);

	for (size_t i = 0; is_valid && i < SKETCH_SIZE; i++) {
		is_valid = take_number(&text, 1, &bin);
		traits->sketch[i] = (uint8_t)bin;
	}
	for (size_t i = 0; is_valid && *text && i < MOST_USES; i++)
		is_valid = take_number(&text, word, &traits->uses[i]);
	return is_valid && !*text;
}
