/* The unwind entries of a repair: each is as it was, or has only such changes as the audit can then prove. */
#include "rewrite/survey/view.h"
#include "rewrite/verify/verifier.h"

struct entry_check {
	struct verifier *verifier;
	struct unwinding old;
	struct unwinding new;
};

static void must_prove(struct verifier *verifier, uint64_t start, uint64_t end)
{
	if (verifier->unproven.count && vector_last(&verifier->unproven)->end == start)
		vector_last(&verifier->unproven)->end = end;
	else
		vector_push(&verifier->unproven, (struct address_range){start, end});
}

static const struct cfi_kept_rule *next_untracked(const struct verifier *verifier,
						  const struct cfi_kept_row *row, uint32_t *index)
{
	unsigned return_column = image_abi(verifier->old->image)->return_address_column;

	while (*index < row->rule_count)
		if (!column_is_tracked(verifier->old->machine, return_column, row->rules[(*index)++].reg))
			return &row->rules[*index - 1];
	return NULL;
}

/* What no audit could prove must stay as it was. */
static bool keeps_untracked(const struct verifier *verifier, const struct cfi_kept_row *old,
			    const struct cfi_kept_row *new)
{
	for (uint32_t old_index = 0, new_index = 0;;) {
		const struct cfi_kept_rule *old_rule = next_untracked(verifier, old, &old_index);
		const struct cfi_kept_rule *new_rule = next_untracked(verifier, new, &new_index);

		if (!old_rule || !new_rule)
			return old_rule == new_rule && old->args_size == new->args_size;
		if (old_rule->reg != new_rule->reg || !cfi_rule_equal(&old_rule->rule, &new_rule->rule))
			return false;
	}
}

static bool load_new_rows(struct entry_check *check, const struct cfi_fde *fde)
{
	const struct binary *new = check->verifier->new;

	return (cfi_fde_cie(&new->table, fde)->return_address_register ==
			image_abi(new->image)->return_address_column &&
		verifier_is_plain_program(cfi_fde_instructions(&new->table, fde)) &&
		unwinding_load(&check->new, new, fde)) ||
	       verifier_fault(check->verifier, FAULT_UNWIND, fde->start,
			      "the unwind entry is not one that every unwinder reads");
}

/* Whether the old row at `address` was one to be mended. Lowers `end` to where that changes. */
static bool was_to_be_mended(const struct survey *survey, uint64_t address, uint64_t *end)
{
	size_t next = sorted_count_below(SORTED(&survey->rows), address + 1);
	bool is_within = next && address < survey->rows.items[next - 1].end;

	if (is_within || next < survey->rows.count)
		*end = MIN(*end,
			   is_within ? survey->rows.items[next - 1].end : survey->rows.items[next].start);
	return is_within && !survey->rows.items[next - 1].is_for_signing;
}

/* The jump after a new pad runs before the instruction that the pad replaced. verify_repaired_code() checks
 * its row. */
static bool is_jump_after_pad(const struct verifier *verifier, uint64_t start, uint64_t end)
{
	const struct pad_site *pad = sorted_find(SORTED(&verifier->survey->pads), start - WORD_SIZE);

	return pad && pad->needs_stub && end == start + WORD_SIZE &&
	       verifier->new->recognizer->is_idle(binary_word(verifier->new, pad->address)) &&
	       sorted_find(SORTED(&verifier->patches), pad->address) &&
	       sorted_find(SORTED(&verifier->patches), start);
}

static void check_mended_rows(struct entry_check *check, const struct cfi_fde *old, const struct cfi_fde *new)
{
	struct verifier *verifier = check->verifier;

	if (!unwinding_load(&check->old, verifier->old, old)) {
		verifier_fault(verifier, FAULT_UNWIND, old->start,
			       "an unwind entry that cannot be read has changed");
		return;
	}
	if (!load_new_rows(check, new))
		return;
	verifier->verification->additions.mended_entries++;
	for (uint64_t address = old->start, end; address < old->end; address = end) {
		const struct cfi_kept_row *old_row = cfi_timeline_at(&check->old.timeline, address);
		const struct cfi_kept_row *new_row = cfi_timeline_at(&check->new.timeline, address);

		end = MIN(old->end, cfi_timeline_row_end(&check->old.timeline, old_row));
		end = MIN(end, cfi_timeline_row_end(&check->new.timeline, new_row));
		if ((!was_to_be_mended(verifier->survey, address, &end) &&
		     cfi_kept_row_equal(old_row, new_row)) ||
		    is_jump_after_pad(verifier, address, end))
			continue;
		must_prove(verifier, address, end);
		if (!keeps_untracked(verifier, old_row, new_row))
			verifier_fault(verifier, FAULT_UNWIND, address,
				       "a rule that cannot be proven has changed");
	}
}

