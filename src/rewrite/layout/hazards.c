/* Functions that depend on their own addresses or bytes, and so stay whole where they are. */
#include "base/memory.h"
#include "base/sorted.h"
#include "rewrite/layout/plan.h"
#include "rewrite/survey/watched.h"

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

/* Some linkers give the PLT an entry. Tracers and hooking libraries expect its stubs as they are. */
static void find_linker_stubs(struct plan *plan)
{
	vector_for_each (section, &plan->binary->image->sections)
		if (string_starts_with(section->name, ".plt"))
			refuse_at(plan, section->header.sh_addr, REASON_NO_UNWIND_ENTRY);
}

void hazards_find(struct plan *plan, const struct optimize_request *request)
{
	const struct cfi_table *table = &plan->binary->table;
	uint64_t covered = 0;

	plan->fde_reasons = memory_zeroed(table->fdes.count + 1, sizeof *plan->fde_reasons);
	for (size_t i = 0; i < table->fdes.count; i++) {
		const struct cfi_fde *fde = &table->fdes.items[i];
		bool overlaps =
			fde->start < covered || (i + 1 < table->fdes.count && fde[1].start < fde->end);

		if (overlaps || !binary_code_of(plan->binary, fde).size)
			plan->fde_reasons[i] = REASON_UNWIND_ENTRY;
		else if (plan->study->is_read[i])
			plan->fde_reasons[i] = REASON_READ_AS_DATA;
		covered = MAX(covered, fde->end);
	}
	find_watched_code(plan);
	find_linker_stubs(plan);
	find_start_up_code(plan);
	for (size_t i = 0; i < request->skipped_count; i++)
		refuse_at(plan, request->skipped[i], REASON_REQUESTED);
}

static bool precedes_abort_handler(const struct plan *plan, const struct insn *insn)
{
	return insn->flow == FLOW_TRAP && insn->length >= WORD_SIZE &&
	       binary_word(plan->binary, insn_end(insn) - WORD_SIZE) == plan->binary->matcher->rseq_signature;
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
	if (precedes_abort_handler(plan, insn))
		return REASON_RSEQ;
	if (insn->flow == FLOW_CALL && insn_target(insn) != function->start &&
	    hot_function_holds(function, insn_target(insn)))
		return REASON_USES_OWN_ADDRESS;
	return REASON_NONE;
}

/* Stripping can remove the section that lists these. Loops are aligned with nops too, but later. */
static bool starts_with_nops(const struct plan *plan, const struct insn *insns, size_t count)
{
	size_t first = insns[0].op == OP_PAD;
	size_t next = first;

	while (next < count && insns[next].op == OP_NOP)
		next++;
	return next < count &&
	       insns[next].address - insns[first].address > plan->binary->machine->fixed_length;
}

static bool starts_instruction(const struct hot_function *function, const struct insn *insns, size_t count,
			       uint64_t address)
{
	return !hot_function_holds(function, address) || sorted_find(insns, count, sizeof *insns, address);
}

/* Old C libraries jump over a lock prefix. A branch that goes astray in another way shows data. */
static bool branches_into_instruction(const struct hot_function *function, const struct insn *insns,
				      size_t count)
{
	for (const struct insn *insn = insns; insn < insns + count; insn++)
		if (flow_is_direct(insn->flow) &&
		    !starts_instruction(function, insns, count, insn_target(insn)))
			return true;
	return false;
}

static bool unwinds_by_instruction(const struct hot_function *function, const struct insn *insns,
				   size_t count, const struct unwinding *unwinding)
{
	vector_for_each (row, &unwinding->timeline.rows)
		if (!starts_instruction(function, insns, count, row->start))
			return false;
	vector_for_each (site, &unwinding->handlers.sites)
		if (!starts_instruction(function, insns, count, site->start) ||
		    !starts_instruction(function, insns, count, site->end))
			return false;
	return !unwinding->timeline.may_read_pc;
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
				const struct insn *insns, size_t count, struct unwinding *unwinding)
{
	for (size_t i = 0; i < count; i++) {
		enum reason reason = hazard_of_instruction(plan, function, &insns[i]);

		if (reason)
			return reason;
	}
	if (starts_with_nops(plan, insns, count))
		return REASON_PATCHABLE;
	if (is_marked_as_data(plan, function) || branches_into_instruction(function, insns, count))
		return REASON_UNKNOWN_INSTRUCTION;
	if (!has_known_personality(plan, function->fde))
		return REASON_PERSONALITY;
	if (cfi_fde_cie(&plan->binary->table, function->fde)->signal_frame ||
	    !unwinding_load(unwinding, plan->binary, function->fde) ||
	    !unwinds_by_instruction(function, insns, count, unwinding))
		return REASON_UNWIND_ENTRY;
	return REASON_NONE;
}
