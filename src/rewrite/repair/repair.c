/*
 * New tables and new code change what an audit discovers, so the verifier may fail to prove a part of the
 * plan. That part is then withdrawn, and the file is made again.
 */
#include "rewrite/repair/mending.h"

#include <inttypes.h>

enum {
	MOST_ROUNDS = 8
};

struct attempt {
	struct mending mending;
	struct repair_result *result;
	fix_set asked;
};

static void leave(struct attempt *attempt, struct unmended unmended)
{
	unmended.reason = arena_string(&attempt->result->arena, unmended.reason);
	if (attempt->asked & FIX_BIT(unmended.fix))
		vector_push(&attempt->result->left, unmended);
}

/* Of the functions that run the code at `address`, the one whose range starts nearest; or 0. */
static uint64_t owner_of(const struct survey *survey, uint64_t address)
{
	const struct owned_range *range = sorted_floor(SORTED(&survey->code), address);

	return range && address < range->end ? range->function : 0;
}

/* The old instruction that added code stands for. */
static uint64_t origin_of(const struct added_code *code, uint64_t address)
{
	size_t index = (address - code->address) / WORD_SIZE;

	return index < code->words.count ? code->words.items[index].origin : address;
}

/* The audit of the new file may name added code, which the user has never seen. */
static void leave_remaining(struct attempt *attempt, struct unmended remaining)
{
	remaining.function = origin_of(&attempt->mending.code, remaining.function);
	remaining.address = origin_of(&attempt->mending.code, remaining.address);
	leave(attempt, remaining);
}

/* Like those below, this gives whether it changed the plan. */
static bool withdraw_signing(struct attempt *attempt, struct address_range range, const char *reason)
{
	bool changed = false;

	for (uint64_t address = range.start, end; address < range.end; address = end) {
		end = range.end;

		const struct owned_range *code = mending_signed_at(&attempt->mending, address, &end);

		if (code) {
			map_insert(&attempt->mending.unsigned_groups, code->function);
			leave(attempt,
			      (struct unmended){code->function, code->function, FIX_PAC_RET, reason});
			changed = true;
		}
	}
	return changed;
}

static bool withdraw_entry(struct attempt *attempt, uint64_t address, const char *reason)
{
	struct mending *mending = &attempt->mending;
	struct address_range entry = mending_entry_at(mending, address);

	if (!entry.end || map_find(&mending->kept_entries, entry.start))
		return false;
	if (mending_changes_rows(mending, entry))
		leave(attempt,
		      (struct unmended){owner_of(mending->survey, address), address, FIX_UNWIND, reason});
	withdraw_signing(attempt, entry, reason);
	map_insert(&mending->kept_entries, entry.start);
	return true;
}

static void skip_function(struct attempt *attempt, uint64_t function)
{
	static const char reason[] = "named by --skip";
	const struct survey *survey = attempt->mending.survey;

	vector_for_each (range, &survey->code)
		for (uint64_t address = range->start; range->function == function && address < range->end;
		     address++)
			withdraw_entry(attempt, address, reason);
}

static void skip_functions(struct attempt *attempt, const struct repair_request *request)
{
	for (size_t i = 0; i < request->skipped_count; i++)
		vector_for_each (range, &attempt->mending.survey->code)
			if (request->skipped[i] >= range->start && request->skipped[i] < range->end)
				skip_function(attempt, range->function);
}

static bool withdraw_marks(struct attempt *attempt)
{
	const struct verification *verification = &attempt->result->verification;
	fix_set before = attempt->mending.marks;

	vector_for_each (remaining, &verification->remaining) {
		if (verification->additions.marks & FIX_BIT(remaining->fix)) {
			attempt->mending.marks &= ~FIX_BIT(remaining->fix);
			leave_remaining(attempt, *remaining);
		}
	}
	return attempt->mending.marks != before;
}

/* Signing goes first and marks go last, since what stands in the way of one may be withdrawn with another. */
static bool withdraw_unproven(struct attempt *attempt)
{
	static const char reason[] = "the audit of the result could not confirm it";
	struct mending *mending = &attempt->mending;
	CLEANUP(map_deinit) struct map handled = {0};
	bool changed = false;

	vector_for_each (fault, &attempt->result->verification.faults) {
		uint64_t address = origin_of(&mending->code, fault->address);
		struct address_range entry = mending_entry_at(mending, address);

		if (fault->kind != FAULT_MARK && (*map_insert(&handled, entry.start))++ == 0)
			changed |= withdraw_signing(attempt, entry, reason) ||
				   withdraw_entry(attempt, address, reason);
	}
	return changed || withdraw_marks(attempt);
}

static void make_code(struct attempt *attempt, const struct appender *copy)
{
	struct mending *mending = &attempt->mending;
	uint64_t address = append_next_address(copy, SHF_ALLOC | SHF_EXECINSTR, STUB_ALIGNMENT);

	mending_make_code(mending, address);
	if (!mending->code.is_out_of_reach)
		return;
	fix_for_each (fix, mending->fixes & FIXES_WITH_CODE)
		leave(attempt,
		      (struct unmended){0, 0, fix, "added code would lie beyond the reach of a branch"});
	mending->fixes &= ~FIXES_WITH_CODE;
	mending_make_code(mending, address);
}