static void check_old_entry(struct entry_check *check, const struct cfi_fde *old, const struct cfi_fde *new)
{
	struct verifier *verifier = check->verifier;

	if (old->end != new->end ||
	    (old->lsda != new->lsda &&
	     !(verifier->code && sorted_find(SORTED(&verifier->survey->rehandled), old->start))) ||
	    !verifier_same_cie(cfi_fde_cie(&verifier->old->table, old),
			       cfi_fde_cie(&verifier->new->table, new)))
		verifier_fault(verifier, FAULT_UNWIND, old->start,
			       "the range, the CIE or the exception table of an unwind entry has changed");
	else if (!verifier_same_program(verifier, old, new))
		check_mended_rows(check, old, new);
}

static bool is_plain_cie(const struct cfi_cie *cie)
{
	return cie->version == 1 && strcmp(cie->augmentation, cie->b_key ? "zRB" : "zR") == 0 &&
	       verifier_is_plain_program(cie->instructions);
}

static void check_added_entry(struct entry_check *check, const struct cfi_fde *fde)
{
	struct verifier *verifier = check->verifier;
	const struct missing_entry *missing = sorted_find(SORTED(&verifier->survey->missing), fde->start);

	if (!missing || missing->end != fde->end || !is_plain_cie(cfi_fde_cie(&verifier->new->table, fde))) {
		verifier_fault(verifier, FAULT_UNWIND, fde->start,
			       "an added unwind entry is not a plain one for code that lacked it");
		return;
	}
	if (!load_new_rows(check, fde))
		return;
	verifier->verification->additions.added_entries++;
	must_prove(verifier, fde->start, fde->end);
	vector_for_each (row, &check->new.timeline.rows)
		if (!keeps_untracked(verifier, &(struct cfi_kept_row){0}, row))
			verifier_fault(verifier, FAULT_UNWIND, row->start, "a rule cannot be proven");
}

/* verify_repaired_code() checks the rows. */
static void check_stub_entry(struct entry_check *check, const struct cfi_fde *fde)
{
	struct verifier *verifier = check->verifier;
	const struct cfi_table *table = &verifier->new->table;
	uint64_t start = fde > table->fdes.items && verifier_is_new_code(verifier, fde[-1].start)
				 ? fde[-1].end
				 : verifier->code->address;
	bool is_last = fde == vector_last(&table->fdes);

	if (fde->start != start || fde->end % WORD_SIZE || binary_word(verifier->new, start) != 0 ||
	    (is_last && fde->end != verifier->code->address + verifier->code->bytes.size) ||
	    !is_plain_cie(cfi_fde_cie(table, fde)))
		verifier_fault(verifier, FAULT_UNWIND, fde->start,
			       "plain unwind entries do not cover the added code exactly");
	else
		load_new_rows(check, fde);
}

static void check_entries(struct entry_check *check)
{
	struct verifier *verifier = check->verifier;
	const struct cfi_table *old = &verifier->old->table;
	size_t matched = 0;

	vector_for_each (fde, &verifier->new->table.fdes) {
		if (matched < old->fdes.count && old->fdes.items[matched].start < fde->start)
			break;
		if (matched < old->fdes.count && old->fdes.items[matched].start == fde->start)
			check_old_entry(check, &old->fdes.items[matched++], fde);
		else if (verifier_is_new_code(verifier, fde->start))
			check_stub_entry(check, fde);
		else
			check_added_entry(check, fde);
	}
	if (matched < old->fdes.count)
		verifier_fault(verifier, FAULT_UNWIND, old->fdes.items[matched].start,
			       "an unwind entry is gone");
}

struct span verifier_cleared_table(const struct verifier *verifier)
{
	const struct cfi_section *old = binary_registered_table(verifier->old);

	if (!verifier->survey || !old)
		return (struct span){0};

	struct span bytes =
		span_slice(image_bytes_at(verifier->new->image, old->address), 0, old->bytes.size);

	return span_is_zero(bytes) ? bytes : (struct span){0};
}

void verify_repaired_tables(struct verifier *verifier)
{
	const struct additions *additions = &verifier->verification->additions;
	struct entry_check check = {.verifier = verifier};

	check_entries(&check);
	unwinding_deinit(&check.old);
	unwinding_deinit(&check.new);
	if ((additions->mended_entries || verifier->code) && binary_registered_table(verifier->old) &&
	    !verifier_cleared_table(verifier).size)
		verifier_fault(verifier, FAULT_UNWIND, 0,
			       "the program still hands its old table to the unwinder");
	if (!verifier->verification->faults.count)
		verifier_check_lookup(verifier, additions->mended_entries || additions->added_entries ||
							verifier->code);
}
