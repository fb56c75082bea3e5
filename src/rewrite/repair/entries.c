/* Writes the unwind tables anew: the old entries with their changes, the missing ones, and those of the
 * stubs. */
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
	const struct cfi_fde *loaded; /* into `unwinding` */
	bool is_loaded;
	struct unwinding unwinding;
	/* These are for one entry. */
	VECTOR(struct cfi_kept_row) rows;
	struct buffer program;
	struct arena arena;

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

bool mending_has_b_key(const struct mending *mending, uint64_t address)
{
	const struct cfi_table *table = &mending->survey->binary->table;
	const struct cfi_fde *fde = cfi_table_find(table, address);
	const struct missing_entry *missing = sorted_floor(SORTED(&mending->survey->missing), address);

	return fde ? cfi_fde_cie(table, fde)->b_key : missing && missing->b_key;
}

static bool is_wanted(const struct mending *mending, const struct mended_row *mended)
{
	return mending->fixes & (mended->is_for_signing ? FIX_BIT(FIX_PAC_RET) : FIX_BIT(FIX_UNWIND));
}

bool mending_changes_rows(const struct mending *mending, struct address_range entry)
{
	const struct survey *survey = mending->survey;

	if (map_find(&mending->kept_entries, entry.start))
		return false;
	for (size_t i = sorted_count_below(SORTED(&survey->rows), entry.end);
	     i-- > 0 && survey->rows.items[i].end > entry.start;)
		if (is_wanted(mending, &survey->rows.items[i]))
			return true;
	return false;
}

static bool load_entry(struct entry_writer *writer, const struct cfi_fde *fde)
{
	if (fde != writer->loaded)
		writer->is_loaded = unwinding_load(&writer->unwinding, writer->binary, fde);
	writer->loaded = fde;
	return writer->is_loaded;
}

/* The right row for the old instruction at `address`, or NULL. Lowers `end` to where it may change. */
static const struct cfi_kept_row *right_row_at(struct entry_writer *writer, uint64_t address, uint64_t *end)
{
	const struct survey *survey = writer->mending->survey;
	const struct mended_row *mended = survey_row_at(survey, address);
	size_t next = sorted_count_below(SORTED(&survey->rows), address + 1);

	if (mended || next < survey->rows.count)
		*end = MIN(*end, mended ? mended->end : survey->rows.items[next].start);
	if (mended && is_wanted(writer->mending, mended))
		return mended->row;

	const struct cfi_fde *fde = cfi_table_find(&writer->binary->table, address);

	if (!fde || !load_entry(writer, fde))
		return NULL;

	const struct cfi_kept_row *row = cfi_timeline_at(&writer->unwinding.timeline, address);

	*end = MIN(*end, cfi_timeline_row_end(&writer->unwinding.timeline, row));
	return row;
}

/* Copies the row, since its timeline may be loaded again, without the rules for `restored` registers. */
static void add_row(struct entry_writer *writer, uint64_t address, const struct cfi_kept_row *model,
		    bool is_signed, regset restored)
{
	struct cfi_kept_rule *rules = arena_allocate(&writer->arena, model->rule_count, sizeof *rules);
	struct cfi_kept_row row = {address,          model->cfa, is_signed ? CFI_RA_SIGNED : model->ra_state,
				   model->args_size, 0,          rules};

	for (uint32_t i = 0; i < model->rule_count; i++)
		if (!restored ||
		    !regset_has(restored, writer->binary->machine->register_from_dwarf(model->rules[i].reg)))
			rules[row.rule_count++] = model->rules[i];
	if (!writer->rows.count || !cfi_kept_row_equal(vector_last(&writer->rows), &row))
		vector_push(&writer->rows, row);
}

static void finish_entry(struct entry_writer *writer, const struct cfi_cie *cie, struct cfi_fde fde,
			 const struct cfi_kept_row *initial)
{
	struct cfi_program program = {&writer->program, cie, initial, fde.start};

	if (writer->rows.count)
		cfi_program_set_rows(&program, writer->rows.items, writer->rows.count);
	new_tables_add(&writer->tables, cie, fde, buffer_span(&writer->program));
	writer->program.bytes.count = writer->rows.count = 0;
	arena_reset(&writer->arena);
}

/* The jump after a new pad runs before the instruction that the pad replaced, and so keeps the pad's row. */
static bool follows_pad(const struct mending *mending, uint64_t address, uint64_t *end)
{
	const struct added_code *code = &mending->code;
	size_t next = sorted_count_below(SORTED(&code->patches), address + 1);
	const struct pad_site *pad = sorted_find(SORTED(&mending->survey->pads), address - WORD_SIZE);
	bool follows = pad && pad->needs_stub && mending_may_pad(mending, pad->address);

	if (follows || next < code->patches.count)
		*end = MIN(*end, follows ? address + WORD_SIZE : code->patches.items[next].address);
	return follows;
}

