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

/* Gives whether that changed the plan. */
static bool withdraw_entry(struct attempt *attempt, uint64_t address, const char *reason)
{
	struct mending *mending = &attempt->mending;
	struct address_range entry = mending_entry_at(mending, address);

	if (!mending_changes_rows(mending, entry))
		return false;
	map_insert(&mending->kept_entries, entry.start);
	leave(attempt, (struct unmended){owner_of(mending->survey, address), address, FIX_UNWIND, reason});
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
	fix_set before = attempt->mending.fixes;

	vector_for_each (remaining, &verification->remaining) {
		if (verification->additions.marks & FIX_BIT(remaining->fix)) {
			attempt->mending.fixes &= ~FIX_BIT(remaining->fix);
			leave(attempt, *remaining);
		}
	}
	return attempt->mending.fixes != before;
}

/* Marks come last, since what stands in their way may be withdrawn too. */
static bool withdraw_unproven(struct attempt *attempt)
{
	bool changed = false;

	vector_for_each (fault, &attempt->result->verification.faults)
		if (fault->kind == FAULT_UNWIND)
			changed |= withdraw_entry(attempt, fault->address,
						  "the audit of the result could not confirm it");
	return changed || withdraw_marks(attempt);
}

static bool make_file(const struct mending *mending, struct buffer *file, struct error *error)
{
	const struct image *image = mending->survey->binary->image;
	CLEANUP(append_deinit) struct appender copy;
	bool changes_tables = mending_changes_tables(mending);

	if (!append_begin(&copy, image, error) ||
	    (changes_tables && !mending_append_tables(mending, &copy, error)))
		return false;
	if (!mending_change_headers(mending, &copy) && !changes_tables) {
		buffer_append(file, image->bytes.data, image->bytes.size);
		return true;
	}
	if (!append_finish(&copy, error))
		return false;
	*file = copy.file;
	copy.file = (struct buffer){0};
	return true;
}

static bool make_verified_file(struct attempt *attempt, struct error *error)
{
	struct repair_result *result = attempt->result;

	for (unsigned round = 1;; round++) {
		buffer_deinit(&result->file);
		verification_deinit(&result->verification);
		if (!make_file(&attempt->mending, &result->file, error))
			return false;
		verify_repair(&result->verification, attempt->mending.survey, buffer_span(&result->file),
			      attempt->mending.fixes & attempt->asked);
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
		if (remaining->fix != FIX_NX || !survey->may_run_stack)
			leave(attempt, *remaining);
	vector_for_each (unmended, &result->left)
		if ((*map_insert(&listed, subject_of(unmended)))++ == 0)
			result->left.items[kept++] = *unmended;
	result->left.count = kept;
	vector_sort(&result->left, compare_left);
}

bool repair(const struct repair_request *request, struct repair_result *result, struct error *error)
{
	CLEANUP(survey_deinit) struct survey survey;
	struct attempt attempt = {{&survey, request->fixes, {0}}, result, request->fixes};

	*result = (struct repair_result){0};
	survey_take(&survey, request->binary,
		    request->fixes & ~(fixes_in_force(request->binary) & FIX_BIT(FIX_NX)));
	skip_functions(&attempt, request);

	bool ok = make_verified_file(&attempt, error);

	if (ok)
		list_left(&attempt);
	map_deinit(&attempt.mending.kept_entries);
	return ok;
}

void repair_result_deinit(struct repair_result *result)
{
	buffer_deinit(&result->file);
	verification_deinit(&result->verification);
	vector_deinit(&result->left);
	arena_deinit(&result->arena);
}
