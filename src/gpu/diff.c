#include "gpu/diff.h"

#include "base/memory.h"

struct kernel_list {
	struct gpu_kernel *items;
	size_t count;
};

enum side {
	OLD,
	NEW,
};

struct comparison {
	struct gpu_diff *diff;
	bool *is_alone[2]; /* by side and target: the other side has nothing compatible */
};

static int by_name_and_target(const void *left_item, const void *right_item)
{
	const struct gpu_kernel *left = left_item;
	const struct gpu_kernel *right = right_item;

	if (left->name != right->name)
		return compare_u64(left->name, right->name);
	return left->target != right->target ? compare_u64(left->target, right->target)
					     : compare_u64(left->bundle, right->bundle);
}

/* Adds a hash to a sum, unless the sum has it: it does not matter how many copies are alike. */
static void add_once(uint64_t *sum, uint64_t hash, struct map *added)
{
	if (!map_find(added, hash))
		*sum += hash;
	map_insert(added, hash);
}

static struct gpu_fingerprint merge_fingerprints(struct kernel_list copies)
{
	struct gpu_fingerprint merged = {0};
	struct map owns = {0};
	struct map callees = {0};

	for (size_t i = 0; i < copies.count; i++) {
		add_once(&merged.own, copies.items[i].fingerprint.own, &owns);
		add_once(&merged.callees, copies.items[i].fingerprint.callees, &callees);
	}
	map_deinit(&owns);
	map_deinit(&callees);
	return merged;
}

static void keep_worst(struct gpu_kernel *kept, const struct gpu_kernel *copy)
{
	kept->code_size = MAX(kept->code_size, copy->code_size);
	kept->vgprs = MAX(kept->vgprs, copy->vgprs);
	kept->agprs = MAX(kept->agprs, copy->agprs);
	kept->sgprs = MAX(kept->sgprs, copy->sgprs);
	kept->lds = MAX(kept->lds, copy->lds);
	kept->scratch = MAX(kept->scratch, copy->scratch);
	kept->vgpr_spills = MAX(kept->vgpr_spills, copy->vgpr_spills);
	kept->sgpr_spills = MAX(kept->sgpr_spills, copy->sgpr_spills);
	if (copy->occupancy < kept->occupancy) {
		kept->occupancy = copy->occupancy;
		kept->limit = copy->limit;
	}
}

static struct kernel_list merge_copies(struct gpu_kernel_table *table, size_t first, size_t end)
{
	if (first == end)
		return (struct kernel_list){0};

	struct gpu_kernel *kernels = &table->kernels.items[first];
	size_t count = end - first;
	size_t kept = 0;

	qsort(kernels, count, sizeof *kernels, by_name_and_target);
	for (size_t start = 0, next = 1; start < count; start = next++) {
		struct gpu_kernel merged = kernels[start];

		while (next < count && kernels[next].name == merged.name &&
		       kernels[next].target == merged.target)
			keep_worst(&merged, &kernels[next++]);
		if (next - start > 1)
			merged.fingerprint =
				merge_fingerprints((struct kernel_list){&kernels[start], next - start});
		kernels[kept++] = merged;
	}
	return (struct kernel_list){kernels, kept};
}

static bool are_compatible(const struct gpu_target *left, const struct gpu_target *right)
{
	return gpu_target_fits(left, right) || gpu_target_fits(right, left);
}

/* Marks the targets of `own` that `other` has nothing like. Free the result. */
static bool *find_lone_targets(const struct gpu_kernel_table *table, struct kernel_list own,
			       struct kernel_list other)
{
	const struct gpu_target *targets = table->targets.list.items;
	size_t count = table->targets.list.count;
	AUTO_FREE bool *in_other = memory_zeroed(count, sizeof(bool));
	bool *is_alone = memory_zeroed(count, sizeof(bool));

	for (size_t i = 0; i < own.count; i++)
		is_alone[own.items[i].target] = true;
	for (size_t i = 0; i < other.count; i++)
		in_other[other.items[i].target] = true;
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < count && is_alone[i]; j++)
			is_alone[i] = !(in_other[j] && are_compatible(&targets[i], &targets[j]));
	return is_alone;
}

/* The kernel of `others` for the same target, else for the same processor, else for its family. */
static const struct gpu_kernel *counterpart(const struct gpu_kernel_table *table,
					    const struct gpu_kernel *kernel, struct kernel_list others)
{
	const struct gpu_target *target = gpu_kernel_target(table, kernel);
	const struct gpu_kernel *best = NULL;

	for (size_t i = 0; i < others.count; i++) {
		const struct gpu_target *other = gpu_kernel_target(table, &others.items[i]);

		if (other == target)
			return &others.items[i];
		if (are_compatible(target, other) && (!best || other->processor == target->processor))
			best = &others.items[i];
	}
	return best;
}

