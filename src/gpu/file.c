#include "gpu/file.h"

#include "gpu/bundle.h"
#include "gpu/readers.h"

static bool is_container(struct span head)
{
	return has_magic(head, GPU_BUNDLE_MAGIC) || has_magic(head, GPU_COMPRESSED_MAGIC) ||
	       has_magic(head, OFFLOAD_BINARY_MAGIC);
}

bool gpu_file_is_candidate(struct span head)
{
	return image_is_elf(head) || is_container(head) || is_coff(head);
}

struct gpu_bundle *file_add_bundle(struct gpu_file *file, enum gpu_container container, struct span stored)
{
	vector_push(&file->bundles, (struct gpu_bundle){.container = container, .stored = stored});
	return vector_last(&file->bundles);
}

bool file_add_entry(struct gpu_file *file, struct span id, uint64_t offset, uint64_t size,
		    struct error *error)
{
	struct gpu_bundle *bundle = vector_last(&file->bundles);
	struct gpu_entry entry = {.offset = offset, .size = size};

	if (bundle->entries.count == GPU_MOST_ENTRIES && bundle->container != GPU_EMBEDDED)
		return error_set(error, "more than %d entries", GPU_MOST_ENTRIES);
	if (id.size == 0 || id.size > GPU_LONGEST_ID || memchr(id.data, 0, id.size))
		return error_set(error, "an entry's id is empty, holds a NUL or is longer than %d bytes",
				 GPU_LONGEST_ID);
	entry.id = arena_format(&file->arena, "%.*s", (int)id.size, id.data);
	if (strpbrk(entry.id, "/\\"))
		return error_set(error, "the entry id '%s' holds a path separator", entry.id);

	const char *triple = strchr(entry.id, '-');

	entry.is_host = string_starts_with(entry.id, "host-");
	if (!entry.is_host) {
		if (!triple || !gpu_target_parse_triple(&entry.target, triple + 1))
			return error_set(error, "the entry id '%s' names no valid target", entry.id);
		if (gpu_targets_add(&file->targets, &entry.target) == GPU_MOST_TARGETS)
			return error_set(error, "more than %d targets", GPU_MOST_TARGETS);
	}
	vector_push(&bundle->entries, entry);
	return true;
}

bool file_read_container(struct gpu_file *file, struct span bytes, size_t *size, struct error *error)
{
	if (has_magic(bytes, GPU_BUNDLE_MAGIC))
		return read_plain_bundle(file, bytes, size, error);
	if (has_magic(bytes, GPU_COMPRESSED_MAGIC))
		return read_compressed_bundle(file, bytes, size, error);
	if (has_magic(bytes, OFFLOAD_BINARY_MAGIC))
		return read_offload_binary(file, bytes, size, error);
	return error_set(error, "no bundle starts here: the size of the one before may be false");
}

/* Goes by sizes and never searches for a magic, since device data can hold one. */
/* Reads the bundles or offload binaries that fill `bytes`, with zeros between them. */
static bool read_containers(struct gpu_file *file, struct span bytes, struct error *error)
{
	for (size_t offset = 0, size = 0; offset < bytes.size; offset += size) {
		struct span rest = span_slice(bytes, offset, bytes.size - offset);
		size_t number = file->bundles.count;

		size = 1;
		if (rest.data[0] && !file_read_container(file, rest, &size, error))
			return error_prefix(error, "bundle %zu at offset 0x%tx", number,
					    rest.data - file->bytes.data);
	}
	return true;
}

static bool read_entry_section(struct gpu_file *file, const char *id, struct span bytes, struct error *error)
{
	if (file->bundles.count == 0 || vector_last(&file->bundles)->container != GPU_SECTIONS)
		file_add_bundle(file, GPU_SECTIONS, file->bytes);
	return file_add_entry(file, (struct span){(const uint8_t *)id, strlen(id)},
			      bytes.size ? bytes.data - file->bytes.data : 0, bytes.size, error);
}

static bool is_container_section(const char *name)
{
	/* A PE file keeps only the first eight letters of a name. */
	static const char *const names[] = {GPU_BUNDLE_SECTION, ".hip_fat", ".llvm.offloading", ".llvm.of"};

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

bool file_read_section(struct gpu_file *file, const char *name, struct span bytes, struct error *error)
{
	bool is_entry = string_starts_with(name, GPU_BUNDLE_MAGIC);

	if (!is_entry && !is_container_section(name))
		return true;
	file->section_bytes += bytes.size;
	if (file->section_bytes > file->bytes.size)
		return error_set(error, "false size: the sections that hold GPU code overlap");
	return is_entry ? read_entry_section(file, name + strlen(GPU_BUNDLE_MAGIC), bytes, error)
			: read_containers(file, bytes, error);
}

bool fail_external_code(struct error *error)
{
	return error_set(error, "its GPU code lives in external .kpack archives, which elfvet cannot read");
}

bool gpu_file_open(struct gpu_file *file, struct span bytes, struct error *error)
{
	*file = (struct gpu_file){.bytes = bytes};
	if (image_is_elf(bytes))
		return read_elf(file, error);
	if (is_container(bytes))
		return read_containers(file, bytes, error);
	return !is_coff(bytes) || (read_coff(file, error) && read_embedded(file, NULL, error));
}

void gpu_file_close(struct gpu_file *file)
{
	vector_for_each (bundle, &file->bundles)
		vector_deinit(&bundle->entries);
	vector_deinit(&file->bundles);
	vector_deinit(&file->targets.list);
	arena_deinit(&file->arena);
}

size_t gpu_bundle_count_selected(const struct gpu_bundle *bundle, const struct gpu_targets *devices)
{
	size_t count = 0;

	vector_for_each (entry, &bundle->entries)
		count += gpu_entry_selected(entry, devices);
	return count;
}

size_t gpu_file_count_selected(const struct gpu_file *file, const struct gpu_targets *devices)
{
	size_t count = 0;

	vector_for_each (bundle, &file->bundles)
		count += gpu_bundle_count_selected(bundle, devices);
	return count;
}

size_t gpu_file_count_unselected(const struct gpu_file *file, const struct gpu_targets *devices)
{
	return gpu_file_count_selected(file, &(struct gpu_targets){0}) -
	       gpu_file_count_selected(file, devices);
}
