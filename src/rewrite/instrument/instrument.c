#include "rewrite/instrument/instrument.h"

#include "rewrite/instrument/counters.h"
#include "rewrite/instrument/startup.h"

enum {
	/* For each block: two counters and its description. */
	BYTES_PER_BLOCK = 24,
	BYTES_PER_FUNCTION = 24,
};

/* Gives a bound on the size of the counters and their description. */
static uint64_t choose_all_blocks(struct plan *plan)
{
	uint64_t size = UINT64_C(4) * COUNTS_ALIGNMENT;

	vector_for_each (function, &plan->functions) {
		vector_for_each (block, &function->blocks) {
			block->is_copied = !block->pin;
			if (block->is_copied)
				vector_push(&function->order, block - function->blocks.items);
		}
		patches_choose(plan, function);
		size += BYTES_PER_FUNCTION + BYTES_PER_BLOCK * function->blocks.count;
	}
	return size;
}

static void make_plan(struct plan *plan, struct instrument_summary *summary)
{
	vector_for_each (fde, &plan->binary->table.fdes)
		plan_add_function(plan, fde, 0);
	plan_study_functions(plan, true);
	plan_settle(plan, choose_all_blocks(plan));
	vector_for_each (function, &plan->functions) {
		if (function->order.count)
			vector_push(&plan->order, function);
		else if (function->reason)
			summary->left_alone[function->reason]++;
	}
	summary->functions = plan->order.count;
}

/* They lie on pages of their own, of any size, so that the profile can be mapped over them. */
static uint64_t append_counters(struct appender *copy, uint64_t size)
{
	uint64_t flags = SHF_ALLOC | SHF_WRITE;
	uint64_t section = append_next_address(copy, flags, COUNTER_SIZE);
	uint64_t counters = align_up(section, copy->page_size);
	AUTO_FREE uint8_t *zeros = memory_zeroed(counters - section + size, 1);

	append_section(copy, &(struct new_section){.name = ".data.counting",
						   .type = SHT_PROGBITS,
						   .flags = flags,
						   .alignment = COUNTER_SIZE,
						   .bytes = {zeros, counters - section + size}});
	return counters;
}

static uint64_t append_description(struct appender *copy, const struct counted_module *module)
{
	CLEANUP(buffer_deinit) struct buffer description = {0};
	uint64_t address = append_next_address(copy, SHF_ALLOC, COUNTER_SIZE);

	counts_file_describe(&description, module);
	append_section(copy, &(struct new_section){.name = ".rodata.counting",
						   .type = SHT_PROGBITS,
						   .flags = SHF_ALLOC,
						   .alignment = COUNTER_SIZE,
						   .bytes = buffer_span(&description)});
	return address;
}

static bool write_copy(struct plan *plan, struct counters *counters, struct appender *copy,
		       struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer code = {0};
	struct startup startup;

	startup.counters = counters->address = append_counters(copy, counts_size(&counters->module));
	startup.description = append_description(copy, &counters->module);
	plan_emit(plan, copy, startup_size(plan->mover));
	startup.address = plan->assembler.address - startup_size(plan->mover);
	if (!startup_write(&code, plan->binary->image, &startup, error))
		return false;
	buffer_append(&code, plan->assembler.code.bytes.items, plan->assembler.code.bytes.count);
	if (!plan_write(plan, copy, COUNTING_CODE_SECTION, buffer_span(&code), error) ||
	    !append_finish(copy, error))
		return false;
	startup_install(copy, &startup);
	return true;
}

bool instrument(const struct optimize_request *request, const char *name, struct buffer *output,
		struct instrument_summary *summary, struct error *error)
{
	CLEANUP(append_deinit) struct appender copy = {0};
	CLEANUP(plan_deinit) struct plan plan = {0};
	CLEANUP(counters_deinit) struct counters counters = {0};
	struct optimize_request unprofiled = *request;
	const struct profile no_counts = {0};

	*summary = (struct instrument_summary){0};
	unprofiled.profile = &no_counts;
	if (!startup_check(request->binary->image, error) ||
	    !append_begin(&copy, request->binary->image, error))
		return false;
	plan_init(&plan, &unprofiled, &copy);
	counters_init(&counters, &plan, name);
	plan.counting = &counters.counting;
	make_plan(&plan, summary);
	if (!plan.order.count)
		return error_set(error, "cannot be instrumented: none of its functions can be copied");
	counters_assign(&counters);
	summary->counters = counters.module.counter_count;
	if (!write_copy(&plan, &counters, &copy, error))
		return false;
	*output = copy.file;
	copy.file = (struct buffer){0};
	return true;
}
