/* Functions that depend on their own addresses or bytes, and so stay whole where they are. */
#include "base/memory.h"
#include "base/sorted.h"
#include "elf/note.h"
#include "rewrite/layout/plan.h"
#include "rewrite/verify/code_reads.h"

enum {
	RSEQ_DESCRIPTOR_SIZE = 32,
	RSEQ_FLAG_LIMIT = 8,
	RSEQ_MAX_LENGTH = 1 << 16,
	NOTE_STAPSDT = 3,
};

static void refuse_at(struct plan *plan, uint64_t address, enum reason reason)
{
	const struct cfi_table *table = &plan->binary->table;
	const struct cfi_fde *fde = cfi_table_find(table, address);

	if (fde)
		plan->fde_reasons[fde - table->fdes.items] = reason;
}

/* A struct rseq_cs is {version 0, flags, start, length, abort handler}, and aligned to its size. */
static void find_restartable_sequences(struct plan *plan, const struct region *region)
{
	const struct image *image = plan->binary->image;
	size_t first = align_up(region->address, RSEQ_DESCRIPTOR_SIZE) - region->address;

	for (size_t at = first; range_fits(at, RSEQ_DESCRIPTOR_SIZE, region->bytes.size);
	     at += RSEQ_DESCRIPTOR_SIZE) {
		const uint8_t *bytes = region->bytes.data + at;
		uint64_t length = load_unsigned(bytes + 16, 8, false);
		uint64_t start;
		uint64_t handler;

		if (read_word(bytes) == 0 && read_word(bytes + 4) < RSEQ_FLAG_LIMIT && length &&
		    length < RSEQ_MAX_LENGTH && length % WORD_SIZE == 0 &&
		    pointers_read(&plan->pointers, image, region->address + at + 8, &start) &&
		    pointers_read(&plan->pointers, image, region->address + at + 24, &handler) &&
		    binary_word(plan->binary, handler - WORD_SIZE) ==
			    plan->binary->recognizer->rseq_signature)
			refuse_at(plan, start, REASON_RSEQ);
	}
}

static void refuse_listed(struct plan *plan, uint64_t table, uint64_t size, enum reason reason)
{
	const struct image *image = plan->binary->image;
	uint64_t entry;

	size = MIN(size, image_bytes_at(image, table).size);
	for (size_t at = 0; at < size; at += image->pointer_size)
		if (pointers_read(&plan->pointers, image, table + at, &entry))
			refuse_at(plan, entry, reason);
}

static void refuse_section(struct plan *plan, const char *name, enum reason reason)
{
	const struct section *section = image_find_section(plan->binary->image, name);

	if (section)
		refuse_listed(plan, section->header.sh_addr, section->bytes.size, reason);
}

/* A copy of the toolchain's start-up code would look like the program's own, to `audit` for one. */
static void find_start_up_code(struct plan *plan)
{
	const struct image *image = plan->binary->image;

	refuse_section(plan, ".init_array", REASON_START_UP);
	refuse_section(plan, ".fini_array", REASON_START_UP);
	refuse_listed(plan, image_dynamic_value(image, DT_INIT_ARRAY),
		      image_dynamic_value(image, DT_INIT_ARRAYSZ), REASON_START_UP);
	refuse_listed(plan, image_dynamic_value(image, DT_FINI_ARRAY),
		      image_dynamic_value(image, DT_FINI_ARRAYSZ), REASON_START_UP);
}

/* Tracers put their breakpoints at these addresses. */
static void find_probes(struct plan *plan)
{
	struct note_reader reader = {.image = plan->binary->image};
	struct note note;

	while (note_next(&reader, &note))
		if (note_has_owner(&note, "stapsdt") && note.type == NOTE_STAPSDT &&
		    note.description.size >= 8)
			vector_push(&plan->probes, load_unsigned(note.description.data, 8, false));
	sorted_sort(SORTED(&plan->probes));
}

void hazards_find(struct plan *plan, const struct optimize_request *request)
{
	const struct cfi_table *table = &plan->binary->table;
	AUTO_FREE bool *is_read = code_reads_find(plan->binary);
	uint64_t covered = 0;

	plan->fde_reasons = memory_zeroed(table->fdes.count + 1, sizeof *plan->fde_reasons);
	for (size_t i = 0; i < table->fdes.count; i++) {
		const struct cfi_fde *fde = &table->fdes.items[i];
		bool overlaps =
			fde->start < covered || (i + 1 < table->fdes.count && fde[1].start < fde->end);

		if (overlaps || !binary_code_of(plan->binary, fde).size)
			plan->fde_reasons[i] = REASON_UNWIND_ENTRY;
		else if (is_read[i])
			plan->fde_reasons[i] = REASON_READ_AS_DATA;
		covered = MAX(covered, fde->end);
	}
	vector_for_each (region, &plan->binary->image->regions)
		find_restartable_sequences(plan, region);
	refuse_section(plan, "__patchable_function_entries", REASON_PATCHABLE);
	find_start_up_code(plan);
	find_probes(plan);
	for (size_t i = 0; i < request->skipped_count; i++)
		refuse_at(plan, request->skipped[i], REASON_REQUESTED);
}

