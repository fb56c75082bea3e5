/* The report of `gpu diff`. */
#include "report/gpu/parts.h"

#include <inttypes.h>

const char *gpu_change_name(enum gpu_change_kind kind)
{
	static const char *const names[] = {
		[GPU_REMOVED] = "removed", [GPU_WORSE] = "worse", [GPU_BETTER] = "better",
		[GPU_CHANGED] = "changed", [GPU_ADDED] = "added",
	};

	return names[kind];
}

static const char *target_name(const struct gpu_diff *diff, uint32_t index)
{
	return diff->table->targets.list.items[index].name;
}

static json_t *target_names(const struct gpu_diff *diff, const uint32_t *indices, size_t count)
{
	json_t *names = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(names, json_string(target_name(diff, indices[i])));
	return names;
}

static json_t *change_record(const struct gpu_diff *diff, const struct gpu_change *change,
			     struct kernel_names *names)
{
	const struct gpu_kernel *kernel = gpu_change_kernel(change);
	bool is_paired = change->old && change->new;

	return json_pack("{ss so ss so? so? sb sb}", "change", gpu_change_name(change->kind), "name",
			 json_text(diff->table->names.items[kernel->name]), "target",
			 target_name(diff, kernel->target), "old",
			 change->old ? kernel_record(names, change->old) : NULL, "new",
			 change->new ? kernel_record(names, change->new) : NULL, "instructions_changed",
			 is_paired && change->old->fingerprint.own != change->new->fingerprint.own,
			 "callees_changed",
			 is_paired && change->old->fingerprint.callees != change->new->fingerprint.callees);
}

static void write_json(struct gpu_report *report, const char *old_path, const char *new_path,
		       const struct gpu_diff *diff, struct kernel_names *names)
{
	struct json_stream *json = &report->json;

	json_stream_begin(json, report->stream);
	json_stream_value(json, "old", json_text(old_path));
	json_stream_value(json, "new", json_text(new_path));
	json_stream_value(json, "removed_targets",
			  target_names(diff, diff->removed_targets.items, diff->removed_targets.count));
	json_stream_value(json, "added_targets",
			  target_names(diff, diff->added_targets.items, diff->added_targets.count));
	json_stream_value(json, "unchanged", json_integer((json_int_t)diff->unchanged));
	json_stream_array(json, "changes");
	vector_for_each (change, &diff->changes)
		json_stream_value(json, NULL, change_record(diff, change, names));
	json_stream_end(json);
}

static void write_kind(const struct gpu_report *report, enum gpu_change_kind kind)
{
	const struct palette *palette = report->palette;
	const char *colors[] = {
		[GPU_REMOVED] = palette->error, [GPU_WORSE] = palette->warning, [GPU_BETTER] = palette->good,
		[GPU_CHANGED] = palette->dim,   [GPU_ADDED] = palette->note,
	};

	fprintf(report->stream, "%s%-8s%s", colors[kind], gpu_change_name(kind), palette->reset);
}

static void write_figures(FILE *stream, const struct gpu_kernel *old, const struct gpu_kernel *new)
{
	const struct {
		const char *name;
		uint64_t old;
		uint64_t new;
	} figures[] = {
		{"occupancy", old->occupancy, new->occupancy},
		{"VGPR spills", old->vgpr_spills, new->vgpr_spills},
		{"SGPR spills", old->sgpr_spills, new->sgpr_spills},
		{"scratch", old->scratch, new->scratch},
		{"VGPRs", old->vgprs, new->vgprs},
		{"AGPRs", old->agprs, new->agprs},
		{"SGPRs", old->sgprs, new->sgprs},
		{"LDS", old->lds, new->lds},
		{"code bytes", old->code_size, new->code_size},
	};
	const char *separator = "          ";

	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++) {
		if (figures[i].old == figures[i].new)
			continue;
		fprintf(stream, "%s%s %" PRIu64 " -> %" PRIu64, separator, figures[i].name, figures[i].old,
			figures[i].new);
		separator = ", ";
	}
	if (old->fingerprint.own != new->fingerprint.own && old->code_size == new->code_size) {
		fprintf(stream, "%sother instructions", separator);
		separator = ", ";
	}
	if (old->fingerprint.callees != new->fingerprint.callees)
		fprintf(stream, "%sother code in the functions that it calls", separator);
	fputc('\n', stream);
}

static void write_change(const struct gpu_report *report, const struct gpu_diff *diff,
			 const struct gpu_change *change, struct kernel_names *names)
{
	const struct gpu_kernel *kernel = gpu_change_kernel(change);

	write_kind(report, change->kind);
	if (change->old && change->old->target != kernel->target)
		fprintf(report->stream, "%s -> ", target_name(diff, change->old->target));
	fprintf(report->stream, "%s: %s%s\n", target_name(diff, kernel->target),
		kernel->is_function ? "device function " : "", kernel_names_shown(names, kernel->name));
	if (change->old && change->new)
		write_figures(report->stream, change->old, change->new);
}

/* One line stands for all the kernels of a target that came or went. */
static void write_whole_targets(const struct gpu_report *report, const struct gpu_diff *diff,
				enum gpu_change_kind kind)
{
	for (uint32_t target = 0; target < diff->table->targets.list.count; target++) {
		size_t count = 0;

		vector_for_each (change, &diff->changes)
			count += change->whole_target && change->kind == kind &&
				 !gpu_change_kernel(change)->is_function &&
				 gpu_change_kernel(change)->target == target;
		if (count == 0)
			continue;
		write_kind(report, kind);
		fprintf(report->stream, "the target %s, with %zu kernel%s\n", target_name(diff, target),
			count, plural(count));
	}
}

void gpu_report_diff(struct gpu_report *report, const char *old_path, const char *new_path,
		     const struct gpu_diff *diff, struct kernel_names *names)
{
	size_t counts[GPU_CHANGE_KINDS] = {0};

	if (report->is_json) {
		write_json(report, old_path, new_path, diff, names);
		return;
	}
	write_whole_targets(report, diff, GPU_REMOVED);
	write_whole_targets(report, diff, GPU_ADDED);
	vector_for_each (change, &diff->changes) {
		counts[change->kind]++;
		if (!change->whole_target)
			write_change(report, diff, change, names);
	}
	fputs(gpu_kernels_totals(diff->table).functions ? "kernels and device functions:" : "kernels:",
	      report->stream);
	for (enum gpu_change_kind kind = 0; kind < GPU_CHANGE_KINDS; kind++)
		if (counts[kind])
			fprintf(report->stream, " %zu %s,", counts[kind], gpu_change_name(kind));
	fprintf(report->stream, " %zu unchanged\n", diff->unchanged);
}
