/* The text of `perf script`: mapping events, and samples with or without a branch stack. */
#include "rewrite/profile/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

/* Where one process has the subject's code. */
struct code_mapping {
	uint64_t start;
	uint64_t size;
	uint64_t file_offset;
};

struct perf_script {
	struct profile_reader *reader;
	VECTOR(struct code_mapping) mappings;
	struct map mapping_of_process; /* an index plus 1; 0 for a process that maps only other files */
	bool has_mapping_events;
	bool has_branch_stacks;
};

static const char RECORD_PREFIX[] = "PERF_RECORD_";

/* The index of the field that names a side-band event, or the count of fields. */
static size_t find_event(const struct profile_reader *reader)
{
	size_t index = 0;

	while (index < reader->fields.count &&
	       strncasecmp(reader->fields.items[index], RECORD_PREFIX, strlen(RECORD_PREFIX)) != 0)
		index++;
	return index;
}

static bool is_branch_entry(const char *field)
{
	return strncasecmp(field, "0x", 2) == 0 && strchr(field, '/');
}

/* PID, PID/TID or either with a colon. */
static bool parse_process(const char *field, uint64_t *process)
{
	*process = strtoull(field, NULL, 10);
	return field[strspn(field, "-0123456789/:")] == '\0';
}

static bool names_subject(const struct perf_script *script, const char *path)
{
	const char *name = script->reader->subject->name;
	const char *slash = strrchr(path, '/');
	const char *last_word = strrchr(name, ' ');

	return strcmp(slash ? slash + 1 : path, last_word ? last_word + 1 : name) == 0;
}

/* With --buildid-mmap the device and inode give way to "<BUILD-ID>]:". */
static bool is_subject(struct perf_script *script, const char *identity, const char *path)
{
	struct profile_reader *reader = script->reader;
	size_t length = strlen(reader->build_id);

	if (identity[0] != '<')
		return names_subject(script, path);
	if (length && strncasecmp(identity + 1, reader->build_id, length) == 0)
		return true;
	if (names_subject(script, path))
		error_set(&reader->elsewhere,
			  "the profile is from another build: line %zu has build ID %.*s, and this file has "
			  "%s; "
			  "name that build with --profiled-file",
			  reader->lines.number, (int)strcspn(identity + 1, ">"), identity + 1,
			  length ? reader->build_id : "none");
	return false;
}

/* PERF_RECORD_MMAP2 PID/TID: [START(SIZE) @ OFFSET DEVICE INODE GENERATION]: r-xp PATH */
static bool read_mapping(struct perf_script *script, size_t event)
{
	struct profile_reader *reader = script->reader;
	char **fields = reader->fields.items + event;
	size_t count = reader->fields.count - event;
	struct code_mapping mapping;
	uint64_t process;
	char closer;

	if (count < 7 || !parse_process(fields[1], &process) ||
	    sscanf(fields[2], "[%" SCNx64 "(%" SCNx64 "%c", &mapping.start, &mapping.size, &closer) != 3 ||
	    sscanf(fields[4], "%" SCNx64, &mapping.file_offset) != 1)
		return reader_fail(reader, "expected 'PID/TID: [START(SIZE) @ OFFSET ...]: FLAGS PATH'");

	size_t flags = 5;

	while (flags < count - 1 && !strstr(fields[flags - 1], "]:"))
		flags++;

	const char *path = fields[count - (strcmp(fields[count - 1], "(deleted)") == 0 ? 2 : 1)];
	uint64_t *current = map_insert(&script->mapping_of_process, process);

	script->has_mapping_events = true;
	if (strpbrk(fields[flags], "xX") && is_subject(script, fields[5], path)) {
		vector_push(&script->mappings, mapping);
		*current = script->mappings.count;
	}
	return true;
}

static uint64_t address_of_offset(const struct profile_reader *reader, uint64_t offset)
{
	vector_for_each (segment, &reader->subject->image->segments) {
		const GElf_Phdr *header = &segment->header;

		if (header->p_type == PT_LOAD && offset - header->p_offset < header->p_filesz)
			return reader_code_address(reader, header->p_vaddr + (offset - header->p_offset));
	}
	return PROFILE_MISFIT;
}

static uint64_t link_address(const struct perf_script *script, uint64_t process, uint64_t address)
{
	const struct profile_reader *reader = script->reader;

	if (!script->has_mapping_events) {
		const struct image *image = reader->subject->image;
		bool is_here = image->header.e_type == ET_EXEC && image_region_at(image, address);

		return is_here ? reader_code_address(reader, address) : PROFILE_OUTSIDE;
	}

	/* A forked child has no events of its own, and the addresses of its parent. */
	const uint64_t *known = map_find(&script->mapping_of_process, process);
	size_t number = known ? *known : script->mappings.count;

	if (number == 0)
		return PROFILE_OUTSIDE;

	const struct code_mapping *mapping = &script->mappings.items[number - 1];

	if (address - mapping->start >= mapping->size)
		return PROFILE_OUTSIDE;
	return address_of_offset(reader, address - mapping->start + mapping->file_offset);
}

