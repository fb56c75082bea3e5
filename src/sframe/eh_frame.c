/* Finds the FDE of an address. */
#include "sframe/eh_frame.h"

#include "cfi/header.h"
#include "cfi/record.h"

#include <stdlib.h>

enum {
	INDEX_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4,
	INDEX_FIELD_SIZE = 4,
	INDEX_ENTRY_SIZE = 2 * INDEX_FIELD_SIZE,
	FAN_OUT = 8,
};

bool sframe_eh_frame_read_header(struct eh_frame *table, struct span header, uint64_t address)
{
	struct cfi_target target = eh_frame_target(table->abi);
	struct cfi_header read;

	cfi_header_open(&read, &target, header, address);
	table->section.address = read.eh_frame;
	if (read.count && read.entry_encoding == INDEX_ENCODING) {
		table->count = read.count;
		table->index = span_slice(header, read.entries.cursor.offset, read.count * INDEX_ENTRY_SIZE);
		table->index_base = address;
	}
	return read.eh_frame != 0;
}

static struct eh_frame_entry entry_at(const struct eh_frame *table, size_t rank)
{
	if (table->entries)
		return table->entries[rank];

	const uint8_t *stored = table->index.data + rank * INDEX_ENTRY_SIZE;
	int32_t start = load_unsigned(stored, INDEX_FIELD_SIZE, table->abi->big_endian);
	int32_t fde = load_unsigned(stored + INDEX_FIELD_SIZE, INDEX_FIELD_SIZE, table->abi->big_endian);

	return (struct eh_frame_entry){table->index_base + start, table->index_base + fde};
}

static bool open_record(const struct eh_frame *table, uint64_t offset, struct cfi_record *record)
{
	struct cfi_target target = eh_frame_target(table->abi);

	return !cfi_record_open(record, &target, &table->section, offset);
}

static bool read_fde(const struct eh_frame *table, uint64_t offset, struct cfi_cie *cie, struct cfi_fde *fde)
{
	struct cfi_record record, cie_record;

	return offset <= UINT32_MAX && open_record(table, offset, &record) && record.end <= UINT32_MAX &&
	       record.kind == CFI_RECORD_FDE && open_record(table, record.cie_offset, &cie_record) &&
	       cie_record.kind == CFI_RECORD_CIE && !cfi_record_read_cie(&cie_record, cie) &&
	       !cfi_record_read_fde(&record, &table->section, cie, fde);
}

/* Counts the FDEs that describe code, and stores them unless `entries` is NULL. */
static size_t list_fdes(const struct eh_frame *table, struct eh_frame_entry *entries)
{
	struct cfi_record record;
	size_t count = 0;

	for (uint64_t offset = 0; open_record(table, offset, &record); offset = record.end) {
		struct cfi_cie cie;
		struct cfi_fde fde;

		if (!read_fde(table, offset, &cie, &fde) || fde.start == fde.end)
			continue;
		if (entries)
			entries[count] = (struct eh_frame_entry){fde.start, table->section.address + offset};
		count++;
	}
	return count;
}

static int compare_entries(const void *left, const void *right)
{
	return compare_u64(((const struct eh_frame_entry *)left)->start,
			   ((const struct eh_frame_entry *)right)->start);
}

int sframe_eh_frame_build_index(struct eh_frame *table)
{
	table->entries = calloc(list_fdes(table, NULL) + 1, sizeof *table->entries);
	if (!table->entries)
		return ELFVET_SFRAME_NO_MEMORY;
	table->count = list_fdes(table, table->entries);
	qsort(table->entries, table->count, sizeof *table->entries, compare_entries);
	return 0;
}

/* To the end of the last FDE. A CIE lies before those that use it. */
static size_t used_size(const struct eh_frame *table)
{
	struct cfi_record record;
	uint64_t last = 0;

	for (size_t rank = 0; rank < table->count; rank++) {
		uint64_t offset = entry_at(table, rank).fde - table->section.address;

		if (offset < table->section.bytes.size)
			last = MAX(last, offset);
	}
	return open_record(table, last, &record) ? record.end : last;
}

int sframe_eh_frame_detach(struct eh_frame *table)
{
	if (!table->count)
		return 0;

	size_t size = used_size(table);
	uint8_t *copy = malloc(size + table->index.size);

	if (!copy)
		return ELFVET_SFRAME_NO_MEMORY;
	table->section.bytes = (struct span){memcpy(copy, table->section.bytes.data, size), size};
	if (table->index.size)
		table->index.data = memcpy(copy + size, table->index.data, table->index.size);
	table->copy = copy;
	return 0;
}

void sframe_eh_frame_deinit(struct eh_frame *table)
{
	free(table->entries);
	free(table->copy);
}

/* The last entry that starts at or below `pc`, or 0. Each round's loads miss the CPU's cache together. */
static size_t search(const struct eh_frame *table, uint64_t pc)
{
	size_t first = 0;

	for (size_t count = table->count; count > 1;) {
		size_t share = (count + FAN_OUT - 1) / FAN_OUT;
		size_t passed = 0;

		for (size_t offset = share; offset < count; offset += share)
			passed += entry_at(table, first + offset).start <= pc ? share : 0;
		first += passed;
		count = MIN(share, count - passed);
	}
	return first;
}

bool sframe_eh_frame_find(const struct eh_frame *table, uint64_t pc, struct eh_frame_row *row)
{
	struct cfi_fde fde;

	return table->count &&
	       read_fde(table, entry_at(table, search(table, pc)).fde - table->section.address, &row->cie,
			&fde) &&
	       fde.start <= pc && pc < fde.end && sframe_eh_frame_run(table, &fde, pc, row);
}
