#include "rewrite/repack/manifest.h"

#include "base/text.h"
#include "input/digest.h"

#include <inttypes.h>
#include <jansson.h>
#include <md5.h>
#include <nettle/base64.h>

enum {
	KIB = 1024,
	MD5_DIGITS = 2 * MD5_DIGEST_LENGTH,
};

struct checksums {
	bool is_known;
	char md5[MD5_DIGEST_STRING_LENGTH];
	struct digest sha256;
};

/* One list while it is rewritten. */
struct update {
	const struct contents *files;
	struct checksums *checksums; /* by the index of a file */
	uint64_t kib_saved;
	FILE *output;
	struct error *error;
	bool failed;
};

/* Writes what replaces a line, which may be nothing. False leaves the line as it is. */
typedef bool line_writer(struct update *update, const char *line, const char *line_end);

static const struct checksums *checksums_of(struct update *update, const struct stored_member *member)
{
	struct checksums *sums = &update->checksums[member - update->files->members.items];
	CLEANUP(mapping_close) struct mapping mapping = {0};
	MD5_CTX md5;

	if (sums->is_known)
		return sums;
	sums->is_known = true;
	update->failed |=
		!spool_map(&update->files->repacking->spool, member->bytes, &mapping, update->error);
	MD5Init(&md5);
	if (mapping.bytes.size)
		MD5Update(&md5, mapping.bytes.data, mapping.bytes.size);
	MD5End(&md5, sums->md5);
	sums->sha256 = digest_of(mapping.bytes);
	return sums;
}

static const struct stored_member *changed_file(const struct update *update, const char *path)
{
	const struct stored_member *member = contents_find(update->files, path);

	return member && member->edit != REPACK_KEEP ? member : NULL;
}

static void write_lines(struct update *update, struct span old, line_writer *write_line)
{
	while (old.size) {
		const uint8_t *newline = memchr(old.data, '\n', old.size);
		size_t size = newline ? (size_t)(newline + 1 - old.data) : old.size;
		AUTO_FREE char *line = memory_zeroed(size + 1, 1);

		memcpy(line, old.data, size);

		size_t length = strcspn(line, "\r\n");
		AUTO_FREE char *line_end = memory_string(line + length);

		line[length] = '\0';
		if (!write_line(update, line, line_end))
			fwrite(old.data, 1, size, update->output);
		old = span_slice(old, size, old.size - size);
	}
}

/* "DIGITS  PATH" */
static bool write_md5_line(struct update *update, const char *line, const char *line_end)
{
	const struct stored_member *file =
		strlen(line) > MD5_DIGITS + 2 ? changed_file(update, line + MD5_DIGITS + 2) : NULL;

	if (file && file->edit == REPACK_REPLACE)
		fprintf(update->output, "%s%s%s", checksums_of(update, file)->md5, line + MD5_DIGITS,
			line_end);
	return file != NULL;
}

/* dpkg counts each file once, in whole KiB. */
static uint64_t kib_saved(const struct contents *files)
{
	uint64_t saved = 0;

	vector_for_each (file, &files->members) {
		uint64_t size = file->edit == REPACK_DROP ? 0 : MIN(file->bytes.size, file->old_size);

		saved += member_has_bytes(file) ? howmany(file->old_size, KIB) - howmany(size, KIB) : 0;
	}
	return saved;
}

static bool write_control_line(struct update *update, const char *line, const char *line_end)
{
	static const char field[] = "Installed-Size:";

	if (strncasecmp(line, field, strlen(field)) != 0)
		return false;

	uint64_t size = strtoull(line + strlen(field), NULL, 10);

	fprintf(update->output, "%s %" PRIu64 "%s", field, size - MIN(size, update->kib_saved), line_end);
	return true;
}

/* Free the result. */
static char *unquote_csv(const char *field, size_t length)
{
	char *text = memory_zeroed(length + 1, 1);
	bool is_quoted = length >= 2 && field[0] == '"';
	size_t size = 0;

	for (size_t i = is_quoted; i < length - is_quoted; i++) {
		text[size++] = field[i];
		i += is_quoted && field[i] == '"';
	}
	return text;
}

