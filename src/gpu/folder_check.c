/*
 * Which kinds of file a GPU needs. A library may tune some kernels for some GPUs only, and give the others a
 * fallback, so not every kind that is lacking is a fault.
 */
#include "gpu/folder.h"

/* What the folder has under one stem: a kind's pattern without its suffix. */
enum {
	ANY_CODE = 1, /* for any target */
	ANY_DATA = 2,
	OWN_CODE = 4, /* for the device's processor */
	OWN_DATA = 8,
	OWN_VARIANT = 16, /* the device has a file of this stem with one more word, such as "fallback" */
};

struct check {
	const struct gpu_folder *folder;
	struct gpu_target processor; /* the device, in any setting */
	struct map others;           /* the other processors that have code here */
	struct map stems;
};

static uint64_t processor_key(const struct gpu_target *target)
{
	return hash_string(target->processor_name);
}

/* Hashes the words of a pattern's stem, but for the one numbered `without`. Returns how many there are. */
static size_t hash_stem(const char *pattern, size_t without, uint64_t *hash)
{
	static const char separators[] = "_-./";
	const char *suffix = strrchr(pattern, '.');
	const char *end = suffix && !strchr(suffix, '*') ? suffix : pattern + strlen(pattern);
	size_t count = 0;

	*hash = HASH_SEED;
	for (const char *word = pattern; word < end; word += strcspn(word, separators) + 1)
		if (count++ != without)
			*hash = hash_bytes(hash_bytes(*hash, word, strcspn(word, separators)), "", 1);
	return count;
}

static uint64_t stem_without(const char *pattern, size_t word)
{
	uint64_t hash;

	hash_stem(pattern, word, &hash);
	return hash;
}

static size_t count_words(const char *pattern)
{
	uint64_t hash;

	return hash_stem(pattern, SIZE_MAX, &hash);
}

static uint64_t stem_flags(const struct check *check, const char *pattern, size_t without)
{
	const uint64_t *flags = map_find(&check->stems, stem_without(pattern, without));

	return flags ? *flags : 0;
}

static bool has_file_for(const struct gpu_folder *folder, const struct gpu_kind *kind,
			 const struct gpu_target *device)
{
	vector_for_each (index, &kind->files)
		if (gpu_target_fits(&folder->files.items[*index].target, device))
			return true;
	return false;
}

static void survey(struct check *check)
{
	const struct gpu_folder *folder = check->folder;

	vector_for_each (file, &folder->files)
		if (file->content == GPU_HOLDS_CODE && !gpu_target_fits(&file->target, &check->processor))
			map_insert(&check->others, processor_key(&file->target));
	vector_for_each (kind, &folder->kinds) {
		bool is_own = has_file_for(folder, kind, &check->processor);
		uint64_t *flags = map_insert(&check->stems, stem_without(kind->pattern, SIZE_MAX));

		*flags |= kind->is_code ? ANY_CODE : ANY_DATA;
		if (!is_own)
			continue;
		*flags |= kind->is_code ? OWN_CODE : OWN_DATA;
		for (size_t word = count_words(kind->pattern); kind->is_code && word-- > 0;)
			*map_insert(&check->stems, stem_without(kind->pattern, word)) |= OWN_VARIANT;
	}
}

static size_t count_others_with(const struct check *check, const struct gpu_kind *kind)
{
	struct map seen = {0};

	vector_for_each (index, &kind->files) {
		uint64_t key = processor_key(&check->folder->files.items[*index].target);

		if (map_find(&check->others, key))
			map_insert(&seen, key);
	}

	size_t count = seen.count;

	map_deinit(&seen);
	return count;
}

static bool is_variant_of_another(const struct check *check, const struct gpu_kind *kind)
{
	for (size_t word = count_words(kind->pattern); word-- > 0;)
		if (stem_flags(check, kind->pattern, word) & (ANY_CODE | ANY_DATA))
			return true;
	return false;
}

/* For a kind with no file for the processor. */
static bool is_needed(const struct check *check, const struct gpu_kind *kind)
{
	uint64_t flags = stem_flags(check, kind->pattern, SIZE_MAX);
	size_t others = count_others_with(check, kind);

	/* A table without its code, or the reverse, is half of a pair. */
	if (kind->is_code ? (flags & (OWN_CODE | OWN_DATA)) == OWN_DATA
			  : (flags & (OWN_CODE | OWN_DATA)) == OWN_CODE)
		return others != 0;
	if (flags & OWN_VARIANT || (others == 1 && is_variant_of_another(check, kind)))
		return false;
	return others > check->others.count / 2;
}

static struct gpu_bundle *add_bundle(struct gpu_file *model)
{
	vector_push(&model->bundles, (struct gpu_bundle){0});
	return vector_last(&model->bundles);
}

static void add_entry(struct gpu_bundle *bundle, const struct gpu_folder_file *file)
{
	vector_push(&bundle->entries, (struct gpu_entry){.target = file->target, .size = 1});
}

static bool is_code(const struct gpu_folder *folder, const struct gpu_folder_file *file)
{
	return file->content == GPU_HOLDS_CODE ||
	       (file->kind != SIZE_MAX && folder->kinds.items[file->kind].is_code);
}

static size_t count_fitting(const struct gpu_folder *folder, const struct gpu_target *device)
{
	size_t count = 0;
	bool is_counted = false;

	vector_for_each (file, &folder->files) {
		bool fits = file->content == GPU_HOLDS_CODE && gpu_target_fits(&file->target, device);

		is_counted &= file->is_repeat;
		count += fits && !is_counted;
		is_counted |= fits;
	}
	return count;
}

/* Each kind that is needed is like a bundle of a library: one setting of the device must find all of them. */
void gpu_folder_check(struct gpu_folder_support *support, const struct gpu_folder *folder,
		      const struct gpu_target *device)
{
	struct check check = {folder, gpu_target_with(device, GPU_FEATURE_ANY, GPU_FEATURE_ANY), {0}, {0}};
	CLEANUP(gpu_file_close) struct gpu_file model = {0};
	struct gpu_bundle *any_code = add_bundle(&model);

	*support = (struct gpu_folder_support){.fitting = count_fitting(folder, device)};
	vector_for_each (file, &folder->files)
		if (is_code(folder, file))
			add_entry(any_code, file);

	bool has_code = gpu_bundle_count_selected(any_code, &(struct gpu_targets){{&check.processor, 1, 1}});

	survey(&check);
	vector_for_each (kind, &folder->kinds) {
		bool needed = has_file_for(folder, kind, &check.processor) || is_needed(&check, kind);
		struct gpu_bundle *bundle = needed ? add_bundle(&model) : NULL;

		for (size_t i = 0; bundle && i < kind->files.count; i++)
			add_entry(bundle, &folder->files.items[kind->files.items[i]]);
		if (has_code && !has_file_for(folder, kind, device) &&
		    (needed || count_others_with(&check, kind)))
			vector_push(&support->lacks,
				    (struct gpu_lack){kind->pattern,
						      folder->files.items[kind->files.items[0]].name,
						      needed});
	}
	gpu_support_check(&support->verdict, &model, &(struct gpu_kernel_table){0}, device);
	gpu_support_deinit(&support->verdict);
	support->verdict.supported &= has_code && !gpu_flaws_concern(&folder->flaws, device);
	map_deinit(&check.others);
	map_deinit(&check.stems);
}

void gpu_folder_support_deinit(struct gpu_folder_support *support)
{
	vector_deinit(&support->lacks);
}
