/* The added code. An instruction that needs something added becomes a jump to a stub, which runs both. */
#include "isa/encoder.h"
#include "rewrite/repair/mending.h"

enum {
	/* Functions share an unwind entry for their stubs until it has this many words. */
	ENTRY_WORDS = 256
};

struct emitter {
	const struct mending *mending;
	const struct survey *survey;
	const struct binary *binary;
	const struct encoder *encoder;
	struct added_code *code;
	size_t entry_limit; /* the count of words from which a stub starts a new unwind entry */
	bool b_key;         /* of the present entry */

	/* What the next word unwinds like. */
	uint64_t origin;
	regset restored;
	bool is_signed;
};

static uint64_t next_address(const struct emitter *emitter)
{
	return emitter->code->address + emitter->code->words.count * WORD_SIZE;
}

static void emit(struct emitter *emitter, uint32_t word)
{
	vector_push(&emitter->code->words,
		    (struct stub_word){emitter->origin, emitter->restored, word, emitter->is_signed, false});
}

static uint32_t jump_word(struct emitter *emitter, uint64_t from, uint64_t to)
{
	const struct encoder *encoder = emitter->encoder;

	emitter->code->is_out_of_reach |= !within_reach(from, to, encoder->reach(encoder->jump));
	return encoder->retarget(encoder->jump, from, to);
}

static void emit_jump(struct emitter *emitter, uint64_t target)
{
	emit(emitter, jump_word(emitter, next_address(emitter), target));
}

static void emit_words(struct emitter *emitter, const uint32_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		emit(emitter, words[i]);
}

static void emit_address(struct emitter *emitter, unsigned reg, uint64_t value)
{
	uint32_t words[MAX_COPY_WORDS];

	emit_words(emitter, words, emitter->encoder->make_address(reg, value, next_address(emitter), words));
}

static void unwind_like(struct emitter *emitter, uint64_t origin)
{
	emitter->origin = origin;
	emitter->restored = 0;
	emitter->is_signed = mending_signed_at(emitter->mending, origin, &(uint64_t){0});
}

/* Each entry starts with zeros, by which the audit knows that it is no function's. */
static void begin_stub(struct emitter *emitter, uint64_t origin)
{
	size_t count = emitter->code->words.count;
	bool b_key = mending_has_b_key(emitter->mending, origin);

	if (count >= emitter->entry_limit || b_key != emitter->b_key) {
		vector_push(&emitter->code->words, (struct stub_word){.starts_entry = true});
		emitter->entry_limit = count + ENTRY_WORDS;
		emitter->b_key = b_key;
	}
}

static uint64_t emit_pad_for(struct emitter *emitter, uint64_t target, unsigned kinds)
{
	uint64_t address = next_address(emitter);

	unwind_like(emitter, target);
	emit(emitter, emitter->encoder->pad(kinds));
	emit_jump(emitter, target);
	return address;
}

bool mending_may_pad(const struct mending *mending, uint64_t address)
{
	return (mending->fixes & FIX_BIT(FIX_BTI)) &&
	       !map_find(&mending->kept_entries, mending_entry_at(mending, address).start);
}

bool mending_rehandles(const struct mending *mending, uint64_t start)
{
	return sorted_find(SORTED(&mending->survey->rehandled), start) && mending_may_pad(mending, start);
}

const struct owned_range *mending_signed_at(const struct mending *mending, uint64_t address, uint64_t *end)
{
	const struct survey *survey = mending->survey;
	size_t next = sorted_count_below(SORTED(&survey->signed_code), address + 1);

	if (!next || address >= survey->signed_code.items[next - 1].end) {
		if (next < survey->signed_code.count)
			*end = MIN(*end, survey->signed_code.items[next].start);
		return NULL;
	}

	const struct owned_range *range = &survey->signed_code.items[next - 1];

	*end = MIN(*end, range->end);
	if (!(mending->fixes & FIX_BIT(FIX_PAC_RET)) || map_find(&mending->unsigned_groups, range->function))
		return NULL;
	return range;
}

/* What is to be done to one old instruction. */
struct mends {
	const struct pad_site *pad;
	const struct signing_step *step;
	const struct rerouted_jump *rerouted;
	const struct spread_switch *spread;
	uint64_t new_name; /* to be put in its register instead */
};

static struct mends mends_at(const struct emitter *emitter, uint64_t address)
{
	const struct mending *mending = emitter->mending;
	const struct survey *survey = emitter->survey;
	const struct signing_step *step = sorted_find(SORTED(&survey->signing_steps), address);
	struct mends mends = {0};

	if (step && (mending->fixes & FIX_BIT(FIX_PAC_RET)) &&
	    !map_find(&mending->unsigned_groups, step->group))
		mends.step = step;
	if (!mending_may_pad(mending, address))
		return mends;