static enum reason hazard_of_instruction(const struct plan *plan, const struct hot_function *function,
					 const struct insn *insn)
{
	if (insn->flow == FLOW_UNKNOWN)
		return REASON_UNKNOWN_INSTRUCTION;
	if (insn->op == OP_SYSTEM_CALL)
		return REASON_SYSTEM_CALL;
	if (insn->attributes & INSN_PC_MODIFIER)
		return REASON_PAUTH_LR;
	if (insn->flow == FLOW_TRAP &&
	    hot_function_word(function, insn->address) == plan->binary->recognizer->rseq_signature)
		return REASON_RSEQ;
	if (insn->flow == FLOW_CALL && insn_target(insn) != function->start &&
	    hot_function_holds(function, insn_target(insn)))
		return REASON_USES_OWN_ADDRESS;
	return REASON_NONE;
}

/* Stripping can remove the section that lists these. Loops are aligned with nops too, but later. */
static bool starts_with_nops(const struct hot_function *function, const struct insn *insns)
{
	size_t first = insns[0].op == OP_PAD;

	return function->code.size > (first + 2) * WORD_SIZE && insns[first].op == OP_NOP &&
	       insns[first + 1].op == OP_NOP;
}

static bool is_marked_as_data(const struct plan *plan, const struct hot_function *function)
{
	const struct symbols *symbols = plan->symbols;

	for (size_t i = sorted_count_below(SORTED(&symbols->by_address), function->start);
	     i < symbols->by_address.count &&
	     hot_function_holds(function, symbols->by_address.items[i].address);
	     i++) {
		const struct symbol *symbol = &symbols->by_address.items[i];

		if (symbol->type == STT_OBJECT || (symbol_is_mapping(symbol) && symbol->name[1] == 'd'))
			return true;
	}
	return false;
}

/* NULL if the file does not tell. */
static const char *personality_name(const struct plan *plan, const struct cfi_cie *cie)
{
	uint64_t address = cie->personality;

	if (cie->personality_encoding & DW_EH_PE_indirect) {
		const struct pointer *pointer = pointers_at(&plan->pointers, address);

		if (pointer && pointer->name)
			return pointer->name;
		if (!pointers_read(&plan->pointers, plan->binary->image, cie->personality, &address))
			return NULL;
	}

	const struct symbol *symbol = symbols_at(plan->symbols, address);

	return symbol ? symbol->name : NULL;
}

/* One that has no name is trusted if its table reads as the common format. */
static bool has_known_personality(const struct plan *plan, const struct cfi_fde *fde)
{
	static const char *const known[] = {
		"__gxx_personality_v0",  "__gcc_personality_v0", "rust_eh_personality",
		"__gnat_personality_v0", "__gdc_personality_v0", "__gnu_objc_personality_v0",
	};
	const struct cfi_cie *cie = cfi_fde_cie(&plan->binary->table, fde);
	const char *name = cie->personality ? personality_name(plan, cie) : NULL;

	for (size_t i = 0; name && i < ARRAY_LENGTH(known); i++)
		if (strstr(name, known[i]))
			return true;
	return !name;
}

enum reason hazards_of_function(const struct plan *plan, const struct hot_function *function,
				const struct insn *insns, struct unwinding *unwinding)
{
	for (size_t i = 0; i < function->code.size / WORD_SIZE; i++) {
		enum reason reason = hazard_of_instruction(plan, function, &insns[i]);

		if (reason)
			return reason;
	}
	if (starts_with_nops(function, insns))
		return REASON_PATCHABLE;
	if (is_marked_as_data(plan, function))
		return REASON_UNKNOWN_INSTRUCTION;
	if (!has_known_personality(plan, function->fde))
		return REASON_PERSONALITY;
	if (cfi_fde_cie(&plan->binary->table, function->fde)->signal_frame ||
	    !unwinding_load(unwinding, plan->binary, function->fde))
		return REASON_UNWIND_ENTRY;
	return REASON_NONE;
}
