/* Which instructions may be replaced by a jump to a stub. */
#include "rewrite/study/code_reads.h"
#include "rewrite/survey/surveyor.h"
#include "rewrite/survey/watched.h"

static void pin(struct surveyor *surveyor, const struct code *code, uint64_t start, uint64_t end)
{
	size_t size = MIN(end - start, code_at(code, start).size);

	if (size)
		address_set_add_range(&surveyor->pinned, (struct address_range){start, start + size});
}

void survey_find_pinned(struct surveyor *surveyor, const struct code *code)
{
	const struct binary *binary = surveyor->survey->binary;
	AUTO_FREE bool *is_read = code_reads_find(binary);
	CLEANUP(pointers_deinit) struct pointers pointers;
	CLEANUP(watched_code_deinit) struct watched_code watched;

	pointers_load(&pointers, binary->image);
	watched_code_find(&watched, binary, &pointers);
	address_set_init(&surveyor->pinned, code);
	vector_for_each (range, &watched.ranges)
		pin(surveyor, code, range->start, range->end);
	vector_for_each (fde, &binary->table.fdes)
		if (is_read[fde - binary->table.fdes.items])
			pin(surveyor, code, fde->start, fde->end);
}

/* With -fnon-call-exceptions, and in Ada, a faulting access throws too. */
static bool may_throw(const struct binary *binary, const struct cfi_fde *fde, const struct insn *insn)
{
	struct cfi_call_site site;
	struct cfi_lsda lsda;

	if (!fde || !fde->lsda || !insn->memory.kind || insn->memory.base == binary->machine->stack_pointer ||
	    insn->memory.base == binary->machine->frame_pointer)
		return false;
	if (!cfi_lsda_open(&lsda, &binary->table, fde, image_bytes_at(binary->image, fde->lsda)))
		return true;
	while (cfi_lsda_next(&lsda, &site) && site.start <= insn->address)
		if (insn->address < site.end)
			return site.landing_pad != 0;
	return lsda.damaged;
}

static bool keeps_meaning_elsewhere(const struct binary *binary, const struct insn *insn)
{
	uint32_t word = binary_word(binary, insn->address);

	if (insn_is_call(insn) || insn->flow == FLOW_TRAP || insn->flow == FLOW_UNKNOWN ||
	    insn->op == OP_SYSTEM_CALL || (insn->attributes & (INSN_EXCLUSIVE | INSN_PC_MODIFIER)))
		return false;
	if (insn->flow == FLOW_BRANCH)
		return binary->recognizer->compare_tests(word, word) == TESTS_AGREE;
	return !(insn->attributes & INSN_PC_RELATIVE) || insn->flow == FLOW_JUMP ||
	       (insn->op == OP_ADDRESS && insn->dst < REG_GENERAL_COUNT);
}

bool survey_can_move(const struct surveyor *surveyor, const struct insn *insn)
{
	const struct binary *binary = surveyor->survey->binary;
	const struct cfi_fde *fde = cfi_table_find(&binary->table, insn->address);
	const struct cfi_cie *cie = fde ? cfi_fde_cie(&binary->table, fde) : NULL;

	if (cie && (cie->signal_frame || cie->tagged_stack ||
		    cie->return_address_register != binary->machine->link_register))
		return false;
	return keeps_meaning_elsewhere(binary, insn) && !address_set_has(&surveyor->pinned, insn->address) &&
	       !may_throw(binary, fde, insn);
}
