/*
 * The GPU code in one file, as bundles of entries. A bundle is one translation unit, and its entries
 * are the same code for different targets. Opening reads the tables only, and checks every size in
 * them; contents.h reads the code.
 */
#pragma once

#include "base/arena.h"
#include "gpu/target.h"

/* Limits, far above what real files need. */
enum {
	GPU_MOST_ENTRIES = 1024, /* in a bundle, but for an embedded one */
	GPU_LONGEST_ID = 255,
	GPU_MOST_TARGETS = 1024, /* in a file */
};

enum gpu_container {
	GPU_PLAIN_BUNDLE,
	GPU_COMPRESSED_BUNDLE,
	GPU_OFFLOAD_BINARIES, /* neighbours count as one bundle until a target comes again */
	GPU_SECTIONS,         /* relocatable device code: a section for each entry */
	GPU_CODE_OBJECT,      /* the whole file is the one entry */
	GPU_EMBEDDED,         /* all the code objects that lie in a host as plain data; it is the last */
};

enum gpu_method {
	GPU_ZLIB,
	GPU_ZSTD,
};

struct gpu_compression {
	unsigned version;
	enum gpu_method method;
	uint64_t raw_size;
	uint8_t hash[8]; /* the start of the plain bundle's MD5 */
	struct span stream;
};

struct gpu_entry {
	const char *id; /* untrusted text, but with no slash */
	bool is_host;
	struct gpu_target target; /* zeroed for the host */
	uint64_t offset;          /* in its bundle's contents */
	uint64_t size;
};

struct gpu_bundle {
	enum gpu_container container;
	struct span stored; /* within the file; these are its contents, unless it is compressed */
	struct gpu_compression compression;
	VECTOR(struct gpu_entry) entries;
};

struct gpu_file {
	struct span bytes; /* which must outlive this */
	bool is_mapped;    /* set it for a read-only file mapping, whose pages may be dropped after use */
	bool has_host;     /* an ELF, COFF or PE file for a CPU */
	VECTOR(struct gpu_bundle) bundles;
	struct gpu_targets targets; /* of all the entries, each once */
	struct arena arena;

	/* Totals while it is read, which bound the work that a small file can cause. */
	uint64_t section_bytes;
	uint64_t raw_bytes;
};

/* Whether a file that starts so can hold GPU code. */
bool gpu_file_is_candidate(struct span head);

/* A file without GPU code opens, and has no bundles. Call gpu_file_close() whatever the result. */
bool gpu_file_open(struct gpu_file *file, struct span bytes, struct error *error);
void gpu_file_close(struct gpu_file *file);

/* Never the host's entry. An empty list of devices selects all others. */
static inline bool gpu_entry_selected(const struct gpu_entry *entry, const struct gpu_targets *devices)
{
	return !entry->is_host && gpu_targets_select(devices, &entry->target);
}

size_t gpu_bundle_count_selected(const struct gpu_bundle *bundle, const struct gpu_targets *devices);
size_t gpu_file_count_selected(const struct gpu_file *file, const struct gpu_targets *devices);
/* The entries for other devices. */
size_t gpu_file_count_unselected(const struct gpu_file *file, const struct gpu_targets *devices);