/* Padding in a missing entry has no row of its own. */
static void write_entry(struct entry_writer *writer, const struct cfi_cie *cie, struct cfi_fde fde,
			const struct cfi_kept_row *initial)
{
	for (uint64_t address = fde.start, end; address < fde.end; address = end) {
		end = fde.end;
		if (follows_pad(writer->mending, address, &end))
			continue;

		const struct cfi_kept_row *row = right_row_at(writer, address, &end);
		bool is_signed = mending_signed_at(writer->mending, address, &end);

		if (row)
			add_row(writer, address, row, is_signed, 0);
	}
	finish_entry(writer, cie, fde, initial);
}

static uint64_t write_handlers(struct entry_writer *writer, const struct cfi_fde *fde)
{
	const struct cfi_handlers *handlers = &writer->unwinding.handlers;
	struct cfi_call_site *sites = arena_copy(&writer->arena, SORTED(&handlers->sites));
	uint64_t address = cfi_writer_address(&writer->tables.exceptions);

	for (struct cfi_call_site *site = sites; site < sites + handlers->sites.count; site++)
		if (site->landing_pad)
			site->landing_pad = *map_find(&writer->mending->code.handler_pads, site->landing_pad);
	cfi_handlers_write(handlers, &writer->tables.exceptions, fde->start, sites, handlers->sites.count);
	return address;
}

static bool has_code_with_other_rows(const struct mending *mending, const struct cfi_fde *fde)
{
	for (uint64_t address = fde->start, end; address < fde->end; address = end) {
		end = fde->end;
		if (follows_pad(mending, address, &end) || mending_signed_at(mending, address, &end))
			return true;
	}
	return false;
}

static void write_old_entry(struct entry_writer *writer, const struct cfi_fde *old)
{
	const struct mending *mending = writer->mending;
	const struct cfi_table *table = &writer->binary->table;
	const struct cfi_cie *cie = cfi_fde_cie(table, old);
	struct cfi_fde fde = *old;
	bool changes = mending_changes_rows(mending, (struct address_range){old->start, old->end}) ||
		       has_code_with_other_rows(mending, old);
	bool is_found = cfi_table_find(table, old->end - 1) == old;

	if (mending_rehandles(mending, old->start) && is_found && load_entry(writer, old))
		fde.lsda = write_handlers(writer, old);
	if (changes && is_found && load_entry(writer, old)) {
		write_entry(writer, cie, fde, &writer->unwinding.timeline.initial);
		writer->has_mended_entry = true;
	} else {
		new_tables_add(&writer->tables, cie, fde, cfi_fde_instructions(table, old));
	}
}

/* Gives the index of the word after the entry. */
static size_t write_stub_entry(struct entry_writer *writer, size_t first)
{
	const struct added_code *code = &writer->mending->code;
	const struct cfi_cie *cie =
		&writer->plain
			 .by_key[mending_has_b_key(writer->mending, code->words.items[first + 1].origin)];
	struct cfi_fde fde = {.start = code->address + first * WORD_SIZE};
	size_t index = first + 1;

	for (; index < code->words.count && !code->words.items[index].starts_entry; index++) {
		const struct stub_word *word = &code->words.items[index];
		const struct cfi_kept_row *row =
			word->origin ? right_row_at(writer, word->origin, &(uint64_t){0}) : NULL;

		if (row)
			add_row(writer, code->address + index * WORD_SIZE, row, word->is_signed,
				word->restored);
	}
	fde.end = code->address + index * WORD_SIZE;
	finish_entry(writer, cie, fde, &writer->plain.initial);
	return index;
}

bool mending_changes_tables(const struct mending *mending)
{
	const struct binary *binary = mending->survey->binary;

	if (mending->code.words.count)
		return true;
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
				    (struct cfi_fde){.start = missing->start, .end = missing->end},
				    &writer.plain.initial);
	for (size_t word = 0; word < mending->code.words.count;)
		word = write_stub_entry(&writer, word);
	if (writer.has_mended_entry || mending->code.words.count)
		clear_registered_table(binary, copy);

	bool ok = new_tables_append(&writer.tables, &binary->table.target, REPAIR_EXCEPTIONS_SECTION, error);

	new_tables_deinit(&writer.tables);
	buffer_deinit(&writer.plain.instructions);
	buffer_deinit(&writer.program);
	unwinding_deinit(&writer.unwinding);
	vector_deinit(&writer.rows);
	arena_deinit(&writer.arena);
	return ok;
}
