/* The unwind tables as wholes: the old entries are all there, and unwinders can find the new ones. */
#include "cfi/header.h"
#include "rewrite/sframe/check.h"
#include "rewrite/verify/verifier.h"

/* Records are padded with DW_CFA_nop, which is zero. */
static bool same_instructions(struct span old, struct span new)
{
	if (!spans_equal(old, span_slice(new, 0, old.size)))
		return false;
	for (size_t i = old.size; i < new.size; i++)
		if (new.data[i] != DW_CFA_nop)
			return false;
	return true;
}

bool verifier_same_cie(const struct cfi_cie *old, const struct cfi_cie *new)
{
	return old->version == new->version && old->code_alignment == new->code_alignment &&
	       old->data_alignment == new->data_alignment &&
	       old->return_address_register == new->return_address_register &&
	       old->personality == new->personality &&
	       !((old->personality_encoding ^ new->personality_encoding) & DW_EH_PE_indirect) &&
	       old->signal_frame == new->signal_frame && old->b_key == new->b_key &&
	       old->tagged_stack ==
		       new->tagged_stack &&same_instructions(old->instructions, new->instructions);
}

/* DW_CFA_set_loc holds a pointer, so the same bytes can give other rows at another address. */
static bool same_row_bounds(const struct verifier *verifier, const struct cfi_fde *old,
			    const struct cfi_fde *new)
{
	struct cfi_rows *old_rows = verifier->old->scratch;
	struct cfi_rows *new_rows = verifier->new->scratch;

	cfi_rows_begin(old_rows, &verifier->old->table, old);
	cfi_rows_begin(new_rows, &verifier->new->table, new);
	while (cfi_rows_next(old_rows))
		if (!cfi_rows_next(new_rows) || old_rows->row.end != new_rows->row.end)
			return false;
	return true;
}

bool verifier_same_program(const struct verifier *verifier, const struct cfi_fde *old,
			   const struct cfi_fde *new)
{
	struct span instructions = cfi_fde_instructions(&verifier->old->table, old);

	return same_instructions(instructions, cfi_fde_instructions(&verifier->new->table, new)) &&
	       (!memchr(instructions.data, DW_CFA_set_loc, instructions.size) ||
		same_row_bounds(verifier, old, new));
}

static bool same_fde(const struct verifier *verifier, const struct cfi_fde *old, const struct cfi_fde *new)
{
	return old->start == new->start && old->end == new->end &&
	       old->lsda == new->lsda &&verifier_same_cie(cfi_fde_cie(&verifier->old->table, old),
							  cfi_fde_cie(&verifier->new->table, new)) &&
	       verifier_same_program(verifier, old, new);
}

static bool check_old_entries(struct verifier *verifier)
{
	const struct cfi_table *old = &verifier->old->table;
	const struct cfi_table *new = &verifier->new->table;

	for (size_t i = 0; i < old->fdes.count; i++)
		if (i == new->fdes.count || !same_fde(verifier, &old->fdes.items[i], &new->fdes.items[i]))
			return verifier_fault(verifier, FAULT_UNWIND, old->fdes.items[i].start,
					      "the unwind entry of old code has changed");
	return true;
}

/* One letter for each operand: a LEB128 number, an expression, or an advance of that many bytes. */
static const char *operands_of(uint8_t opcode)
{
	static const char *const extended[] = {
		[DW_CFA_advance_loc1] = "1",        [DW_CFA_advance_loc2] = "2",
		[DW_CFA_advance_loc4] = "4",        [DW_CFA_restore_extended] = "n",
		[DW_CFA_undefined] = "n",           [DW_CFA_same_value] = "n",
		[DW_CFA_register] = "nn",           [DW_CFA_def_cfa] = "nn",
		[DW_CFA_def_cfa_register] = "n",    [DW_CFA_def_cfa_offset] = "n",
		[DW_CFA_def_cfa_expression] = "e",  [DW_CFA_expression] = "ne",
		[DW_CFA_offset_extended_sf] = "nn", [DW_CFA_def_cfa_sf] = "nn",
		[DW_CFA_val_offset_sf] = "nn",      [DW_CFA_val_expression] = "ne",
		[CFI_NEGATE_RA_STATE] = "",         [DW_CFA_GNU_args_size] = "n",
		[DW_CFA_remember_state] = "",       [DW_CFA_restore_state] = "",
	};

	if (opcode >= DW_CFA_advance_loc)
		return opcode >= DW_CFA_offset && opcode < DW_CFA_restore ? "n" : "";
	return opcode < ARRAY_LENGTH(extended) ? extended[opcode] : NULL;
}

/*
 * Equal rows are not enough: some instructions that this reader knows make older unwinders abort.
 * New entries may hold only the common ones, may not end in an advance, and may have nops only last.
 */
