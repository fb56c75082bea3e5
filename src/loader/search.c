#include "loader/search.h"

#include "base/buffer.h"
#include "loader/configuration.h"

#include <limits.h>

enum {
	MOST_ATTEMPTS = 200000 /* for one program */
};

static void assume(struct library_search *search, const char *sentence)
{
	for (size_t i = 0; i < search->process->assumptions.count; i++)
		if (search->process->assumptions.items[i] == sentence)
			return;
	vector_push(&search->process->assumptions, sentence);
}

static void add_built_in(struct library_search *search, const char *const *parents, const char *name)
{
	for (; *parents; parents++)
		vector_push(&search->built_in,
			    arena_format(&search->process->arena, "%s/%s", *parents, name));
}

/* glibc's are fixed when it is built, so the root's layout must tell whose build this is. */
static void find_glibc_folders(struct library_search *search)
{
	static const char *const parents[] = {"", "/usr", NULL};
	const struct image *image = process_image(search->process);
	const struct loading *loading = &image_abi(image)->loading;
	const struct root *root = &search->system->root;
	struct arena *arena = &search->process->arena;

	for (size_t i = 0; i < ARRAY_LENGTH(loading->multiarch) && !search->library_folder; i++) {
		const struct multiarch_name *name = &loading->multiarch[i];

		if (name->pointer_size != image->pointer_size ||
		    name->byte_order != image->header.e_ident[EI_DATA])
			continue;
		if (root_has_folder(root, arena_format(arena, "/usr/lib/%s", name->triplet)) ||
		    root_has_folder(root, arena_format(arena, "/lib/%s", name->triplet)))
			search->library_folder = arena_format(arena, "lib/%s", name->triplet);
	}
	if (!search->library_folder && image->pointer_size == sizeof(uint64_t) &&
	    (root_has_folder(root, "/usr/lib64") || root_has_folder(root, "/lib64")))
		search->library_folder = "lib64";
	if (search->library_folder)
		add_built_in(search, parents, search->library_folder);
	else
		search->library_folder = "lib";
	add_built_in(search, parents, "lib");
}

/* ld-musl-ARCH.so.1 reads /etc/ld-musl-ARCH.path. */
static void find_musl_folders(struct library_search *search)
{
	static const char *const parents[] = {"", "/usr/local", "/usr", NULL};
	const char *interpreter = search->process->modules.items[0].file->linkage.interpreter;
	const char *name = interpreter ? basename(interpreter) : "";
	struct arena *arena = &search->process->arena;
	const char *path = arena_format(arena, "/etc/%.*s.path", (int)strcspn(name, "."), name);

	if (!configuration_read_words(&search->system->root, path, arena, &search->built_in))
		add_built_in(search, parents, "lib");
	assume(search, "marks are judged as glibc would judge them, though the loader is musl");
}

static void find_bionic_folders(struct library_search *search)
{
	static const char *const parents[] = {"/system", "/odm", "/vendor", NULL};

	search->library_folder =
		process_image(search->process)->pointer_size == sizeof(uint64_t) ? "lib64" : "lib";
	add_built_in(search, parents, search->library_folder);
	assume(search, "Android's linker namespaces are not read, so its default folders were searched");
}

void library_search_init(struct library_search *search, struct system *system, struct process *process)
{
	*search =
		(struct library_search){.system = system, .process = process, .attempts_left = MOST_ATTEMPTS};
	if (process->c_library == C_LIBRARY_MUSL)
		find_musl_folders(search);
	else if (process->c_library == C_LIBRARY_BIONIC)
		find_bionic_folders(search);
	else
		find_glibc_folders(search);
}

void library_search_deinit(struct library_search *search)
{
	vector_deinit(&search->built_in);
}

static bool is_for_other_machine(const struct image *image, const struct image *program)
{
	return image->pointer_size &&
	       (image->header.e_machine != program->header.e_machine ||
		image->pointer_size != program->pointer_size || image->big_endian != program->big_endian);
}

/* Each of these gives true when the search is over. A file that is not ELF ends it too, as an error. */
static bool try_path(struct library_search *search, const char *path)
{
	if (--search->attempts_left < 0)
		return true;
	if (path[0] != '/')
		assume(search, "a relative path was searched, so the result depends on the current folder");

	const struct system_file *file = system_file_at(search->system, path);

	if (!file || is_for_other_machine(&file->image, process_image(search->process)))
		return false;
	search->found = file;
	search->found_at = arena_string(&search->process->arena, path);
	return true;
}

static bool try_folder(struct library_search *search, const char *folder, const char *name)
{
	AUTO_FREE char *path = memory_format("%.*s/%.*s", PATH_MAX, folder[0] ? folder : ".", PATH_MAX, name);

	return try_path(search, path);
}

static bool try_folders(struct library_search *search, const path_list *folders, const char *name)
{
	vector_for_each (folder, folders)
		if (try_folder(search, *folder, name))
			return true;
	return false;
}

