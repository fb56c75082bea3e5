/* The report of `gpu kernels`. */
#include "report/gpu/parts.h"

#include <inttypes.h>

static const char *const limit_names[] = {
	[GPU_LIMIT_UNKNOWN] = "unknown",       [GPU_LIMIT_NONE] = "none", [GPU_LIMIT_VGPRS] = "vgprs",
	[GPU_LIMIT_SGPRS] = "sgprs",           [GPU_LIMIT_LDS] = "lds",   [GPU_LIMIT_WORKGROUP] = "workgroup",
	[GPU_LIMIT_ALLOCATION] = "allocation",
};

static json_t *count_or_null(uint64_t count)
{
	return count ? json_integer((json_int_t)count) : json_null();
}

static void add_resources(json_t *record, const struct gpu_kernel *kernel)
{
	const struct {
		const char *key;
		json_t *value;
	} members[] = {
		{"vgprs", json_integer(kernel->vgprs)},
		{"agprs", json_integer(kernel->agprs)},
		{"sgprs", json_integer(kernel->sgprs)},
		{"allocated_vgprs", count_or_null(kernel->allocated_vgprs)},
		{"allocated_sgprs", count_or_null(kernel->allocated_sgprs)},
		{"lds", json_integer(kernel->lds)},
		{"scratch", json_integer(kernel->scratch)},
		{"dynamic_stack", json_boolean(kernel->dynamic_stack)},
		{"vgpr_spills", json_integer(kernel->vgpr_spills)},
		{"sgpr_spills", json_integer(kernel->sgpr_spills)},
		{"wave_size", count_or_null(kernel->wave_size)},
		{"max_workgroup_size", count_or_null(kernel->max_workgroup_size)},
		{"occupancy", count_or_null(kernel->occupancy)},
		{"limited_by", json_string_nocheck(limit_names[kernel->limit])},
	};

	for (size_t i = 0; i < ARRAY_LENGTH(members); i++)
		json_object_set_new_nocheck(record, members[i].key, members[i].value);
}

json_t *kernel_record(struct kernel_names *names, const struct gpu_kernel *kernel)
{
	json_t *record =
		json_pack("{so so ss sI so}", "name", json_text(names->table->names.items[kernel->name]),
			  "demangled", json_string_nocheck(kernel_names_shown(names, kernel->name)), "target",
			  gpu_kernel_target(names->table, kernel)->name, "bundle", (json_int_t)kernel->bundle,
			  "code_size", count_or_null(kernel->code_size));

	if (!kernel->is_function)
		add_resources(record, kernel);
	return record;
}

static void write_row(const struct gpu_report *report, struct kernel_names *names,
		      const struct gpu_kernel *kernel, int target_width)
{
	bool spills = gpu_kernel_spills(kernel);

	fprintf(report->stream,
		"  %6u %-*s %5u %5u %5u %5u %6u %7u%c %s%6u %6u%s %5u %-10s %7" PRIu64 " %s\n",
		kernel->bundle, target_width, gpu_kernel_target(names->table, kernel)->name, kernel->vgprs,
		kernel->allocated_vgprs, kernel->agprs, kernel->sgprs, kernel->lds, kernel->scratch,
		kernel->dynamic_stack ? '+' : ' ', spills ? report->palette->warning : "",
		kernel->vgpr_spills, kernel->sgpr_spills, spills ? report->palette->reset : "",
		kernel->occupancy, limit_names[kernel->limit], kernel->code_size,
		kernel_names_shown(names, kernel->name));
}

static void write_records(struct gpu_report *report, struct kernel_names *names, bool of_functions)
{
	vector_for_each (kernel, &names->table->kernels)
		if (kernel->is_function == of_functions)
			json_stream_value(&report->json, NULL, kernel_record(names, kernel));
}

static void write_kernels(const struct gpu_report *report, struct kernel_names *names, int target_width)
{
	fprintf(report->stream,
		"%s  BUNDLE %-*s VGPRS ALLOC AGPRS SGPRS    LDS SCRATCH  VSPILL SSPILL WAVES LIMIT      "
		"   CODE KERNEL%s\n",
		report->palette->dim, target_width, "TARGET", report->palette->reset);
	vector_for_each (kernel, &names->table->kernels)
		if (!kernel->is_function)
			write_row(report, names, kernel, target_width);
}

static void write_functions(const struct gpu_report *report, struct kernel_names *names, int target_width)
{
	fprintf(report->stream, "%s  BUNDLE %-*s    CODE DEVICE FUNCTION%s\n", report->palette->dim,
		target_width, "TARGET", report->palette->reset);
	vector_for_each (function, &names->table->kernels)
		if (function->is_function)
			fprintf(report->stream, "  %6u %-*s %7" PRIu64 " %s\n", function->bundle,
				target_width, gpu_kernel_target(names->table, function)->name,
				function->code_size, kernel_names_shown(names, function->name));
}

static void write_totals(FILE *stream, const struct gpu_code_totals *totals, bool with_functions)
{
	fputs("  code: ", stream);
	write_size(stream, totals->kernel_bytes);
	fputs(" in kernels, and ", stream);
	write_size(stream, totals->function_bytes);
	fprintf(stream, " in %zu device function%s%s\n", totals->functions, plural(totals->functions),
		with_functions ? "" : ", which --functions lists");
}

void gpu_report_kernels(struct gpu_report *report, const char *path, struct kernel_names *names,
			const struct gpu_code_totals *totals, bool with_functions)
{
	const struct gpu_kernel_table *table = names->table;
	size_t functions = gpu_kernels_totals(table).functions;
	size_t kernels = table->kernels.count - functions;
	size_t target_width = strlen("TARGET");
	size_t spilling = 0;

	if (report->is_json) {
		write_records(report, names, false);
		if (with_functions) {
			json_stream_close(&report->json);
			json_stream_array(&report->json, "functions");
			write_records(report, names, true);
		}
		return;
	}
	vector_for_each (target, &table->targets.list)
		target_width = MAX(target_width, strlen(target->name));
	vector_for_each (kernel, &table->kernels)
		spilling += gpu_kernel_spills(kernel);

	diagnostic_begin(report->stream, report->palette, path, NULL);
	fprintf(report->stream, "%zu kernel%s, %zu with spills\n", kernels, plural(kernels), spilling);
	if (kernels)
		write_kernels(report, names, (int)target_width);
	if (functions)
		write_functions(report, names, (int)target_width);
	if (totals->functions)
		write_totals(report->stream, totals, with_functions);
}
