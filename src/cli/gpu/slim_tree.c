#include "cli/gpu/slim_tree.h"

#include "base/path.h"
#include "cli/tree_copy.h"
#include "report/audit/path.h"
#include "rewrite/repack/repack.h"

#include <fcntl.h>
#include <libgen.h>

struct tree_run {
	struct gpu_run *run;
	const char *path;
	const char *output_path;
	struct slim_summary summary;

	/* What the survey found that the copy may never meet, since it lies inside another file. */
	VECTOR(struct slim_record) unreached;
	struct map reached; /* the hashes of the paths that the copy has met */
	struct arena texts;
};

static void tree_run_deinit(struct tree_run *tree)
{
	vector_deinit(&tree->summary.files);
	vector_deinit(&tree->unreached);
	map_deinit(&tree->reached);
	arena_deinit(&tree->texts);
}

void gpu_slim_warn(const struct gpu_run *run, const char *path, const char *output_path,
		   const struct slim *slim)
{
	const struct gpu_file *file = slim->file;

	/* With several targets chosen, a bundle may keep its code for some of them only. */
	vector_for_each (device, &run->devices.list) {
		struct gpu_support support;

		gpu_support_check(&support, file, &(struct gpu_kernel_table){0}, device);
		if (!support.supported)
			cli_warn("%s: %zu of %zu bundles have no code for %s", path,
				 support.missing.list.count, file->bundles.count, device->name);
		gpu_support_deinit(&support);
	}
	if (slim->moved_headers)
		cli_warn("%s: GNU strip would break this copy; strip the original first, or use llvm-strip",
			 output_path);
}

static void note_unreached(struct tree_run *tree, const struct walk_item *item, const char *reason)
{
	vector_push(&tree->unreached, (struct slim_record){
					      .path = arena_string(&tree->texts, item->path),
					      .action = SLIM_COPY,
					      .old_size = item->bytes.size,
					      .new_size = item->bytes.size,
					      .left = arena_string(&tree->texts, reason),
				      });
}

/* Adds the targets of the item to `found`. */
static void survey_file(struct tree_run *tree, const struct walk_item *item, struct gpu_targets *found)
{
	CLEANUP(gpu_file_close) struct gpu_file file = {0};
	bool may_be_inside = item->member || !item->mapping.bytes.data;
	struct error error;

	if (!gpu_file_open(&file, item->bytes, &error)) {
		if (may_be_inside)
			note_unreached(tree, item, error.message);
		return;
	}
	vector_for_each (target, &file.targets.list)
		if (found->list.count < GPU_MOST_TARGETS)
			gpu_targets_add(found, target);
	if (may_be_inside && gpu_file_count_unselected(&file, &tree->run->devices))
		note_unreached(tree, item, "it is compressed, or lies inside another archive");
}

static bool has_code_for(const struct gpu_targets *found, const struct gpu_target *device)
{
	vector_for_each (target, &found->list)
		if (gpu_target_fits(target, device))
			return true;
	return false;
}

/* A misspelt target would otherwise give a copy without any GPU code. */
static bool check_devices(const struct tree_run *tree, const struct gpu_targets *found)
{
	const struct gpu_targets *devices = &tree->run->devices;
	size_t served = 0;

	vector_for_each (device, &devices->list)
		served += has_code_for(found, device);
	if (found->list.count == 0)
		cli_fail("%s: no file holds GPU code", tree->path);
	else if (served == 0)
		cli_fail("%s: no code for the chosen target%s; 'elfvet gpu list' shows what there is",
			 tree->path, plural(devices->list.count));
	vector_for_each (device, &devices->list)
		if (served && !has_code_for(found, device))
			cli_warn("%s: no file has code for %s", tree->path, device->name);
	return served != 0;
}

