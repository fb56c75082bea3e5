/* Lays out the bundles again, with the entries that stay. */
#include "base/memory.h"
#include "gpu/bundle.h"
#include "gpu/contents.h"
#include "rewrite/slim/steps.h"

enum {
	PAGE_ALIGNMENT = 4096
};

/* A plain bundle, as pieces whose offsets count from its magic. The first is `table`. */
struct new_bundle {
	struct buffer table;
	VECTOR(struct slim_piece) pieces;
	uint64_t size;
};

/* Whatever had an alignment up to a page keeps it, and nothing needs more room than it had. */
static uint64_t alignment_of(uint64_t offset)
{
	return UINT64_C(1) << __builtin_ctzll(offset | PAGE_ALIGNMENT);
}

static bool stays(const struct gpu_entry *entry, const struct gpu_targets *devices)
{
	return entry->is_host || gpu_entry_selected(entry, devices);
}

static void lay_out(struct new_bundle *made, const struct gpu_bundle *bundle, struct span contents,
		    const struct gpu_targets *devices)
{
	uint64_t offsets = 0;
	size_t count = 0;

	made->size = strlen(GPU_BUNDLE_MAGIC) + sizeof(uint64_t);
	vector_for_each (entry, &bundle->entries) {
		offsets |= entry->offset;
		count += stays(entry, devices);
		made->size += stays(entry, devices) ? 3 * sizeof(uint64_t) + strlen(entry->id) : 0;
	}
	buffer_append(&made->table, GPU_BUNDLE_MAGIC, strlen(GPU_BUNDLE_MAGIC));
	buffer_integer(&made->table, sizeof(uint64_t), count);
	vector_push(&made->pieces, (struct slim_piece){0});
	vector_for_each (entry, &bundle->entries) {
		uint64_t offset = align_up(made->size, alignment_of(offsets));

		if (!stays(entry, devices))
			continue;
		buffer_integer(&made->table, sizeof(uint64_t), offset);
		buffer_integer(&made->table, sizeof(uint64_t), entry->size);
		buffer_integer(&made->table, sizeof(uint64_t), strlen(entry->id));
		buffer_append(&made->table, entry->id, strlen(entry->id));
		vector_push(&made->pieces,
			    (struct slim_piece){offset, span_slice(contents, entry->offset, entry->size)});
		made->size = offset + entry->size;
	}
	made->pieces.items[0].bytes = buffer_span(&made->table);
}

static void new_bundle_deinit(struct new_bundle *made)
{
	buffer_deinit(&made->table);
	vector_deinit(&made->pieces);
}

static struct span keep_copy(struct slimming *slimming, struct span bytes)
{
	return (struct span){arena_copy(&slimming->slim->arena, bytes.data, bytes.size, 1), bytes.size};
}

/* Adds a piece of the bundle that starts at `start` in the section. */
static void add_piece(struct slimming *slimming, uint64_t start, struct slim_piece piece)
{
	slimming->packed_size = start + piece.offset + piece.bytes.size;
	piece.offset += slimming->section->header.sh_offset + start;
	vector_push(&slimming->slim->pieces, piece);
}

static void add_plain(struct slimming *slimming, uint64_t start, const struct gpu_bundle *bundle,
		      const struct gpu_targets *devices)
{
	CLEANUP(new_bundle_deinit) struct new_bundle made = {0};

	lay_out(&made, bundle, bundle->stored, devices);
	made.pieces.items[0].bytes = keep_copy(slimming, buffer_span(&made.table));
	vector_for_each (piece, &made.pieces)
		add_piece(slimming, start, *piece);
}

