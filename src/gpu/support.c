#include "gpu/support.h"

/* The kernels of one bundle. */
struct kernel_run {
	const struct gpu_kernel_table *table;
	size_t first;
	size_t end;
};

static bool has_code(const struct gpu_bundle *bundle, const struct gpu_target *device)
{
	vector_for_each (entry, &bundle->entries)
		if (!entry->is_host && entry->size && gpu_target_fits(&entry->target, device))
			return true;
	return false;
}

/* Code that is not yet compiled has no list of kernels to fall short. */
static bool has_portable_code(const struct gpu_bundle *bundle, const struct gpu_target *device)
{
	vector_for_each (entry, &bundle->entries)
		if (gpu_target_is_portable(&entry->target) && gpu_target_fits(&entry->target, device))
			return true;
	return false;
}

static void list_missing_kernels(struct gpu_gap *gap, struct kernel_run run, const struct gpu_target *device)
{
	const struct gpu_kernel *kernels = run.table->kernels.items;
	struct map seen = {0};

	for (size_t i = run.first; i < run.end; i++)
		if (gpu_target_fits(gpu_kernel_target(run.table, &kernels[i]), device))
			map_insert(&seen, kernels[i].name);
	for (size_t i = run.first; i < run.end; i++) {
		if (!map_find(&seen, kernels[i].name))
			vector_push(&gap->kernels, kernels[i].name);
		map_insert(&seen, kernels[i].name);
	}
	map_deinit(&seen);
}

/* For a device that states every feature. */
static struct gpu_support check_setting(const struct gpu_file *file, const struct gpu_kernel_table *table,
					struct gpu_target device)
{
	const struct gpu_targets every_target = {0};
	struct gpu_support support = {.needed = device};
	struct kernel_run run = {.table = table};

	for (size_t i = 0; i < file->bundles.count; i++) {
		const struct gpu_bundle *bundle = &file->bundles.items[i];
		struct gpu_gap gap = {.bundle = i};

		for (run.first = run.end;
		     run.end < table->kernels.count && table->kernels.items[run.end].bundle == i;)
			run.end++;
		if (gpu_bundle_count_selected(bundle, &every_target) == 0 ||
		    has_portable_code(bundle, &device))
			continue;
		list_missing_kernels(&gap, run, &device);
		/* Beside the code that a library registers, embedded code is an extra for some GPUs. */
		if (!has_code(bundle, &device) && (bundle->container != GPU_EMBEDDED || i == 0))
			vector_push(&support.missing.list, gap);
		else if (gap.kernels.count)
			vector_push(&support.uneven.list, gap);
	}
	support.supported = support.missing.list.count == 0;
	return support;
}

/* The values to try for a feature, the usual one first. Both are the same if there is no choice. */
static enum gpu_feature setting(enum gpu_feature stated, bool exists, enum gpu_feature usual, bool other)
{
	if (stated != GPU_FEATURE_ANY)
		return stated;
	if (!exists)
		return GPU_FEATURE_OFF;
	if (!other)
		return usual;
	return usual == GPU_FEATURE_ON ? GPU_FEATURE_OFF : GPU_FEATURE_ON;
}

void gpu_support_check(struct gpu_support *support, const struct gpu_file *file,
		       const struct gpu_kernel_table *table, const struct gpu_target *device)
{
	enum {
		OTHER_SRAMECC = 1,
		OTHER_XNACK = 2,
		SETTINGS = 4
	};
	const struct gpu_processor *processor = device->processor;
	struct gpu_support tried[SETTINGS];
	size_t best = 0;

	for (size_t i = 0; i < SETTINGS; i++) {
		enum gpu_feature sramecc = setting(device->sramecc, !processor || processor->has_sramecc,
						   GPU_FEATURE_ON, i & OTHER_SRAMECC);
		enum gpu_feature xnack = setting(device->xnack, !processor || processor->has_xnack,
						 GPU_FEATURE_OFF, i & OTHER_XNACK);

		tried[i] = check_setting(file, table, gpu_target_with(device, sramecc, xnack));
		if (tried[i].missing.list.count < tried[best].missing.list.count)
			best = i;
	}

	bool any_xnack = tried[best ^ OTHER_XNACK].supported;
	bool any_sramecc = tried[best ^ OTHER_SRAMECC].supported &&
			   (!any_xnack || tried[best ^ OTHER_SRAMECC ^ OTHER_XNACK].supported);

	*support = tried[best];
	support->device = *device;
	support->needed = gpu_target_with(device, any_sramecc ? device->sramecc : support->needed.sramecc,
					  any_xnack ? device->xnack : support->needed.xnack);
	for (size_t i = 0; i < SETTINGS; i++)
		if (i != best)
			gpu_support_deinit(&tried[i]);
}

static void gaps_deinit(struct gpu_gaps *gaps)
{
	vector_for_each (gap, &gaps->list)
		vector_deinit(&gap->kernels);
	vector_deinit(&gaps->list);
}

void gpu_support_deinit(struct gpu_support *support)
{
	gaps_deinit(&support->missing);
	gaps_deinit(&support->uneven);
}
