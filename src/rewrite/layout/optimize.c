#include "base/memory.h"
#include "rewrite/edit/refusals.h"
#include "rewrite/layout/plan.h"

enum {
	CODE_ALIGNMENT = 64,
	MAX_FUNCTION_SIZE = 8 << 20,
};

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
	for (size_t i = 0; i < table->fdes.count; i++) {
		const struct cfi_fde *fde = &table->fdes.items[i];

		if (!touches[i].touched)
			continue;
		*vector_add(&plan->functions) = (struct hot_function){
			.start = fde->start,
			.fde = fde,
			.code = binary_code_of(plan->binary, fde),
			.reason = fde->end - fde->start > MAX_FUNCTION_SIZE ? REASON_UNWIND_ENTRY
									    : plan->fde_reasons[i],
			.weight = touches[i].weight,
		};
	}
}

static void study_functions(struct plan *plan)
{
	VECTOR(struct insn) insns = {0};
	struct unwinding unwinding = {0};

	vector_for_each (function, &plan->functions) {
		if (function->reason)
			continue;
		insns.count = 0;
		for (size_t at = 0; at < function->code.size; at += WORD_SIZE)
			plan->binary->machine->decode(function->code.data + at, WORD_SIZE,
						      function->start + at, vector_add(&insns));
		function->reason = hazards_of_function(plan, function, insns.items, &unwinding);
		if (function->reason)
			continue;
		blocks_split(plan, function, insns.items, &unwinding);
		counts_assign(plan, function);
		pins_find(plan, function, insns.items);
	}
	vector_deinit(&insns);
	unwinding_deinit(&unwinding);
}

static size_t append_code(const struct plan *plan, struct appender *copy)
{
	struct buffer code = {0};

	vector_for_each (word, &plan->words)
		buffer_integer(&code, WORD_SIZE, *word);

	struct new_section section = {
		.name = LAYOUT_CODE_SECTION,
		.type = SHT_PROGBITS,
		.flags = SHF_ALLOC | SHF_EXECINSTR,
		.alignment = CODE_ALIGNMENT,
		.bytes = buffer_span(&code),
	};
	size_t index = append_section(copy, &section);

	buffer_deinit(&code);
	return index;
}

static bool write_copy(const struct plan *plan, struct appender *copy, struct error *error)
{
	size_t code_section = append_code(plan, copy);

	emit_patches(plan, copy);
	if (!tables_append(plan, copy, error))
		return false;
	names_append(plan, copy, code_section);
	return append_finish(copy, error);
}

static void make_plan(struct plan *plan, const struct optimize_request *request)
{
	pointers_load(&plan->pointers, plan->binary->image);
	hazards_find(plan, request);
	counts_prepare(plan);
	find_hot_functions(plan);
	study_functions(plan);
	counts_subtract_calls(plan);
	select_code(plan);
	order_functions(plan);
	emit_code(plan);
}

static void plan_deinit(struct plan *plan)
{
	vector_for_each (function, &plan->functions) {
		vector_deinit(&function->blocks);
		vector_deinit(&function->order);
	}
	pointers_deinit(&plan->pointers);
	memory_free(plan->fde_reasons);
	vector_deinit(&plan->probes);
	vector_deinit(&plan->arrivals.list);
	vector_deinit(&plan->functions);
	vector_deinit(&plan->order);
	vector_deinit(&plan->words);
	vector_deinit(&plan->origins);
}

bool optimize_check_file(const struct binary *binary, const struct symbols *symbols, struct error *error)
{
	if (!binary->recognizer)
		return error_set(error, "the code is for %s; only " ABI_REWRITTEN_MACHINES " is supported",
				 image_machine_name(binary->image));
	if (!rewrite_check_file(binary->image, symbols, error))
		return false;
	return binary->table.fdes.count ||
	       error_set(error, "cannot be rewritten: it has no .eh_frame to say where its functions are");
}

bool optimize(const struct optimize_request *request, struct buffer *output, struct optimize_summary *summary,
	      struct error *error)
{
	struct plan plan = {
		.binary = request->binary,
		.encoder = image_abi(request->binary->image)->encoder,
		.symbols = request->symbols,
		.profile = request->profile,
	};
	struct appender copy;
	bool ok = append_begin(&copy, request->binary->image, error);

	*summary = (struct optimize_summary){0};
	if (ok) {
		plan.code_address = append_next_address(&copy, SHF_ALLOC | SHF_EXECINSTR, CODE_ALIGNMENT);
		make_plan(&plan, request);
		summarize(&plan, summary);
		ok = !plan.order.count || write_copy(&plan, &copy, error);
	}
	*output = copy.file;
	copy.file = (struct buffer){0};
	append_deinit(&copy);
	plan_deinit(&plan);
	return ok;
}
