#include "rewrite/profile/load.h"

#include "base/lines.h"
#include "base/map.h"
#include "base/mapping.h"
#include "elf/note.h"
#include "rewrite/profile/counts_file.h"
#include "rewrite/profile/translate.h"

enum {
	MOST_NAMED_FILES = 4096
};

/* Another build of the subject, or a rewrite of one. */
struct relative {
	struct mapping mapping;
	struct image image;
	struct binary binary;
	struct symbols symbols;
};

static bool relative_open(struct relative *file, const char *path, struct error *error)
{
	return mapping_open(&file->mapping, path, error) &&
	       image_open(&file->image, file->mapping.bytes, error) &&
	       binary_open(&file->binary, &file->image, error);
}

static void relative_close(struct relative *file)
{
	symbols_deinit(&file->symbols);
	binary_close(&file->binary);
	image_close(&file->image);
	mapping_close(&file->mapping);
}

static bool load_through(struct profile *profile, struct span text, const struct profile_request *request,
			 struct relative *file, const char *name, struct error *error)
{
	CLEANUP(profile_deinit) struct profile taken = {0};
	CLEANUP(foreign_profile_deinit) struct foreign_profile foreign = {0};
	CLEANUP(shapes_deinit) struct build_shapes shapes = {0};

	symbols_load(&file->symbols, &file->image);
	if (!profile_read(&taken, text, &(struct profile_subject){&file->image, &file->symbols, name},
			  error) ||
	    !translate_profile(&foreign, &taken, &file->binary, error))
		return false;
	shapes_find(&shapes, request->binary, UINT64_MAX);
	carry_over(profile, &foreign, request->binary, &shapes);
	return true;
}

/* From a mapping event of perf, or the line that the QEMU plugin writes for an optimized file; else NULL. */
static const char *named_path(const char *line)
{
	static const char comment[] = "# file ";
	const char *flags = strstr(line, "PERF_RECORD_MMAP") ? strstr(line, "]: ") : NULL;

	if (string_starts_with(line, comment))
		return line + strlen(comment);
	return flags ? strchr(flags, '/') : NULL;
}

static bool is_akin(const struct profile_request *request, const struct image *image, const char *path)
{
	return strcmp(basename(path), request->name) == 0 ||
	       (image_find_section(image, LAYOUT_CODE_SECTION) &&
		spans_equal(note_build_id(image), note_build_id(request->binary->image)));
}

static bool load_through_named_file(struct profile *profile, struct span text,
				    const struct profile_request *request)
{
	CLEANUP(lines_deinit) struct lines lines = {0};
	CLEANUP(map_deinit) struct map tried = {0};
	struct error ignored;

	if (!lines_init(&lines, text, &ignored))
		return false;
	for (const char *line; tried.count < MOST_NAMED_FILES && (line = lines_next(&lines));) {
		CLEANUP(relative_close) struct relative file = {0};
		const char *path = named_path(line);

		if (path && (*map_insert(&tried, hash_string(path)))++ == 0 &&
		    relative_open(&file, path, &ignored) && is_akin(request, &file.image, path) &&
		    load_through(profile, text, request, &file, basename(path), &ignored))
			return true;
	}
	return false;
}

static bool load_own(struct profile *profile, struct span text, const struct profile_request *request,
		     struct error *error)
{
	CLEANUP(profile_deinit) struct profile own = {0};
	struct profile_subject subject = {request->binary->image, request->symbols, request->name};

	if (!profile_read(&own, text, &subject, error))
		return false;
	profile_add(profile, &own);
	return true;
}

/* The files that the user names come first: plain samples of an older build would seem to fit the subject. */
static bool load_text(struct profile *profile, struct span text, const struct profile_request *request,
		      struct error *error)
{
	struct error misfit = {0};

	for (size_t i = 0; i < request->profiled_file_count; i++) {
		CLEANUP(relative_close) struct relative file = {0};
		const char *path = request->profiled_files[i];

		if (!relative_open(&file, path, &misfit))
			return error_set(error, "--profiled-file %s: %s", path, misfit.message);
		if (load_through(profile, text, request, &file, basename(path), &misfit))
			return true;
		symbols_deinit(&file.symbols);
		if (load_through(profile, text, request, &file, request->name, &misfit))
			return true;
	}
	if (load_own(profile, text, request, error) || load_through_named_file(profile, text, request))
		return true;
	if (request->profiled_file_count)
		*error = misfit;
	return false;
}

bool profile_load(struct profile *profile, struct span bytes, const struct profile_request *request,
		  struct error *error)
{
	CLEANUP(profile_deinit) struct profile loaded = {0};

	if (counts_file_recognises(bytes)
		    ? !counts_file_read(&loaded, bytes, request->binary, request->name, error)
		    : !load_text(&loaded, bytes, request, error))
		return false;
	if (loaded.weight_of_older_builds > 0 && loaded.weight_carried_over == 0)
		return error_set(
			error,
			"the profile is from another build, and every function that it counts has changed");
	if (!loaded.branches.list.count && !loaded.runs.list.count && !loaded.samples.list.count)
		return error_set(error, "the profile is empty: it counts nothing in this file");
	profile_add(profile, &loaded);
	return true;
}