/* Reads the input as every other command does, so that damage is found before anything is written. */
static bool survey(struct tree_run *tree)
{
	struct walk *walk = walk_create(tree->run->invocation->operands, 1,
					&(struct walk_options){.wanted = gpu_file_is_candidate});
	struct gpu_targets found = {0};
	bool is_readable = true;

	for (struct walk_item item; walk_next(walk, &item); walk_item_deinit(&item)) {
		if (item.named && item.kind != WALK_SKIPPED) {
			cli_fail("%s: %s", item.path,
				 item.message ? item.message : "a compressed file; decompress it first");
			is_readable = false;
		} else if (item.kind == WALK_ERROR) {
			note_unreached(tree, &item, item.message);
		} else if (item.kind == WALK_FILE) {
			survey_file(tree, &item, &found);
		}
	}
	walk_destroy(walk);

	bool is_served = is_readable && check_devices(tree, &found);

	vector_deinit(&found.list);
	return is_served;
}

/* One file while it is copied. */
struct member {
	struct gpu_file file;
	struct slim slim;
	struct slim_record record;
};

static void member_deinit(struct member *member)
{
	slim_deinit(&member->slim);
	gpu_file_close(&member->file);
}

/* `bytes` are a read-only file mapping. */
static void decide(struct tree_run *tree, struct member *member, struct span bytes)
{
	struct slim_record *record = &member->record;
	const struct gpu_targets *devices = &tree->run->devices;
	struct error error;

	*record = (struct slim_record){.action = SLIM_COPY, .old_size = bytes.size, .new_size = bytes.size};
	if (!gpu_file_is_candidate(bytes))
		return;
	if (!gpu_file_open(&member->file, bytes, &error)) {
		record->left = arena_string(&tree->texts, error.message);
		return;
	}
	member->file.is_mapped = true;
	record->kept = gpu_file_count_selected(&member->file, devices);
	if (gpu_file_count_unselected(&member->file, devices) == 0)
		return;
	if (slim_drops_whole(&member->file, devices)) {
		record->action = SLIM_DROP;
		record->new_size = 0;
		record->dropped = gpu_file_count_unselected(&member->file, devices);
	} else if (slim_plan(&member->slim, &member->file, devices, &error)) {
		*record = slim_record_of(&member->slim);
	} else {
		record->kept += gpu_file_count_unselected(&member->file, devices);
		record->left = arena_string(&tree->texts, error.message);
	}
}

static void add_record(struct tree_run *tree, struct member *member, const char *path,
		       const char *output_path)
{
	struct slim_record *record = &member->record;

	if (record->action == SLIM_REWRITE && (member->file.has_host || member->slim.moved_headers))
		gpu_slim_warn(tree->run, path, output_path, &member->slim);
	if (member->file.bundles.count || record->left)
		map_insert(&tree->reached, hash_string(path));
	if (record->action != SLIM_COPY || record->left)
		record->path = arena_string(&tree->texts, path);
	slim_summary_add(&tree->summary, record);
}

/* What is copied keeps its permissions and its time, on which Python's caches depend. */
static void copy_attributes(const char *from, const char *to, bool is_unchanged)
{
	struct stat status;

	if (stat(from, &status) != 0)
		return;
	chmod(to, status.st_mode & ACCESSPERMS);
	if (is_unchanged)
		utimensat(AT_FDCWD, to, (struct timespec[]){status.st_atim, status.st_mtim}, 0);
}

static void write_mapped(FILE *stream, struct span bytes)
{
	for (size_t offset = 0; offset < bytes.size; offset += MAPPING_STEP) {
		struct span part = span_slice(bytes, offset, MIN(MAPPING_STEP, bytes.size - offset));

		fwrite(part.data, 1, part.size, stream);
		mapping_give_back(part);
	}
}

static bool write_file(void *context, const char *from, const char *to, const char *shown)
{
	struct tree_run *tree = context;
	CLEANUP(mapping_close) struct mapping mapping = {0};
	CLEANUP(member_deinit) struct member member = {0};
	struct output output;
	struct error error;

	if (!mapping_open(&mapping, from, &error)) {
		cli_fail("%s: %s", from, error.message);
		return false;
	}
	decide(tree, &member, mapping.bytes);
	add_record(tree, &member, from, shown);
	if (member.record.action == SLIM_DROP)
		return true;
	if (!output_open(&output, tree->run->invocation, to, mapping.mode))
		return false;
	output.path = shown;
	if (member.record.action == SLIM_REWRITE)
		slim_write(&member.slim, output.stream);
	else
		write_mapped(output.stream, mapping.bytes);
	if (output_commit(&output, EXIT_CLEAN) != EXIT_CLEAN)
		return false;
	copy_attributes(from, to, member.record.action == SLIM_COPY);
	return true;
}