bool verifier_is_plain_program(struct span instructions)
{
	struct cursor cursor = cursor_over(instructions, false);
	bool ends_in_advance = false;

	while (cursor_remaining(&cursor) && cursor.data[cursor.offset] != DW_CFA_nop) {
		uint8_t opcode = cursor_u8(&cursor);
		const char *operand = operands_of(opcode);

		if (!operand)
			return false;
		ends_in_advance = opcode <= DW_CFA_advance_loc4 ||
				  (opcode >= DW_CFA_advance_loc && opcode < DW_CFA_offset);
		for (; *operand; operand++) {
			if (*operand == 'n')
				cursor_uleb128(&cursor);
			else
				cursor_bytes(&cursor, *operand == 'e' ? cursor_uleb128(&cursor)
								      : (uint64_t)(*operand - '0'));
		}
	}
	return !cursor.failed && !ends_in_advance &&
	       same_instructions((struct span){0}, cursor_bytes(&cursor, cursor_remaining(&cursor)));
}

/* Unwinders differ on augmentation data that is longer than its CIE explains. */
static bool has_plain_head(const struct cfi_table *table, const struct cfi_fde *fde)
{
	/* The length, the CIE, the start, the size, the length of that data, and the LSDA. */
	size_t size = 4 * sizeof(uint32_t) + 1 +
		      (cfi_fde_cie(table, fde)->lsda_encoding == DW_EH_PE_omit ? 0 : sizeof(uint32_t));

	return fde->instructions - fde->offset == size;
}

static bool check_added_entries(struct verifier *verifier)
{
	const struct cfi_table *table = &verifier->new->table;
	uint64_t next = verifier->code ? verifier->code->address : 0;
	uint64_t end = verifier->code ? next + verifier->code->bytes.size : 0;
	size_t index = verifier->old->table.fdes.count;

	for (; index < table->fdes.count && table->fdes.items[index].start == next; index++) {
		const struct cfi_fde *fde = &table->fdes.items[index];

		if (fde->end % verifier->new->machine->insn_alignment || !has_plain_head(table, fde) ||
		    !verifier_is_plain_program(cfi_fde_instructions(table, fde)))
			return verifier_fault(verifier, FAULT_UNWIND, next,
					      "the unwind entry is not one that every unwinder reads");
		next = fde->end;
	}
	return (index == table->fdes.count && next == end) ||
	       verifier_fault(verifier, FAULT_UNWIND, next,
			      "the added unwind entries do not cover the added code exactly");
}

/* binary_open() has found each FDE in the sorted index; it must hold nothing else. */
static bool check_index(struct verifier *verifier)
{
	const struct cfi_table *table = &verifier->new->table;
	const struct segment *segment = image_find_segment(verifier->new->image, PT_GNU_EH_FRAME);
	/* Unwinders search no other form. */
	const uint8_t form[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				DW_EH_PE_datarel | DW_EH_PE_sdata4};
	struct cfi_header header;

	if (!segment || !span_starts_with(segment->bytes, form, sizeof form) ||
	    cfi_header_open(&header, &table->target, segment->bytes, segment->header.p_vaddr) ||
	    header.count != table->fdes.count)
		return verifier_fault(verifier, FAULT_UNWIND, 0,
				      ".eh_frame_hdr does not list the unwind entries");
	for (size_t i = 0; i < table->fdes.count; i++) {
		const struct cfi_fde *fde = &table->fdes.items[i];
		struct cfi_header_entry entry = cfi_header_entry(&header, i);

		if (entry.start != fde->start || entry.fde != header.eh_frame + fde->offset)
			return verifier_fault(verifier, FAULT_UNWIND, fde->start,
					      ".eh_frame_hdr leads to the wrong entry");
	}
	return true;
}

/* The old index is among the unchanged bytes. */
static bool keeps_old_index(const struct verifier *verifier)
{
	const struct segment *old = image_find_segment(verifier->old->image, PT_GNU_EH_FRAME);
	const struct segment *new = image_find_segment(verifier->new->image, PT_GNU_EH_FRAME);

	return old ? old->header.p_vaddr == new->header.p_vaddr : !new;
}

/* An old table that is still in use lacks the changes; a new one must agree with .eh_frame. */
static void check_sframe(struct verifier *verifier, bool entries_changed)
{
	CLEANUP(sframe_file_close) struct sframe_file file = {0};
	CLEANUP(sframe_check_deinit) struct sframe_check check = {0};
	struct error error;

	if (!sframe_file_open(&file, verifier->new->image, NULL, &error)) {
		verifier_fault(verifier, FAULT_UNWIND, 0, "%s", error.message);
		return;
	}
	if (file.address < verifier->old_end) {
		if (entries_changed)
			verifier_fault(verifier, FAULT_UNWIND, 0, "the SFrame table is out of date");
		return;
	}
	sframe_check_run(&check, &file);
	vector_for_each (finding, &check.findings)
		if (sframe_problem_severity(finding->problem) == SFRAME_ERROR)
			verifier_fault(verifier, FAULT_UNWIND, finding->address, "SFrame: %s",
				       finding->message);
}

void verifier_check_lookup(struct verifier *verifier, bool entries_changed)
{
	if (entries_changed || !keeps_old_index(verifier))
		check_index(verifier);
	if (sframe_is_present(verifier->old->image) || sframe_is_present(verifier->new->image))
		check_sframe(verifier, entries_changed);
}

void verify_tables(struct verifier *verifier)
{
	if (check_old_entries(verifier) && check_added_entries(verifier))
		verifier_check_lookup(verifier, verifier->code);
}
