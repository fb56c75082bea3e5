/* Functions that depend on their own addresses or bytes, and so stay whole where they are. */
#include "base/memory.h"
#include "base/sorted.h"
#include "rewrite/layout/plan.h"
#include "rewrite/survey/watched.h"
#include "rewrite/verify/code_reads.h"

static void refuse_at(struct plan *plan, uint64_t address, enum reason reason)
{
	const struct cfi_table *table = &plan->binary->table;
	const struct cfi_fde *fde = cfi_table_find(table, address);

	if (fde)
		plan->fde_reasons[fde - table->fdes.items] = reason;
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

static void find_watched_code(struct plan *plan)
{
	CLEANUP(watched_code_deinit) struct watched_code watched;

	watched_code_find(&watched, plan->binary, &plan->pointers);
	vector_for_each (range, &watched.ranges) {
		if (range->watcher == WATCHER_PROBE)
			vector_push(&plan->probes, range->start);
		else
			refuse_at(plan, range->start,
				  range->watcher == WATCHER_RSEQ ? REASON_RSEQ : REASON_PATCHABLE);
	}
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
	find_watched_code(plan);
	find_start_up_code(plan);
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

static bool has_known_personality(const struct plan *plan, const struct cfi_fde *fde)
{
	const struct cfi_cie *cie = cfi_fde_cie(&plan->binary->table, fde);

	return cfi_personality_is_known(cie->personality ? personality_name(plan, cie) : NULL);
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
