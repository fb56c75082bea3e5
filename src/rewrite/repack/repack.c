#include "rewrite/repack/repack.h"

#include "input/identify.h"
#include "rewrite/repack/manifest.h"

#include <locale.h>

/* A package that holds one archive of files, and another that describes them. */
struct layout {
	const char *files;
	const char *metadata;
	bool (*update)(struct contents *metadata, const struct contents *files, struct error *error);
};

static const struct layout debian_layout = {"data.tar*", "control.tar*", manifests_update_debian};
static const struct layout conda_layout = {"pkg-*.tar.zst", "info-*.tar.zst", manifests_update_others};

bool repack_is_archive(struct span head)
{
	enum file_format format = identify(head).format;

	return format != FORMAT_OTHER && format != FORMAT_SCRIPT && format != FORMAT_FOREIGN &&
	       format != FORMAT_ELF;
}

bool repack_check_format(struct span head, struct error *error)
{
	struct identity identity = identify(head);

	switch (identity.format) {
	case FORMAT_AR:
	case FORMAT_THIN_AR:
		return error_set(error, "this %s cannot be rewritten; name what is linked from it",
				 identity.description);
	case FORMAT_RPM:
		return error_set(error,
				 "an RPM package cannot be rewritten; name its build root, in %%install");
	case FORMAT_ZIP:
		if (span_starts_with(head, "PK", 2))
			return true;
		__attribute__((fallthrough));
	case FORMAT_CPIO:
	case FORMAT_7ZIP:
		return error_set(error, "this %s cannot be rewritten; unpack it, and name the directory",
				 identity.description);
	default:
		return true;
	}
}

static bool read_inner(struct contents *inner, struct repacking *repacking,
		       const struct stored_member *member, bool is_edited, struct error *error)
{
	CLEANUP(mapping_close) struct mapping mapping = {0};

	return (spool_map(&repacking->spool, member->bytes, &mapping, error) &&
		contents_read(inner, repacking, mapping.bytes, is_edited, error)) ||
	       error_prefix(error, "%s", member->path);
}

static bool write_inner(const struct contents *inner, struct stored_member *member, struct error *error)
{
	struct spool *spool = &inner->repacking->spool;

	member->edit = REPACK_REPLACE;
	member->bytes = spool_begin(spool);
	return contents_write(inner, spool->file, error) && spool_end(spool, &member->bytes, error);
}

static bool edit_package(struct contents *outer, const struct layout *layout, struct error *error)
{
	struct stored_member *stored_files = contents_match(outer, layout->files);
	struct stored_member *stored_metadata = contents_match(outer, layout->metadata);
	CLEANUP(contents_deinit) struct contents files = {0};
	CLEANUP(contents_deinit) struct contents metadata = {0};

	if (!stored_files || !stored_metadata)
		return error_set(error, "damaged: it has no member %s",
				 stored_files ? layout->metadata : layout->files);
	if (!read_inner(&metadata, outer->repacking, stored_metadata, false, error) ||
	    !read_inner(&files, outer->repacking, stored_files, true, error))
		return false;
	return !contents_changed(&files) ||
	       (layout->update(&metadata, &files, error) && write_inner(&files, stored_files, error) &&
		write_inner(&metadata, stored_metadata, error));
}

static bool edit(struct contents *outer, struct repacking *repacking, struct span input, struct error *error)
{
	enum file_format format = identify(input).format;

	if (!contents_read(outer, repacking, input, format != FORMAT_DEB, error))
		return false;
	if (format == FORMAT_DEB)
		return edit_package(outer, &debian_layout, error);
	if (format == FORMAT_ZIP && contents_match(outer, conda_layout.files)) {
		outer->is_compressed_already = true;
		return edit_package(outer, &conda_layout, error);
	}
	return !contents_changed(outer) || manifests_update_others(outer, outer, error);
}

static void leave_locale(void *locale)
{
	uselocale(LC_GLOBAL_LOCALE);
	freelocale(locale);
}

bool repack(struct span input, FILE *output, const struct repack_options *options, struct error *error)
{
	/* libarchive passes names through the locale's character set. */
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	AUTO_FREE struct hold *locale_hold = memory_hold(utf8, leave_locale);
	struct repacking repacking = {.options = options};
	CLEANUP(contents_deinit) struct contents outer = {0};

	if (locale_hold)
		uselocale(utf8);

	bool done = repack_check_format(input, error) &&
		    spool_open(&repacking.spool, options->scratch_folder, error) &&
		    edit(&outer, &repacking, input, error);

	if (done && contents_changed(&outer))
		done = contents_write(&outer, output, error);
	else if (done)
		fwrite(input.data, 1, input.size, output);
	spool_close(&repacking.spool);
	return done;
}
