#include "sframe/row.h"

/* The words of a row that have not been read yet. */
struct words {
	const uint8_t *next;
	unsigned left;
	unsigned size;
	bool big_endian;
	bool bad;
};

static inline uint32_t take_unsigned(struct words *words)
{
	if (!words->left) {
		words->bad = true;
		return 0;
	}
	words->left--;
	words->next += words->size;
	return load_unsigned(words->next - words->size, words->size, words->big_endian);
}

static inline int32_t take_signed(struct words *words)
{
	return sign_extend(take_unsigned(words), words->size * 8);
}

/* The rule of a register that the row does not mention. */
static inline struct sframe_rule usual_rule(int8_t fixed_offset)
{
	return (struct sframe_rule){fixed_offset ? ELFVET_SFRAME_RULE_AT_CFA : ELFVET_SFRAME_RULE_UNCHANGED,
				    0, fixed_offset};
}

/* The specification scales only plain rows, but binutils scales flexible ones too. */
static inline int32_t unscale_cfa_offset(const struct sframe_abi *abi, int32_t word, struct words *words)
{
	int64_t offset = (int64_t)word * sframe_cfa_scale(abi) + abi->cfa_bias;

	words->bad |= offset != (int32_t)offset;
	return (int32_t)offset;
}

static inline struct sframe_rule take_plain_rule(const struct sframe_part *part, int8_t fixed_offset,
						 struct words *words)
{
	if (fixed_offset || !words->left)
		return usual_rule(fixed_offset);

	int32_t word = take_signed(words);

	/* Before flexible rows existed, s390x named a register by an odd word. */
	if (part->abi->has_odd_registers && part->version == 2 && (word & 1)) {
		words->bad |= word < 0 || word >> 1 > UINT16_MAX;
		return (struct sframe_rule){ELFVET_SFRAME_RULE_REGISTER, word >> 1, 0};
	}
	return (struct sframe_rule){ELFVET_SFRAME_RULE_AT_CFA, 0, word};
}

static inline struct sframe_rule take_flexible_rule(int8_t fixed_offset, struct words *words)
{
	uint32_t control = words->left ? take_unsigned(words) : 0;
	uint32_t reg = control >> SFRAME_REGISTER_SHIFT;
	bool loads = control & SFRAME_LOADS;

	if (!control)
		return usual_rule(fixed_offset);

	int32_t offset = take_signed(words);

	if (!(control & SFRAME_FROM_REGISTER))
		return (struct sframe_rule){loads ? ELFVET_SFRAME_RULE_AT_CFA : ELFVET_SFRAME_RULE_CFA, 0,
					    offset};
	words->bad |= reg > UINT16_MAX;
	return (struct sframe_rule){loads ? ELFVET_SFRAME_RULE_AT_REGISTER : ELFVET_SFRAME_RULE_REGISTER, reg,
				    offset};
}

bool sframe_row_decode(const struct sframe_function *function, const uint8_t *stored,
		       struct elfvet_sframe_row *row)
{
	const struct sframe_part *part = function->part;
	uint8_t info = stored[function->offset_size];
	struct words words = {
		.next = stored + function->offset_size + 1,
		.left = sframe_word_count(info),
		.size = 1U << sframe_word_size_log2(info),
		.big_endian = part->abi->big_endian,
	};
	struct sframe_rule cfa, ra, fp;

	if (words.size > 4)
		return false;
	if (!words.left) {
		*row = sframe_outermost_row(function->signal_frame);
		return true;
	}
	if (function->flexible) {
		cfa = take_flexible_rule(0, &words);
		ra = take_flexible_rule(part->fixed_ra_offset, &words);
		fp = take_flexible_rule(part->fixed_fp_offset, &words);
	} else {
		cfa = (struct sframe_rule){ELFVET_SFRAME_RULE_REGISTER,
					   info & SFRAME_CFA_FROM_SP ? part->abi->sp : part->abi->fp,
					   take_signed(&words)};
		ra = take_plain_rule(part, part->fixed_ra_offset, &words);
		fp = take_plain_rule(part, part->fixed_fp_offset, &words);
		if (ra.kind == ELFVET_SFRAME_RULE_AT_CFA && !ra.offset)
			ra = usual_rule(0); /* the word only keeps the frame pointer's in its place */
	}
	cfa.offset = unscale_cfa_offset(part->abi, cfa.offset, &words);
	*row = sframe_row_of(cfa, ra, fp);
	row->ra_signed = info & SFRAME_RA_SIGNED;
	row->b_key = row->ra_signed && function->b_key;
	row->signal_frame = function->signal_frame;
	return !words.bad && !words.left && sframe_rule_has_register(cfa);
}

bool sframe_row_implied(const struct sframe_function *function, struct elfvet_sframe_row *row)
{
	if (function->row_count || function->part->version < 3 || function->flexible)
		return false;
	*row = sframe_outermost_row(function->signal_frame);
	return true;
}

struct sframe_ranges sframe_ranges_of(const struct sframe_function *function)
{
	return (struct sframe_ranges){
		.function = function, .next = function->rows, .left = function->row_count};
}

bool sframe_ranges_next(struct sframe_ranges *ranges)
{
	const struct sframe_function *function = ranges->function;
	uint32_t size = function->repeat_size ? MIN(function->repeat_size, function->size) : function->size;

	if (ranges->end < size && sframe_row_implied(function, &ranges->row)) {
		ranges->end = size;
		return true;
	}
	while (ranges->left) {
		const uint8_t *stored = ranges->next;

		ranges->next += sframe_row_size(stored, function->offset_size);
		ranges->left--;
		/* A lookup stops at the first row that lies ahead, so no row reaches back past another. */
		ranges->start = MAX(ranges->start, sframe_row_offset(function, stored));
		ranges->end = ranges->left ? MIN(sframe_row_offset(function, ranges->next), size) : size;
		if (ranges->start < ranges->end)
			return sframe_row_decode(function, stored, &ranges->row);
	}
	return false;
}
