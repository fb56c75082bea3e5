#include "base/memory.h"
#include "rewrite/edit/refusals.h"
#include "rewrite/layout/plan.h"

/* For each FDE: whether the profile touches it, and with what weight. */
struct touch {
	double weight;
	bool touched;
};

static void touch_functions(struct plan *plan, const struct profile_records *records, bool has_weight,
			    struct touch *touches)
{
	const struct cfi_table *table = &plan->binary->table;
	struct profile_records inside = records_within(records, 0, PROFILE_OUTSIDE);

	vector_for_each (record, &inside.list) {
		const struct cfi_fde *fde = cfi_table_find(table, record->from);
		double weight = has_weight ? record->count : 0;

		if (fde) {
			touches[fde - table->fdes.items].touched = true;
			touches[fde - table->fdes.items].weight += weight;
		} else {
			plan->weight_without_fde += weight;
		}
	}
}

static void find_hot_functions(struct plan *plan)
{
	const struct cfi_table *table = &plan->binary->table;
	AUTO_FREE struct touch *touches = memory_zeroed(table->fdes.count + 1, sizeof *touches);

	touch_functions(plan, &plan->arrivals, true, touches);
	touch_functions(plan, &plan->profile->samples, true, touches);
	touch_functions(plan, &plan->profile->branches, false, touches);
	touch_functions(plan, &plan->profile->runs, false, touches);
	for (size_t i = 0; i < table->fdes.count; i++)
		if (touches[i].touched)
			plan_add_function(plan, &table->fdes.items[i], touches[i].weight);
}

static bool write_copy(struct plan *plan, struct appender *copy, struct error *error)
{
	plan_emit(plan, copy, 0);
	if (!plan_write(plan, copy, LAYOUT_CODE_SECTION, buffer_span(&plan->assembler.code), error))
		return false;
	copy_map_append(plan, copy);
	return append_finish(copy, error);
}

bool optimize_check_file(const struct binary *binary, const struct symbols *symbols, struct error *error)
{
	if (!rewrite_check_file(binary->image, symbols, error))
		return false;
	return binary->table.fdes.count ||
	       error_set(error, "cannot be rewritten: it has no .eh_frame to say where its functions are");
}

bool optimize(const struct optimize_request *request, struct buffer *output, struct optimize_summary *summary,
	      struct error *error)
{
	CLEANUP(append_deinit) struct appender copy;
	CLEANUP(plan_deinit) struct plan plan = {0};

	*summary = (struct optimize_summary){0};
	if (!append_begin(&copy, request->binary->image, error))
		return false;
	plan_init(&plan, request, &copy);
	find_hot_functions(&plan);
	plan_study_functions(&plan, false);
	counts_subtract_calls(&plan);
	select_code(&plan);
	plan_settle(&plan, 0);
	order_functions(&plan);

	bool ok = !plan.order.count || write_copy(&plan, &copy, error);

	summarize(&plan, summary);
	*output = (struct buffer){0};
	if (plan.order.count) {
		*output = copy.file;
		copy.file = (struct buffer){0};
	} else {
		/* Merely to begin, the appender may have moved sections. */
		buffer_append(output, copy.image->bytes.data, copy.image->bytes.size);
	}
	return ok;
}