/* "PATH,sha256=BASE64,SIZE", where the path may hold commas. */
static bool write_record_line(struct update *update, const char *line, const char *line_end)
{
	const char *size = strrchr(line, ',');
	const char *hash = size ? memrchr(line, ',', size - line) : NULL;
	AUTO_FREE char *path = hash ? unquote_csv(line, hash - line) : NULL;
	const struct stored_member *file = path ? changed_file(update, path) : NULL;
	char digits[BASE64_ENCODE_LENGTH(SHA256_DIGEST_SIZE) + BASE64_ENCODE_FINAL_LENGTH + 1] = "";
	struct base64_encode_ctx encoder;

	if (!file || file->edit == REPACK_DROP)
		return file != NULL;
	base64url_encode_init(&encoder);
	base64_encode_final(&encoder,
			    digits + base64_encode_update(&encoder, digits, SHA256_DIGEST_SIZE,
							  checksums_of(update, file)->sha256.bytes));
	fprintf(update->output, "%.*s,sha256=%.*s,%" PRIu64 "%s", (int)(hash - line), line,
		(int)strcspn(digits, "="), digits, file->bytes.size, line_end);
	return true;
}

static bool write_path_line(struct update *update, const char *line, const char *line_end)
{
	const struct stored_member *file = changed_file(update, line);

	(void)line_end;
	return file && file->edit == REPACK_DROP;
}

/* "PLACEHOLDER MODE PATH", or a path alone. */
static bool write_prefix_line(struct update *update, const char *line, const char *line_end)
{
	const char *mode = strchr(line, ' ');
	const char *path = mode ? strchr(mode + 1, ' ') : NULL;

	return write_path_line(update, path ? path + 1 : line, line_end);
}

/* Returns whether the file stays. For a symbolic link, conda gives the figures of its target. */
static bool update_conda_path(struct update *update, json_t *record)
{
	const char *path = json_string_value(json_object_get(record, "_path"));
	const struct stored_member *file = path ? contents_find(update->files, path) : NULL;

	file = file ? contents_follow_links(update->files, file) : NULL;
	if (file && file->edit == REPACK_REPLACE && json_object_get(record, "sha256")) {
		AUTO_FREE char *digits =
			text_hex((struct span){checksums_of(update, file)->sha256.bytes, SHA256_DIGEST_SIZE});

		json_object_set_new(record, "sha256", json_string(digits));
	}
	if (file && file->edit == REPACK_REPLACE)
		json_object_set_new(record, "size_in_bytes", json_integer((json_int_t)file->bytes.size));
	return !file || file->edit != REPACK_DROP;
}

static void write_conda_paths(struct update *update, struct span old)
{
	json_error_t cause;
	json_auto_t *document = json_loadb(old.size ? (const char *)old.data : "", old.size, 0, &cause);
	const json_t *paths = json_object_get(document, "paths");

	if (!json_is_array(paths)) {
		update->failed = !error_set(update->error, "%s", document ? "it lists no paths" : cause.text);
		return;
	}

	json_t *kept = json_array();

	for (size_t i = 0; i < json_array_size(paths); i++)
		if (update_conda_path(update, json_array_get(paths, i)))
			json_array_append(kept, json_array_get(paths, i));
	json_object_set_new(document, "paths", kept);
	json_dumpf(document, update->output, JSON_INDENT(2));
}

struct list {
	const char *pattern;     /* of its path */
	line_writer *write_line; /* or NULL, for conda's JSON */
};

static bool update_list(struct contents *metadata, const struct contents *files, const struct list *list,
			struct error *error)
{
	struct stored_member *member = contents_match(metadata, list->pattern);
	struct spool *spool = &metadata->repacking->spool;
	CLEANUP(mapping_close) struct mapping old = {0};

	if (!member)
		return true;
	if (!spool_map(spool, member->bytes, &old, error))
		return false;

	AUTO_FREE struct checksums *checksums = memory_zeroed(files->members.count, sizeof *checksums);
	struct update update = {files, checksums, kib_saved(files), spool->file, error, false};
	struct spooled bytes = spool_begin(spool);

	if (list->write_line)
		write_lines(&update, old.bytes, list->write_line);
	else
		write_conda_paths(&update, old.bytes);
	if (update.failed || !spool_end(spool, &bytes, error))
		return error_prefix(error, "%s", member->path);
	member->bytes = bytes;
	return true;
}

static bool update_lists(struct contents *metadata, const struct contents *files, const struct list *lists,
			 struct error *error)
{
	for (; lists->pattern; lists++)
		if (!update_list(metadata, files, lists, error))
			return false;
	return true;
}

bool manifests_update_debian(struct contents *metadata, const struct contents *files, struct error *error)
{
	static const struct list lists[] = {
		{"md5sums", write_md5_line}, {"control", write_control_line}, {0}};

	return update_lists(metadata, files, lists, error);
}

bool manifests_update_others(struct contents *metadata, const struct contents *files, struct error *error)
{
	static const struct list lists[] = {
		{"*.dist-info/RECORD", write_record_line},
		{"info/files", write_path_line},
		{"info/has_prefix", write_prefix_line},
		{"info/paths.json", NULL},
		{0},
	};

	return update_lists(metadata, files, lists, error);
}