/* A link goes with the file that it leads to. */
static bool keeps_link(void *context, const char *path)
{
	const struct tree_run *tree = context;
	AUTO_FREE char *root = path_resolve(tree->path);
	AUTO_FREE char *target = path_resolve(path);
	CLEANUP(mapping_close) struct mapping mapping = {0};
	CLEANUP(gpu_file_close) struct gpu_file file = {0};
	struct stat status;
	struct error error;

	if (!root || !target || !path_is_within(target, root) || stat(target, &status) != 0 ||
	    !S_ISREG(status.st_mode))
		return true;
	return !mapping_open(&mapping, target, &error) || !gpu_file_open(&file, mapping.bytes, &error) ||
	       !slim_drops_whole(&file, &tree->run->devices);
}

static enum repack_edit edit_member(void *context, const char *name, struct span bytes, FILE *replacement)
{
	struct tree_run *tree = context;
	const char *shown = name + (string_starts_with(name, "./") ? 2 : 0);
	AUTO_FREE char *path = memory_format("%s!%s", tree->path, shown);
	AUTO_FREE char *output_path = memory_format("%s!%s", tree->output_path, shown);
	CLEANUP(member_deinit) struct member member = {0};

	decide(tree, &member, bytes);
	add_record(tree, &member, path, output_path);
	if (member.record.action != SLIM_REWRITE)
		return member.record.action == SLIM_DROP ? REPACK_DROP : REPACK_KEEP;
	slim_write(&member.slim, replacement);
	return REPACK_REPLACE;
}

static bool write_package(struct tree_run *tree, const struct mapping *package)
{
	const struct invocation *invocation = tree->run->invocation;
	struct output output;
	struct error error;

	if (!output_open(&output, invocation, tree->output_path, package->mode | S_IWUSR))
		return false;

	AUTO_FREE char *beside = memory_string(output.final_path ? output.final_path : tree->path);
	struct repack_options options = {
		.edit = edit_member,
		.context = tree,
		.scratch_folder = output.final_path ? dirname(beside) : P_tmpdir,
		.unpack_limit = walk_unpack_limit(package->bytes.size),
		.threads = invocation->jobs,
	};

	if (!repack(package->bytes, output.stream, &options, &error)) {
		cli_fail("%s: %s", tree->path, error.message);
		output_discard(&output);
		return false;
	}
	tree->summary.old_package_size = package->bytes.size;
	tree->summary.new_package_size = (uint64_t)MAX(ftello(output.stream), 0);
	return output_commit(&output, EXIT_CLEAN) == EXIT_CLEAN;
}

enum exit_code gpu_slim_tree(struct gpu_run *run, const char *output_path, const struct mapping *package)
{
	CLEANUP(tree_run_deinit)
	struct tree_run tree = {.run = run, .path = run->invocation->operands[0], .output_path = output_path};
	struct error error;

	if (package && !repack_check_format(package->bytes, &error))
		return cli_fail("%s: %s", tree.path, error.message);
	if (!survey(&tree))
		return EXIT_TROUBLE;
	if (package ? !write_package(&tree, package)
		    : !tree_copy(tree.path, output_path, write_file, keeps_link, &tree))
		return EXIT_TROUBLE;
	vector_for_each (record, &tree.unreached)
		if (!map_find(&tree.reached, hash_string(record->path)))
			vector_push(&tree.summary.files, *record);
	gpu_report_slim_tree(&run->report, tree.path, output_path, &tree.summary);
	vector_for_each (record, &tree.summary.files)
		if (record->left)
			return EXIT_FINDINGS;
	return EXIT_CLEAN;
}