/* Replaces the tokens of a path. What grows longer than any path is cut. Free it. */
static char *expand(struct library_search *search, const char *text, size_t length, const char *origin)
{
	CLEANUP(buffer_deinit) struct buffer result = {0};

	for (size_t i = 0; i < length && result.bytes.count < PATH_MAX;) {
		size_t of_origin = linkage_token_length(text + i, "ORIGIN");
		size_t of_folder = search->library_folder ? linkage_token_length(text + i, "LIB") : 0;
		const char *value = of_origin ? origin : search->library_folder;

		if (linkage_token_length(text + i, "PLATFORM"))
			assume(search,
			       "$PLATFORM depends on the processor, so folders with it were passed over");
		if (of_origin || of_folder)
			buffer_append(&result, value, strlen(value));
		else
			buffer_append(&result, text + i, 1);
		i += MAX(of_origin + of_folder, 1);
	}
	buffer_extend(&result, 1);
	return memory_string((const char *)result.bytes.items);
}

static bool try_list(struct library_search *search, const char *list, const struct module *owner,
		     const char *name)
{
	if (!list || !list[0])
		return false;
	for (size_t length;; list += length + 1) {
		length = strcspn(list, ":");
		search->attempts_left -= (int64_t)(length / NAME_MAX) + 1;

		AUTO_FREE char *folder = expand(search, list, length, owner->origin);
		bool is_skipped = !length && search->process->c_library == C_LIBRARY_MUSL;

		if (search->attempts_left < 0 || (!is_skipped && try_folder(search, folder, name)))
			return true;
		if (!list[length])
			return false;
	}
}

/* The paths of a module, and of each module that led to it. */
static bool try_inherited(struct library_search *search, size_t needer, const char *name, bool runpath_too)
{
	const struct module *modules = search->process->modules.items;

	for (size_t i = needer; i != NO_MODULE; i = modules[i].needed_by) {
		const struct linkage *linkage = &modules[i].file->linkage;

		if (try_list(search, runpath_too && linkage->runpath ? linkage->runpath : linkage->rpath,
			     &modules[i], name))
			return true;
	}
	return false;
}

static bool lies_in_built_in(const struct library_search *search, const char *path)
{
	vector_for_each (folder, &search->built_in)
		if (string_starts_with(path, *folder) && strchr("/", path[strlen(*folder)]))
			return true;
	return false;
}

static bool try_cache(struct library_search *search, const char *name, bool avoids_built_in)
{
	const struct system *system = search->system;

	vector_for_each (entry, &system->cache) {
		if (strcmp(entry->name, name) != 0 ||
		    (avoids_built_in && lies_in_built_in(search, entry->path)))
			continue;
		if (entry->depends_on_processor)
			assume(search,
			       "a library has variants for newer processors, and the plain one was taken");
		else if (try_path(search, entry->path))
			return true;
	}
	if (!system->has_cache)
		assume(search,
		       "the root has no ld.so.cache, so the one that ldconfig would write was assumed");
	vector_for_each (folder, &system->configured)
		if (!(avoids_built_in && lies_in_built_in(search, *folder)) &&
		    try_folder(search, *folder, name))
			return true;
	return false;
}

static bool search_as_glibc(struct library_search *search, size_t needer, const char *name)
{
	const struct module *modules = search->process->modules.items;
	const struct linkage *linkage = &modules[needer].file->linkage;
	bool avoids_built_in = linkage->flags_1 & DF_1_NODEFLIB;

	return (!linkage->runpath && try_inherited(search, needer, name, false)) ||
	       try_list(search, search->system->library_path, &modules[0], name) ||
	       try_list(search, linkage->runpath, &modules[needer], name) ||
	       try_cache(search, name, avoids_built_in) ||
	       (!avoids_built_in && try_folders(search, &search->built_in, name));
}

static bool search_as_musl(struct library_search *search, size_t needer, const char *name)
{
	return try_list(search, search->system->library_path, &search->process->modules.items[0], name) ||
	       try_inherited(search, needer, name, true) || try_folders(search, &search->built_in, name);
}

static bool search_as_bionic(struct library_search *search, size_t needer, const char *name)
{
	const struct module *modules = search->process->modules.items;

	return try_list(search, search->system->library_path, &modules[0], name) ||
	       try_list(search, modules[needer].file->linkage.runpath, &modules[needer], name) ||
	       try_folders(search, &search->built_in, name);
}

void library_search_run(struct library_search *search, size_t needer, const char *name)
{
	AUTO_FREE char *expanded =
		expand(search, name, strnlen(name, PATH_MAX), search->process->modules.items[needer].origin);

	search->found = NULL;
	if (strchr(expanded, '/'))
		try_path(search, expanded);
	else if (search->process->c_library == C_LIBRARY_MUSL)
		search_as_musl(search, needer, expanded);
	else if (search->process->c_library == C_LIBRARY_BIONIC)
		search_as_bionic(search, needer, expanded);
	else
		search_as_glibc(search, needer, expanded);
}