static bool adds_stubs(const struct survey *survey, fix_set fixes)
{
	bool moves_code = survey->rerouted.count || survey->switches.count || survey->renamed.count ||
			  survey->rehandled.count;

	vector_for_each (pad, &survey->pads)
		moves_code |= pad->needs_stub;
	return (moves_code && (fixes & FIX_BIT(FIX_BTI))) ||
	       (survey->signing_steps.count && (fixes & FIX_BIT(FIX_PAC_RET)));
}

static void choose_fixes(struct attempt *attempt)
{
	struct mending *mending = &attempt->mending;

	mending->fixes = attempt->asked;
	/* Without the mark, pads protect nothing. */
	if (!((mending->marks | fixes_in_force(mending->survey->binary)) & FIX_BIT(FIX_BTI)))
		mending->fixes &= ~FIX_BIT(FIX_BTI);
	/* A stub copies the rows of the code that it stands for, so those must be right. */
	if (adds_stubs(mending->survey, mending->fixes))
		mending->fixes |= FIX_BIT(FIX_UNWIND);
}

static bool make_file(struct attempt *attempt, struct buffer *file, struct error *error)
{
	struct mending *mending = &attempt->mending;
	const struct image *image = mending->survey->binary->image;
	CLEANUP(append_deinit) struct appender copy;

	if (!append_begin(&copy, image, error))
		return false;
	choose_fixes(attempt);
	make_code(attempt, &copy);

	bool changes_code = mending_append_code(mending, &copy);
	bool changes_tables = mending_changes_tables(mending);

	if (changes_tables && !mending_append_tables(mending, &copy, error))
		return false;
	if (!mending_change_headers(mending, &copy) && !changes_tables && !changes_code) {
		buffer_append(file, image->bytes.data, image->bytes.size);
		return true;
	}
	if (!append_finish(&copy, error))
		return false;
	*file = copy.file;
	copy.file = (struct buffer){0};
	return mending_rename_functions(mending, file, error);
}

static bool make_verified_file(struct attempt *attempt, struct error *error)
{
	struct repair_result *result = attempt->result;

	for (unsigned round = 1;; round++) {
		buffer_deinit(&result->file);
		verification_deinit(&result->verification);
		if (!make_file(attempt, &result->file, error))
			return false;
		verify_repair(&result->verification, attempt->mending.survey, buffer_span(&result->file),
			      attempt->asked & ~(FIXES_WITH_MARKS & ~attempt->mending.marks));
		if (!result->verification.faults.count)
			return true;
		if (round == MOST_ROUNDS || !withdraw_unproven(attempt))
			break;
	}
	return error_set(error, "the repair failed verification at 0x%" PRIx64 ": %s",
			 result->verification.faults.items[0].address,
			 result->verification.faults.items[0].message);
}

/* Each function, or each place outside all functions, is listed once for a fix. */
static uint64_t subject_of(const struct unmended *unmended)
{
	return (unmended->function ? unmended->function : unmended->address) * FIX_COUNT + unmended->fix;
}

static int compare_left(const void *left_item, const void *right_item)
{
	const struct unmended *left = left_item;
	const struct unmended *right = right_item;

	return left->fix != right->fix ? compare_u64(left->fix, right->fix)
				       : compare_u64(subject_of(left), subject_of(right));
}

static void list_left(struct attempt *attempt)
{
	struct repair_result *result = attempt->result;
	const struct survey *survey = attempt->mending.survey;
	CLEANUP(map_deinit) struct map listed = {0};
	size_t kept = 0;

	vector_for_each (unmended, &survey->unmended)
		leave(attempt, *unmended);
	vector_for_each (remaining, &result->verification.remaining)
		if (remaining->fix != FIX_NX || !(survey->barred & FIX_BIT(FIX_NX)))
			leave_remaining(attempt, *remaining);
	vector_for_each (unmended, &result->left)
		if ((*map_insert(&listed, subject_of(unmended)))++ == 0)
			result->left.items[kept++] = *unmended;
	result->left.count = kept;
	vector_sort(&result->left, compare_left);
}

bool repair(const struct repair_request *request, struct repair_result *result, struct error *error)
{
	CLEANUP(survey_deinit) struct survey survey;
	struct attempt attempt = {{&survey, request->fixes, .marks = request->fixes & FIXES_WITH_MARKS},
				  result,
				  request->fixes};

	*result = (struct repair_result){0};
	survey_take(&survey, request->binary,
		    request->fixes & ~(fixes_in_force(request->binary) & FIX_BIT(FIX_NX)));
	attempt.mending.marks &= ~survey.barred;
	choose_fixes(&attempt);
	skip_functions(&attempt, request);

	bool ok = make_verified_file(&attempt, error);

	if (ok)
		list_left(&attempt);
	map_deinit(&attempt.mending.kept_entries);
	map_deinit(&attempt.mending.unsigned_groups);
	added_code_deinit(&attempt.mending.code);
	return ok;
}

void repair_result_deinit(struct repair_result *result)
{
	buffer_deinit(&result->file);
	verification_deinit(&result->verification);
	vector_deinit(&result->left);
	arena_deinit(&result->arena);
}
