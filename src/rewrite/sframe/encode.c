#include "rewrite/sframe/encode.h"

#include <inttypes.h>

/* The data words of one row. */
struct words {
	int64_t values[6];
	unsigned count;
	unsigned size_log2;
};

static unsigned unsigned_size_log2(uint64_t value)
{
	return (value > UINT8_MAX) + (value > UINT16_MAX);
}

static void put_unsigned(struct words *words, uint32_t value)
{
	words->size_log2 = MAX(words->size_log2, unsigned_size_log2(value));
	words->values[words->count++] = value;
}

static void put_signed(struct words *words, int32_t value)
{
	unsigned size_log2 = (value != (int8_t)value) + (value != (int16_t)value);

	words->size_log2 = MAX(words->size_log2, size_log2);
	words->values[words->count++] = value;
}

static struct sframe_rule scaled_cfa(const struct sframe_abi *abi, const struct elfvet_sframe_row *row)
{
	struct sframe_rule cfa = sframe_cfa_rule(row);

	cfa.offset = ((int64_t)cfa.offset - abi->cfa_bias) / sframe_cfa_scale(abi);
	return cfa;
}

static bool put_plain_cfa(const struct sframe_abi *abi, struct sframe_rule cfa, struct words *words)
{
	put_signed(words, cfa.offset);
	return cfa.kind == ELFVET_SFRAME_RULE_REGISTER && (cfa.reg == abi->sp || cfa.reg == abi->fp);
}

static bool put_plain_rule(const struct sframe_encoder *encoder, struct sframe_rule rule, struct words *words)
{
	bool odd_names_register = encoder->abi->has_odd_registers && encoder->version == 2;

	if (odd_names_register && rule.kind == ELFVET_SFRAME_RULE_REGISTER && !rule.offset) {
		put_signed(words, rule.reg << 1 | 1);
		return true;
	}
	put_signed(words, rule.offset);
	return rule.kind == ELFVET_SFRAME_RULE_AT_CFA && !(odd_names_register && rule.offset % 2);
}

/* Whether the return address is where it is when the row says nothing. */
static bool ra_is_usual(const struct sframe_abi *abi, const struct elfvet_sframe_row *row)
{
	if (!abi->fixed_ra_offset)
		return row->ra_rule == ELFVET_SFRAME_RULE_UNCHANGED;
	return row->ra_rule == ELFVET_SFRAME_RULE_AT_CFA && row->ra_offset == abi->fixed_ra_offset;
}

/* Gives NULL, or why the row needs a flexible function. */
static const char *put_plain_row(const struct sframe_encoder *encoder, const struct elfvet_sframe_row *row,
				 struct words *words)
{
	const struct sframe_abi *abi = encoder->abi;
	bool saves_fp = row->fp_rule != ELFVET_SFRAME_RULE_UNCHANGED;

	if (row->ra_rule == ELFVET_SFRAME_RULE_UNDEFINED)
		return NULL;
	if (!put_plain_cfa(abi, scaled_cfa(abi, row), words))
		return "the CFA is not at an offset from the stack or frame pointer (needs version 3)";
	if (!ra_is_usual(abi, row)) {
		bool reads_as_padding = row->ra_rule == ELFVET_SFRAME_RULE_AT_CFA && !row->ra_offset;

		if (abi->fixed_ra_offset || reads_as_padding ||
		    !put_plain_rule(encoder, sframe_ra_rule(row), words))
			return "the return address is in an unusual place (needs version 3)";
	} else if (saves_fp && !abi->fixed_ra_offset) {
		if (!abi->has_ra_padding)
			return "the frame pointer is saved without the return address (needs version 3)";
		put_signed(words, 0);
	}
	if (saves_fp && !put_plain_rule(encoder, sframe_fp_rule(row), words))
		return "the frame pointer is in an unusual place (needs version 3)";
	return NULL;
}

static void put_flexible_rule(struct sframe_rule rule, struct words *words)
{
	put_unsigned(words, rule.reg << SFRAME_REGISTER_SHIFT | (sframe_rule_loads(rule) ? SFRAME_LOADS : 0) |
				    (sframe_rule_has_register(rule) ? SFRAME_FROM_REGISTER : 0));
	put_signed(words, rule.offset);
}

static void put_flexible_row(const struct sframe_abi *abi, const struct elfvet_sframe_row *row,
			     struct words *words)
{
	bool saves_fp = row->fp_rule != ELFVET_SFRAME_RULE_UNCHANGED;

	if (row->ra_rule == ELFVET_SFRAME_RULE_UNDEFINED)
		return;
	put_flexible_rule(scaled_cfa(abi, row), words);
	if (!ra_is_usual(abi, row))
		put_flexible_rule(sframe_ra_rule(row), words);
	else if (saves_fp)
		put_unsigned(words, 0);
	if (saves_fp)
		put_flexible_rule(sframe_fp_rule(row), words);
}

void sframe_encoder_init(struct sframe_encoder *encoder, const struct sframe_abi *abi, unsigned version)
{
	*encoder =
		(struct sframe_encoder){.abi = abi, .version = version, .rows.big_endian = abi->big_endian};
}

void sframe_encoder_deinit(struct sframe_encoder *encoder)
{
	vector_deinit(&encoder->records);
	buffer_deinit(&encoder->rows);
}