static bool is_worse(const struct gpu_kernel *kernel, const struct gpu_kernel *than)
{
	return kernel->occupancy < than->occupancy || kernel->vgpr_spills > than->vgpr_spills ||
	       kernel->sgpr_spills > than->sgpr_spills || kernel->scratch > than->scratch;
}

static void compare_pair(struct gpu_diff *diff, const struct gpu_kernel *old, const struct gpu_kernel *new)
{
	struct gpu_change change = {.kind = GPU_CHANGED, .old = old, .new = new};

	if (is_worse(new, old)) {
		change.kind = GPU_WORSE;
	} else if (is_worse(old, new)) {
		change.kind = GPU_BETTER;
	} else if (old->vgprs == new->vgprs && old->agprs == new->agprs && old->sgprs == new->sgprs &&
		   old->lds == new->lds && old->fingerprint.own == new->fingerprint.own &&
		   old->fingerprint.callees == new->fingerprint.callees) {
		diff->unchanged++;
		return;
	}
	vector_push(&diff->changes, change);
}

/* Both lists hold one name, for different targets. */
static void compare_variants(const struct comparison *comparison, struct kernel_list olds,
			     struct kernel_list news)
{
	struct gpu_diff *diff = comparison->diff;

	for (size_t i = 0; i < olds.count; i++) {
		const struct gpu_kernel *old = &olds.items[i];
		const struct gpu_kernel *new = counterpart(diff->table, old, news);

		if (new)
			compare_pair(diff, old, new);
		else
			vector_push(&diff->changes,
				    (struct gpu_change){GPU_REMOVED, old, NULL,
							comparison->is_alone[OLD][old->target]});
	}
	for (size_t i = 0; i < news.count; i++) {
		const struct gpu_kernel *new = &news.items[i];
		const struct gpu_kernel *old = counterpart(diff->table, new, olds);

		if (!old)
			vector_push(&diff->changes,
				    (struct gpu_change){GPU_ADDED, NULL, new,
							comparison->is_alone[NEW][new->target]});
		else if (counterpart(diff->table, old, news) != new)
			compare_pair(diff, old, new); /* one old target has become several */
	}
}

/* Removes the kernels of this name from the start of the list, and gives them. */
static struct kernel_list take_variants(struct kernel_list *list, uint32_t name)
{
	struct kernel_list taken = {list->items, 0};

	for (; list->count && list->items->name == name; list->items++, list->count--)
		taken.count++;
	return taken;
}

static int by_kind_and_name(const void *left_item, const void *right_item, void *context)
{
	const struct gpu_kernel_table *table = context;
	const struct gpu_change *left_change = left_item;
	const struct gpu_change *right_change = right_item;
	const struct gpu_kernel *left = gpu_change_kernel(left_change);
	const struct gpu_kernel *right = gpu_change_kernel(right_change);

	if (left_change->kind != right_change->kind)
		return compare_u64(left_change->kind, right_change->kind);
	if (left->name != right->name)
		return strcmp(table->names.items[left->name], table->names.items[right->name]);
	if (left != right)
		return compare_u64(left->target, right->target);
	return compare_u64((uintptr_t)left_change->old, (uintptr_t)right_change->old);
}

void gpu_diff_compute(struct gpu_diff *diff, struct gpu_kernel_table *table, size_t old_count)
{
	struct kernel_list olds = merge_copies(table, 0, old_count);
	struct kernel_list news = merge_copies(table, old_count, table->kernels.count);
	struct comparison comparison = {
		diff, {find_lone_targets(table, olds, news), find_lone_targets(table, news, olds)}};

	*diff = (struct gpu_diff){.table = table};
	for (uint32_t i = 0; i < table->targets.list.count; i++) {
		if (comparison.is_alone[OLD][i])
			vector_push(&diff->removed_targets, i);
		if (comparison.is_alone[NEW][i])
			vector_push(&diff->added_targets, i);
	}
	for (uint32_t name = 0; name < table->names.count; name++)
		compare_variants(&comparison, take_variants(&olds, name), take_variants(&news, name));
	if (diff->changes.count)
		qsort_r(diff->changes.items, diff->changes.count, sizeof(struct gpu_change), by_kind_and_name,
			table);
	memory_free(comparison.is_alone[OLD]);
	memory_free(comparison.is_alone[NEW]);
}

void gpu_diff_deinit(struct gpu_diff *diff)
{
	vector_deinit(&diff->changes);
	vector_deinit(&diff->removed_targets);
	vector_deinit(&diff->added_targets);
}