/* FROM/TO/FLAGS..., where each address may have "(FILE)" after it. */
static bool parse_branch_entry(const char *field, uint64_t *from, uint64_t *to)
{
	char *end;

	*from = strtoull(field, &end, 16);
	if (*end == '(')
		end = strchrnul(end, ')');
	end += *end == ')';
	if (*end != '/' || strncasecmp(end + 1, "0x", 2) != 0)
		return false;
	*to = strtoull(end + 1, &end, 16);
	return *end == '/' || *end == '(' || *end == '\0';
}

/* Entries come newest first, so straight code runs from each target to the source before it. */
static bool read_branch_stack(struct perf_script *script, size_t first, uint64_t process)
{
	struct profile_reader *reader = script->reader;
	uint64_t next_source = PROFILE_OUTSIDE;

	for (size_t i = first; i < reader->fields.count; i++) {
		const char *field = reader->fields.items[i];
		uint64_t from;
		uint64_t to;

		if (!is_branch_entry(field) || !parse_branch_entry(field, &from, &to))
			return reader_fail(reader, "'%.60s' is not a branch entry 0xFROM/0xTO/...", field);
		from = link_address(script, process, from);
		to = link_address(script, process, to);
		reader_add_branch(reader, from, to, 1);
		reader_add_run(reader, to, next_source, 1);
		next_source = from;
	}
	return true;
}

/* The address follows the time and event, which end in colons, or else the process ID. */
static size_t find_sampled_address(const struct profile_reader *reader)
{
	size_t index = MIN(reader->fields.count - 1, 1);

	for (size_t i = 0; i + 1 < reader->fields.count; i++)
		if (reader->fields.items[i][strlen(reader->fields.items[i]) - 1] == ':')
			index = i + 1;
	return index;
}

static size_t find_branch_stack(const struct profile_reader *reader)
{
	size_t index = 0;

	while (index < reader->fields.count && !is_branch_entry(reader->fields.items[index]))
		index++;
	return index;
}

static bool read_sample(struct perf_script *script)
{
	struct profile_reader *reader = script->reader;
	size_t stack = find_branch_stack(reader);
	bool has_stack = stack < reader->fields.count;
	size_t payload = has_stack ? stack : find_sampled_address(reader);
	const char *field = reader->fields.items[payload];
	uint64_t process = 0;
	uint64_t address;

	for (size_t i = 0; i < payload && !parse_process(reader->fields.items[i], &process); i++)
		process = 0;
	script->has_branch_stacks |= has_stack;
	if (has_stack)
		return read_branch_stack(script, stack, process);
	if (script->has_branch_stacks && reader->fields.count == 1 && parse_process(field, &process))
		return true; /* its stack is empty */
	if (reader->starts_with_tab || field[strlen(field) - 1] == ':')
		return reader_fail(reader,
				   "the samples have call chains; give perf script -G to leave them out");
	if (!parse_hex(field, &address))
		return reader_fail(reader, "'%.40s' is not a sampled address; use perf script -F pid,ip",
				   field);
	reader_add_sample(reader, link_address(script, process, address), 1);
	return true;
}

static bool read_line(struct perf_script *script)
{
	const struct profile_reader *reader = script->reader;
	size_t event = find_event(reader);

	if (event == reader->fields.count)
		return read_sample(script);
	if (strncasecmp(reader->fields.items[event] + strlen(RECORD_PREFIX), "MMAP", 4) == 0)
		return read_mapping(script, event);
	return true;
}

static bool recognises(const struct profile_reader *reader)
{
	size_t count = reader->fields.count;
	const char *field = reader->fields.items[find_sampled_address(reader)];
	uint64_t address;

	return find_event(reader) < count || find_branch_stack(reader) < count || parse_hex(field, &address);
}

static void explain_absence(const struct perf_script *script)
{
	struct profile_reader *reader = script->reader;

	if (reader->elsewhere.message[0] || script->mappings.count)
		return;
	if (script->has_mapping_events)
		error_set(&reader->elsewhere,
			  "the profile maps no file named '%s'; if it ran under another name, give "
			  "--profiled-as",
			  reader->subject->name);
	else if (reader->subject->image->header.e_type == ET_DYN)
		error_set(&reader->elsewhere, "the profile does not say where this position-independent file "
					      "was loaded; give perf script --show-mmap-events");
}

static bool read_all(struct profile_reader *reader)
{
	struct perf_script script = {.reader = reader};
	bool ok;

	do
		ok = read_line(&script);
	while (ok && reader_next_line(reader));
	explain_absence(&script);
	vector_deinit(&script.mappings);
	map_deinit(&script.mapping_of_process);
	return ok;
}

const struct profile_format format_perf_script = {"perf-script", recognises, read_all};
