#include "gpu/folder.h"

#include "gpu/file_name.h"

#include <limits.h>

/* A folder's own name may come first. */
enum {
	LONGEST_NAME = 2 * NAME_MAX
};

bool gpu_folder_takes_code(const char *name, const struct gpu_file *file)
{
	if (file->has_host || strlen(name) > LONGEST_NAME)
		return false;
	vector_for_each (target, &file->targets.list)
		if (!strstr(name, target->processor_name))
			return false;
	return true;
}

bool gpu_folder_takes_other(const char *name)
{
	if (strlen(name) > LONGEST_NAME)
		return false;

	struct gpu_target target;

	memory_free(gpu_name_pattern(name, &target));
	return target.name[0] || gpu_name_has_code_suffix(name);
}

static size_t intern_kind(struct gpu_folder *folder, const char *pattern)
{
	size_t number = text_index_add(&folder->patterns, pattern);

	if (number == folder->kinds.count)
		vector_push(&folder->kinds,
			    (struct gpu_kind){.pattern = folder->patterns.texts.items[number]});
	return number;
}

/* A file without a target gets the one in its name. */
static void add_file(struct gpu_folder *folder, struct gpu_folder_file file)
{
	struct gpu_target named;
	AUTO_FREE char *pattern = gpu_name_pattern(file.name, &named);

	if (!file.target.name[0])
		file.target = named;
	file.kind = named.name[0] ? intern_kind(folder, pattern) : SIZE_MAX;
	if (file.kind != SIZE_MAX) {
		struct gpu_kind *kind = &folder->kinds.items[file.kind];

		kind->is_code |= file.content == GPU_HOLDS_CODE;
		kind->has_bytes |= file.content == GPU_HOLDS_CODE || file.content == GPU_HOLDS_DATA;
		vector_push(&kind->files, folder->files.count);
	}
	vector_push(&folder->files, file);
}

void gpu_folder_add_code(struct gpu_folder *folder, const char *name, const struct gpu_file *file,
			 const struct gpu_targets *devices)
{
	size_t first_flaw = folder->flaws.list.count;
	struct error error;

	name = arena_string(&folder->flaws.texts, name);
	folder->code_files++;
	vector_for_each (target, &file->targets.list)
		add_file(folder, (struct gpu_folder_file){.name = name,
							  .target = *target,
							  .content = GPU_HOLDS_CODE,
							  .is_repeat = target != file->targets.list.items});
	if (!gpu_flaws_find(&folder->flaws, file, devices, &error))
		vector_for_each (target, &file->targets.list)
			gpu_flaws_add(&folder->flaws,
				      (struct gpu_flaw){GPU_FLAW_DAMAGED, error.message, *target, 0, NULL});
	for (size_t i = first_flaw; i < folder->flaws.list.count; i++)
		folder->flaws.list.items[i].file = name;
}

void gpu_folder_add_other(struct gpu_folder *folder, const char *name, enum gpu_content content,
			  const char *description)
{
	add_file(folder, (struct gpu_folder_file){
				 .name = arena_string(&folder->flaws.texts, name),
				 .content = content,
				 .description = arena_string(&folder->flaws.texts, description),
			 });
}

/* Other programs use the suffix .co too, so that alone is not enough. */
static bool should_be_code(const struct gpu_folder *folder, const struct gpu_folder_file *file)
{
	if (file->kind != SIZE_MAX && folder->kinds.items[file->kind].is_code)
		return true;
	return gpu_name_has_code_suffix(file->name) &&
	       (file->target.name[0] || folder->code_files || strstr(file->name, ".hsaco"));
}

bool gpu_folder_finish(struct gpu_folder *folder)
{
	vector_for_each (file, &folder->files) {
		bool is_code = should_be_code(folder, file);
		bool has_bytes_elsewhere =
			file->kind != SIZE_MAX && folder->kinds.items[file->kind].has_bytes;
		struct gpu_flaw flaw = {.target = file->target, .file = file->name};

		if (file->content == GPU_HOLDS_DATA && is_code) {
			flaw.kind = GPU_FLAW_DAMAGED;
			flaw.cause = file->description;
			gpu_flaws_add(&folder->flaws, flaw);
		} else if (file->content == GPU_HOLDS_NOTHING &&
			   (is_code || (folder->code_files && has_bytes_elsewhere))) {
			flaw.kind = GPU_FLAW_EMPTY;
			gpu_flaws_add(&folder->flaws, flaw);
		}
	}
	return folder->code_files || folder->flaws.list.count;
}

void gpu_folder_deinit(struct gpu_folder *folder)
{
	vector_for_each (kind, &folder->kinds)
		vector_deinit(&kind->files);
	vector_deinit(&folder->kinds);
	vector_deinit(&folder->files);
	text_index_deinit(&folder->patterns);
	gpu_flaws_deinit(&folder->flaws);
}