	const struct address_maker *maker = sorted_find(SORTED(&survey->makers), address);
	const uint64_t *name = maker ? map_find(&emitter->code->new_names, maker->value) : NULL;

	mends.pad = sorted_find(SORTED(&survey->pads), address);
	mends.rerouted = sorted_find(SORTED(&survey->rerouted), address);
	mends.spread = sorted_find(SORTED(&survey->switches), address);
	mends.new_name = name ? *name : 0;
	return mends;
}

/* Lays out the pads of a switch, twice as far apart as its cases. Gives their anchor. */
static uint64_t emit_cases(struct emitter *emitter, const struct spread_switch *spread)
{
	uint64_t anchor = next_address(emitter) - 2 * (spread->cases[0] - spread->anchor);

	for (size_t i = 0; i < spread->case_count; i++) {
		while (next_address(emitter) < anchor + 2 * (spread->cases[i] - spread->anchor))
			vector_push(&emitter->code->words, (struct stub_word){0});
		emit_pad_for(emitter, spread->cases[i], LANDS_JUMP);
	}
	return anchor;
}

static void emit_spread(struct emitter *emitter, const struct insn *addition,
			const struct spread_switch *spread, uint64_t anchor)
{
	const struct encoder *encoder = emitter->encoder;
	uint32_t word = binary_word(emitter->binary, addition->address);

	if (spread->scratch == REG_NONE) {
		emit_address(emitter, addition->src, anchor);
		emit(emitter, encoder->add_doubled(word, addition->dst, addition->src));
		return;
	}
	emit_address(emitter, spread->scratch, anchor);
	emit(emitter, encoder->add_doubled(word, spread->scratch, spread->scratch));
	emit(emitter, word);
	unwind_like(emitter, insn_end(addition));
	emit(emitter, encoder->jump_to_register(spread->scratch));
}

static void emit_instruction(struct emitter *emitter, const struct insn *insn, const struct mends *mends,
			     uint64_t anchor)
{
	const struct encoder *encoder = emitter->encoder;
	uint32_t word = binary_word(emitter->binary, insn->address);
	uint32_t words[MAX_COPY_WORDS];

	if (mends->rerouted) {
		emit(emitter, encoder->copy_register(mends->rerouted->scratch, insn->target_reg));
		emit(emitter, encoder->jump_to_register(mends->rerouted->scratch));
	} else if (mends->spread) {
		emit_spread(emitter, insn, mends->spread, anchor);
	} else if (mends->new_name) {
		emit_address(emitter, insn->dst, mends->new_name);
	} else if (insn->flow == FLOW_BRANCH) {
		emit(emitter, encoder->retarget(encoder->invert(word), 0, 2 * WORD_SIZE));
		emit_jump(emitter, insn_target(insn));
	} else if (insn->flow == FLOW_JUMP) {
		emit_jump(emitter, insn_target(insn));
	} else {
		emit_words(emitter, words, encoder->copy(word, insn->address, next_address(emitter), words));
	}
}

/* Gives whether control runs on. */
static bool emit_edited(struct emitter *emitter, uint64_t address, const struct mends *mends, uint64_t anchor)
{
	struct insn insn;

	binary_decode(emitter->binary, address, &insn);
	unwind_like(emitter, address);
	if (mends->step && mends->step->signs) {
		emit(emitter, emitter->encoder->sign);
		emitter->is_signed = true;
	}
	emitter->restored = mends->step ? mends->step->restored : 0;
	emit_instruction(emitter, &insn, mends, anchor);
	emitter->restored = 0;
	if (mends->step && !mends->step->signs) {
		emitter->origin = insn_end(&insn);
		emit(emitter, emitter->encoder->authenticate);
	}
	return (insn.flow == FLOW_NEXT || insn.flow == FLOW_BRANCH) &&
	       (!mends->spread || mends->spread->scratch == REG_NONE);
}

/* A return is cheaper to repeat than to jump back to. */
static void emit_way_back(struct emitter *emitter, uint64_t address)
{
	struct insn insn;

	binary_decode(emitter->binary, address, &insn);
	unwind_like(emitter, address);
	if (insn.flow == FLOW_RETURN && !(insn.attributes & (INSN_PC_RELATIVE | INSN_PC_MODIFIER)))
		emit(emitter, binary_word(emitter->binary, address));
	else
		emit_jump(emitter, address);
}