static bool add_compressed(struct slimming *slimming, uint64_t start, const struct gpu_bundle *bundle,
			   const struct gpu_targets *devices, struct error *error)
{
	AUTO_FREE uint8_t *old = gpu_bundle_decompress(&bundle->compression, error);
	CLEANUP(new_bundle_deinit) struct new_bundle made = {0};
	CLEANUP(buffer_deinit) struct buffer compressed = {0};

	if (!old)
		return false;
	lay_out(&made, bundle, (struct span){old, bundle->compression.raw_size}, devices);

	AUTO_FREE uint8_t *plain = memory_zeroed(made.size, 1);

	vector_for_each (piece, &made.pieces)
		if (piece->bytes.size)
			memcpy(plain + piece->offset, piece->bytes.data, piece->bytes.size);
	if (!gpu_bundle_compress(&compressed, (struct span){plain, made.size}, &bundle->compression, error))
		return false;
	add_piece(slimming, start, (struct slim_piece){0, keep_copy(slimming, buffer_span(&compressed))});
	return true;
}

/* The error lists what the bundle has, since that is what the user must choose from. */
static bool check_code_remains(const struct gpu_bundle *bundle, const struct gpu_targets *devices,
			       struct error *error)
{
	CLEANUP(buffer_deinit) struct buffer names = {0};

	vector_for_each (entry, &bundle->entries) {
		if (entry->is_host || entry->size == 0)
			continue;
		if (gpu_entry_selected(entry, devices))
			return true;
		buffer_append(&names, " ", 1);
		buffer_append(&names, entry->target.name, strlen(entry->target.name));
	}
	return names.bytes.count == 0 ||
	       error_set(error, "it would lose its last usable code, for it has only%.*s",
			 (int)names.bytes.count, names.bytes.items);
}

static bool pack_bundle(struct slimming *slimming, const struct gpu_bundle *bundle,
			const struct gpu_targets *devices, struct error *error)
{
	const struct section *section = slimming->section;
	uint64_t old_start = bundle->stored.data - section->bytes.data;
	uint64_t start = align_up(slimming->packed_size, alignment_of(old_start));
	size_t kept = gpu_bundle_count_selected(bundle, devices);
	size_t dropped = gpu_bundle_count_selected(bundle, &(struct gpu_targets){0}) - kept;

	if (!range_fits(old_start, bundle->stored.size, section->bytes.size) ||
	    (bundle->container != GPU_PLAIN_BUNDLE && bundle->container != GPU_COMPRESSED_BUNDLE))
		return error_set(error, "only offload bundles can be slimmed, in " GPU_BUNDLE_SECTION
					" or in a file of their own");
	if (!check_code_remains(bundle, devices, error))
		return false;
	if (dropped == 0)
		add_piece(slimming, start, (struct slim_piece){0, bundle->stored});
	else if (bundle->container == GPU_PLAIN_BUNDLE)
		add_plain(slimming, start, bundle, devices);
	else if (!add_compressed(slimming, start, bundle, devices, error))
		return false;

	vector_push(&slimming->moves,
		    (struct moved_bundle){section->header.sh_addr + old_start,
					  section->header.sh_addr + start, slimming->packed_size - start});
	slimming->slim->kept += kept;
	slimming->slim->dropped += dropped;
	return true;
}

/* Host code finds these by their addresses, which no table lists. */
static void keep_embedded(struct slim *slim, const struct gpu_bundle *bundle,
			  const struct gpu_targets *devices)
{
	slim->kept += bundle->entries.count;
	slim->keeps_others = gpu_bundle_count_selected(bundle, devices) != bundle->entries.count;
}

bool slim_pack(struct slimming *slimming, const struct gpu_targets *devices, struct error *error)
{
	const struct gpu_file *file = slimming->slim->file;

	for (size_t i = 0; i < file->bundles.count; i++) {
		if (file->bundles.items[i].container == GPU_EMBEDDED)
			keep_embedded(slimming->slim, &file->bundles.items[i], devices);
		else if (!pack_bundle(slimming, &file->bundles.items[i], devices, error))
			return error_prefix(error, "bundle %zu", i);
		gpu_file_release(file, file->bundles.items[i].stored);
	}
	return slimming->packed_size <= slimming->section->bytes.size ||
	       error_set(
		       error,
		       "nothing would be saved: the code that stays compresses less well than all of it did");
}