const char *sframe_encoder_obstacle(const struct sframe_encoder *encoder, const struct elfvet_sframe_row *row)
{
	/* Its control word would be 0, which means no rule. */
	if (row->ra_rule == ELFVET_SFRAME_RULE_CFA || row->fp_rule == ELFVET_SFRAME_RULE_CFA)
		return "a register's value is an offset from the CFA";
	if (row->cfa_offset % sframe_cfa_scale(encoder->abi))
		return "the CFA's offset is not a multiple of 8";
	if (encoder->version == 3)
		return NULL;
	if (row->signal_frame)
		return "a signal frame (needs version 3)";
	return put_plain_row(encoder, row, &(struct words){0});
}

static void write_row(struct sframe_encoder *encoder, const struct elfvet_sframe_row *row, bool flexible)
{
	struct words words = {0};

	if (flexible)
		put_flexible_row(encoder->abi, row, &words);
	else
		put_plain_row(encoder, row, &words);
	buffer_integer(&encoder->rows, 1,
		       (!flexible && row->cfa_register == encoder->abi->sp ? SFRAME_CFA_FROM_SP : 0) |
			       words.count << SFRAME_WORD_COUNT_SHIFT |
			       words.size_log2 << SFRAME_WORD_SIZE_SHIFT |
			       (row->ra_signed ? SFRAME_RA_SIGNED : 0));
	for (unsigned i = 0; i < words.count; i++)
		buffer_integer(&encoder->rows, 1U << words.size_log2, words.values[i]);
}

void sframe_encoder_add(struct sframe_encoder *encoder, const struct sframe_new_function *function)
{
	unsigned offset_size_log2 = unsigned_size_log2(function->rows[function->row_count - 1].offset);
	struct sframe_new_record record = {
		.start = function->start,
		.size = function->size,
		.rows_offset = encoder->rows.bytes.count,
		.row_count = function->row_count,
		.info = offset_size_log2 | (function->repeat_size ? SFRAME_REPEATS : 0) |
			(function->b_key ? SFRAME_B_KEY : 0) | (function->signal_frame ? SFRAME_SIGNAL : 0),
		.repeat_size = function->repeat_size,
	};
	bool flexible = false;

	for (size_t i = 0; i < function->row_count && !flexible; i++)
		flexible = put_plain_row(encoder, &function->rows[i].row, &(struct words){0}) != NULL;
	if (encoder->version == 3) {
		buffer_integer(&encoder->rows, 2, record.row_count);
		buffer_integer(&encoder->rows, 1, record.info);
		buffer_integer(&encoder->rows, 1, flexible ? SFRAME_TYPE_FLEXIBLE : 0);
		buffer_integer(&encoder->rows, 1, record.repeat_size);
	}
	for (size_t i = 0; i < function->row_count; i++) {
		buffer_integer(&encoder->rows, 1U << offset_size_log2, function->rows[i].offset);
		write_row(encoder, &function->rows[i].row, flexible);
	}
	encoder->row_count += function->row_count;
	vector_push(&encoder->records, record);
}

static void write_header(const struct sframe_encoder *encoder, size_t records_size, struct buffer *table)
{
	buffer_integer(table, 2, SFRAME_MAGIC);
	buffer_integer(table, 1, encoder->version);
	buffer_integer(table, 1, SFRAME_SORTED | SFRAME_PC_RELATIVE);
	buffer_integer(table, 1, encoder->abi->id);
	buffer_integer(table, 1, 0); /* no fixed place for the frame pointer */
	buffer_integer(table, 1, (uint8_t)encoder->abi->fixed_ra_offset);
	buffer_integer(table, 1, 0); /* no auxiliary header */
	buffer_integer(table, 4, encoder->records.count);
	buffer_integer(table, 4, encoder->row_count);
	buffer_integer(table, 4, encoder->rows.bytes.count);
	buffer_integer(table, 4, 0); /* the records come first */
	buffer_integer(table, 4, records_size);
}

bool sframe_encoder_finish(const struct sframe_encoder *encoder, uint64_t address, struct buffer *table,
			   struct error *error)
{
	size_t records_size = encoder->records.count * sframe_record_size(encoder->version);

	if (records_size + encoder->rows.bytes.count > UINT32_MAX)
		return error_set(error, "the SFrame table would exceed 4 GiB");
	table->big_endian = encoder->abi->big_endian;
	write_header(encoder, records_size, table);
	vector_for_each (record, &encoder->records) {
		int64_t distance = (int64_t)(record->start - (address + table->bytes.count));

		if (encoder->version == 2 && distance != (int32_t)distance)
			return error_set(error,
					 "the function at 0x%" PRIx64
					 " is more than 2 GiB from the table, which needs SFrame version 3",
					 record->start);
		buffer_integer(table, sframe_start_size(encoder->version), distance);
		buffer_integer(table, 4, record->size);
		buffer_integer(table, 4, record->rows_offset);
		if (encoder->version == 3)
			continue;
		buffer_integer(table, 4, record->row_count);
		buffer_integer(table, 1, record->info);
		buffer_integer(table, 1, record->repeat_size);
		buffer_integer(table, 2, 0);
	}
	buffer_append(table, encoder->rows.bytes.items, encoder->rows.bytes.count);
	return true;
}
