#include "loader/configuration.h"

#include "base/lines.h"

enum {
	MOST_FILES = 256 /* files may include each other */
};

/* Without their comments. */
static bool read_lines(const struct root *root, const char *path, struct arena *arena, path_list *result)
{
	CLEANUP(mapping_close) struct mapping mapping = {0};
	CLEANUP(lines_deinit) struct lines lines = {0};
	struct error error;

	if (!root_map(root, path, &mapping, &error) || !lines_init(&lines, mapping.bytes, &error))
		return false;
	for (char *line; (line = lines_next(&lines));) {
		size_t length = strcspn(line, "#");

		while (length && strchr(" \t", line[length - 1]))
			length--;
		if (length)
			vector_push(result, arena_format(arena, "%.*s", (int)length, line));
	}
	return true;
}

static void split(const char *text, const char *separators, struct arena *arena, path_list *words)
{
	char *rest;

	for (char *word = strtok_r(arena_string(arena, text), separators, &rest); word;
	     word = strtok_r(NULL, separators, &rest))
		vector_push(words, word);
}

bool configuration_read_words(const struct root *root, const char *path, struct arena *arena,
			      path_list *words)
{
	path_list lines = {0};
	bool found = read_lines(root, path, arena, &lines);

	vector_for_each (line, &lines)
		split(*line, ": \t", arena, words);
	vector_deinit(&lines);
	return found;
}

struct reader {
	const struct root *root;
	struct arena *arena;
	path_list *folders;
	unsigned files_left;
};

static void read_file(struct reader *reader, const char *path);

static void include(struct reader *reader, const char *includer, const char *line)
{
	struct arena *arena = reader->arena;
	path_list patterns = {0};
	path_list files = {0};

	split(line, " \t", arena, &patterns);
	for (size_t i = 0; i < MIN(patterns.count, reader->files_left); i++) {
		const char *pattern = patterns.items[i];

		if (pattern[0] != '/')
			pattern = arena_format(arena, "%s/%s", path_folder(arena, includer), pattern);
		root_list(reader->root, path_folder(arena, pattern), basename(pattern), arena, &files);
	}
	vector_for_each (file, &files)
		read_file(reader, *file);
	vector_deinit(&files);
	vector_deinit(&patterns);
}

static void read_file(struct reader *reader, const char *path)
{
	path_list lines = {0};

	if (!reader->files_left)
		return;
	reader->files_left--;
	read_lines(reader->root, path, reader->arena, &lines);
	vector_for_each (line, &lines) {
		if (string_starts_with(*line, "include ") || string_starts_with(*line, "include\t"))
			include(reader, path, *line + strlen("include "));
		else if ((*line)[0] == '/')
			vector_push(reader->folders, *line);
	}
	vector_deinit(&lines);
}

void configuration_read_folders(const struct root *root, struct arena *arena, path_list *folders)
{
	read_file(&(struct reader){root, arena, folders, MOST_FILES}, "/etc/ld.so.conf");
}