/* Gives the end of the old code that has been dealt with. */
static uint64_t emit_detour(struct emitter *emitter, uint64_t start)
{
	struct mends edits[2] = {mends_at(emitter, start)};
	const struct pad_site *pad = edits[0].pad;
	size_t count = pad ? 2 : 1;
	uint64_t last = start + (count - 1) * WORD_SIZE;
	uint64_t anchors[2] = {0};
	bool runs_on = true;

	if (pad)
		vector_push(&emitter->code->patches,
			    (struct patch){start, emitter->encoder->pad(pad->kinds)});
	if (pad ? !pad->needs_stub
		: !edits[0].step && !edits[0].rerouted && !edits[0].spread && !edits[0].new_name)
		return start + WORD_SIZE;
	if (pad)
		edits[1] = mends_at(emitter, last);
	begin_stub(emitter, start);
	for (size_t i = 0; i < count; i++)
		anchors[i] = edits[i].spread ? emit_cases(emitter, edits[i].spread) : 0;
	vector_push(&emitter->code->patches,
		    (struct patch){last, jump_word(emitter, last, next_address(emitter))});
	for (size_t i = 0; runs_on && i < count; i++)
		runs_on = emit_edited(emitter, start + i * WORD_SIZE, &edits[i], anchors[i]);
	if (runs_on)
		emit_way_back(emitter, last + WORD_SIZE);
	return last + WORD_SIZE;
}

static void emit_detours(struct emitter *emitter)
{
	const struct survey *survey = emitter->survey;
	VECTOR(uint64_t) places = {0};
	uint64_t done = 0;

	vector_for_each (step, &survey->signing_steps)
		vector_push(&places, step->address);
	vector_for_each (pad, &survey->pads)
		vector_push(&places, pad->address);
	vector_for_each (jump, &survey->rerouted)
		vector_push(&places, jump->address);
	vector_for_each (spread, &survey->switches)
		vector_push(&places, spread->addition);
	vector_for_each (maker, &survey->makers)
		vector_push(&places, maker->address);
	sorted_sort(SORTED(&places));
	vector_for_each (place, &places)
		if (*place >= done)
			done = emit_detour(emitter, *place);
	vector_deinit(&places);
}

/* Every pointer to a function must get its new name, or none. */
static void emit_new_names(struct emitter *emitter)
{
	CLEANUP(map_deinit) struct map fixed = {0};

	vector_for_each (maker, &emitter->survey->makers)
		if (!mending_may_pad(emitter->mending, maker->address))
			map_insert(&fixed, maker->value);
	vector_for_each (function, &emitter->survey->renamed) {
		if (map_find(&fixed, *function) || !mending_may_pad(emitter->mending, *function))
			continue;
		begin_stub(emitter, *function);
		*map_insert(&emitter->code->new_names, *function) =
			emit_pad_for(emitter, *function, LANDS_CALL);
	}
}

static void emit_handler_pads(struct emitter *emitter)
{
	CLEANUP(unwinding_deinit) struct unwinding unwinding = {0};

	vector_for_each (start, &emitter->survey->rehandled) {
		if (!mending_rehandles(emitter->mending, *start))
			continue;
		unwinding_load(&unwinding, emitter->binary, cfi_table_find(&emitter->binary->table, *start));
		begin_stub(emitter, *start);
		vector_for_each (site, &unwinding.handlers.sites)
			if (site->landing_pad && !map_find(&emitter->code->handler_pads, site->landing_pad))
				*map_insert(&emitter->code->handler_pads, site->landing_pad) =
					emit_pad_for(emitter, site->landing_pad, LANDS_JUMP);
	}
}

void mending_make_code(struct mending *mending, uint64_t address)
{
	const struct binary *binary = mending->survey->binary;
	struct emitter emitter = {mending, mending->survey, binary, image_abi(binary->image)->encoder,
				  .code = &mending->code};

	added_code_deinit(&mending->code);
	mending->code = (struct added_code){.address = address};
	emit_new_names(&emitter);
	/* The symbols of the new names would hide a shared entry from the audit of the stubs after them. */
	emitter.entry_limit = 0;
	emit_detours(&emitter);
	emit_handler_pads(&emitter);
}

bool mending_append_code(const struct mending *mending, struct appender *copy)
{
	const struct added_code *code = &mending->code;
	CLEANUP(buffer_deinit) struct buffer bytes = {0};

	vector_for_each (patch, &code->patches)
		store_unsigned(append_bytes_at(copy, patch->address, WORD_SIZE), WORD_SIZE, false,
			       patch->word);
	vector_for_each (word, &code->words)
		buffer_integer(&bytes, WORD_SIZE, word->word);
	if (code->words.count)
		append_section(copy, &(struct new_section){.name = REPAIR_CODE_SECTION,
							   .type = SHT_PROGBITS,
							   .flags = SHF_ALLOC | SHF_EXECINSTR,
							   .alignment = STUB_ALIGNMENT,
							   .bytes = buffer_span(&bytes)});
	return code->patches.count || code->words.count;
}

void added_code_deinit(struct added_code *code)
{
	vector_deinit(&code->words);
	vector_deinit(&code->patches);
	map_deinit(&code->new_names);
	map_deinit(&code->handler_pads);
}
