/* Writes the unwind tables anew: the old entries with their mended rows, and the missing ones. */
#include "cfi/encode/program.h"
#include "object/unwind_tables.h"
#include "rewrite/edit/tables.h"
#include "rewrite/repair/mending.h"

enum {
	DATA_ALIGNMENT = -4
};

/* What added entries start from: the frame just after a call. */
struct plain_cies {
	struct cfi_cie by_key[2];
	struct cfi_kept_rule pushed_address;
	struct cfi_kept_row initial;
	struct buffer instructions;
};

struct entry_writer {
	const struct mending *mending;
	const struct binary *binary;
	struct new_tables tables;
	struct plain_cies plain;
	struct cfi_timeline timeline;
	struct buffer program;
	bool has_mended_entry;
};

static void plain_cies_init(struct plain_cies *plain, const struct binary *binary)
{
	const struct machine *machine = binary->machine;
	struct cfi_cie cie = {
		.code_alignment = machine->insn_alignment,
		.data_alignment = DATA_ALIGNMENT,
		.return_address_register = image_abi(binary->image)->return_address_column,
		.version = 1,
		.lsda_encoding = DW_EH_PE_omit,
		.personality_encoding = DW_EH_PE_omit,
	};
	struct cfi_program program = {&plain->instructions, &cie,
				      &(struct cfi_kept_row){.rules = &plain->pushed_address}, 0};

	plain->pushed_address = (struct cfi_kept_rule){
		cie.return_address_register, {.kind = CFI_RULE_OFFSET, .offset = -machine->call_push_size}};
	plain->initial = (struct cfi_kept_row){
		.cfa = {.kind = CFI_RULE_REGISTER,
			.reg = machine->stack_pointer,
			.offset = machine->call_push_size},
		.rule_count = machine->link_register == REG_NONE,
		.rules = &plain->pushed_address,
	};
	cfi_program_set_row(&program, 0, &plain->initial);
	cie.instructions = buffer_span(&plain->instructions);
	plain->by_key[false] = plain->by_key[true] = cie;
	plain->by_key[true].b_key = true;
}

struct address_range mending_entry_at(const struct mending *mending, uint64_t address)
{
	const struct cfi_fde *fde = cfi_table_find(&mending->survey->binary->table, address);
	const struct missing_entry *missing = sorted_floor(SORTED(&mending->survey->missing), address);

	if (fde)
		return (struct address_range){fde->start, fde->end};
	if (missing && address < missing->end)
		return (struct address_range){missing->start, missing->end};
	return (struct address_range){0};
}

/* The first mended row that starts from `start` on and before `end`, or NULL. */
static const struct mended_row *next_mended(const struct survey *survey, uint64_t start, uint64_t end)
{
	size_t index = sorted_count_below(SORTED(&survey->rows), start);

	return index < survey->rows.count && survey->rows.items[index].start < end
		       ? &survey->rows.items[index]
		       : NULL;
}

/* The row at `address`, and how far it surely holds. In a missing entry, padding gets none. */
static const struct cfi_kept_row *row_at(const struct entry_writer *writer,
					 const struct cfi_timeline *timeline, uint64_t address, uint64_t *end)
{
	const struct survey *survey = writer->mending->survey;
	const struct mended_row *mended = survey_row_at(survey, address);

	if (mended) {
		*end = MIN(*end, mended->end);
		return mended->row;
	}
	mended = next_mended(survey, address, *end);
	*end = mended ? mended->start : *end;
	if (!timeline)
		return NULL;

	const struct cfi_kept_row *row = cfi_timeline_at(timeline, address);

	*end = MIN(*end, cfi_timeline_row_end(timeline, row));
	return row;
}

static void write_entry(struct entry_writer *writer, const struct cfi_cie *cie, struct cfi_fde fde,
			const struct cfi_timeline *timeline)
{
	struct cfi_program program = {&writer->program, cie,
				      timeline ? &timeline->initial : &writer->plain.initial, fde.start};

	writer->program.bytes.count = 0;
	for (uint64_t address = fde.start, end; address < fde.end; address = end) {
		end = fde.end;

		const struct cfi_kept_row *row = row_at(writer, timeline, address, &end);

		if (row)
			cfi_program_set_row(&program, address, row);
	}
	new_tables_add(&writer->tables, cie, fde, buffer_span(&writer->program));
}

bool mending_changes_rows(const struct mending *mending, struct address_range entry)
{
	return (mending->fixes & FIX_BIT(FIX_UNWIND)) && !map_find(&mending->kept_entries, entry.start) &&
	       (survey_row_at(mending->survey, entry.start) ||
		next_mended(mending->survey, entry.start, entry.end));
}

static void write_old_entry(struct entry_writer *writer, const struct cfi_fde *fde)
{
	const struct binary *binary = writer->binary;
	const struct cfi_cie *cie = cfi_fde_cie(&binary->table, fde);

	if (mending_changes_rows(writer->mending, (struct address_range){fde->start, fde->end}) &&
	    cfi_timeline_load(&writer->timeline, binary->scratch, &binary->table, fde,
			      binary->machine->insn_alignment)) {
		write_entry(writer, cie, *fde, &writer->timeline);
		writer->has_mended_entry = true;
	} else {
		new_tables_add(&writer->tables, cie, *fde, cfi_fde_instructions(&binary->table, fde));
	}
}

bool mending_changes_tables(const struct mending *mending)
{
	const struct binary *binary = mending->survey->binary;

	vector_for_each (mended, &mending->survey->rows)
		if (mending_changes_rows(mending, mending_entry_at(mending, mended->start)))
			return true;
	return (mending->fixes & FIX_BIT(FIX_UNWIND)) &&
	       unwind_tables_are_out_of_reach(&binary->table, binary->image);
}

/* libgcc takes a table that starts with zeros for none, and then finds the new one by its header. */
static void clear_registered_table(const struct binary *binary, struct appender *copy)
{
	const struct cfi_section *old = binary_registered_table(binary);
	uint8_t *bytes = old ? append_bytes_at(copy, old->address, old->bytes.size) : NULL;

	if (bytes)
		memset(bytes, 0, old->bytes.size);
}

bool mending_append_tables(const struct mending *mending, struct appender *copy, struct error *error)
{
	const struct binary *binary = mending->survey->binary;
	struct entry_writer writer = {.mending = mending, .binary = binary};

	new_tables_init(&writer.tables, copy);
	plain_cies_init(&writer.plain, binary);
	vector_for_each (fde, &binary->table.fdes)
		write_old_entry(&writer, fde);
	vector_for_each (missing, &mending->survey->missing)
		if (mending_changes_rows(mending, (struct address_range){missing->start, missing->end}))
			write_entry(&writer, &writer.plain.by_key[missing->b_key],
				    (struct cfi_fde){.start = missing->start, .end = missing->end}, NULL);
	if (writer.has_mended_entry)
		clear_registered_table(binary, copy);

	bool ok = new_tables_append(&writer.tables, &binary->table.target, ".gcc_except_table.repair", error);

	new_tables_deinit(&writer.tables);
	buffer_deinit(&writer.plain.instructions);
	buffer_deinit(&writer.program);
	cfi_timeline_deinit(&writer.timeline);
	return ok;
}
