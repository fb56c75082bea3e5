/* Walks an SFrame table and the DWARF tables together, a stretch of equal rows at a time. */
#include "base/memory.h"
#include "base/sorted.h"
#include "object/unwind_tables.h"
#include "rewrite/sframe/check.h"
#include "rewrite/sframe/original.h"
#include "rewrite/sframe/spell.h"

#include <inttypes.h>

struct comparison {
	struct sframe_check *check;
	const struct sframe_abi *abi;
	struct cfi_table cfi;
	uint64_t *covered; /* for each FDE, how many of its bytes have an SFrame row */
	struct cfi_text text;

	/* The DWARF row at the last address that was asked for. Addresses only rise. */
	const struct cfi_fde *fde; /* NULL if there is none */
	uint64_t end;              /* of that row, or of the gap */
	struct cfi_rows rows;
	struct sframe_translation wanted;

	/* The SFrame function in hand. */
	struct sframe_function function;
	uint64_t unverified_bytes;
	bool differs;
};

static void report_damage(struct comparison *comparison, const struct cfi_damage *damage,
			  const uint64_t *function, uint64_t address)
{
	sframe_check_report(comparison->check, SFRAME_DAMAGED_CFI, function, address,
			    "%s cannot be read at offset 0x%" PRIx64 ": %s", damage->section, damage->offset,
			    damage->cause);
}

static void seek_cfi(struct comparison *comparison, uint64_t address)
{
	const struct cfi_table *cfi = &comparison->cfi;

	if (address < comparison->end)
		return;

	const struct cfi_fde *fde = comparison->fde;

	if (!fde || address >= sframe_fde_reach(cfi, fde)) {
		fde = comparison->fde = cfi_table_find(cfi, address);
		if (fde)
			cfi_rows_begin(&comparison->rows, cfi, fde);
	}
	if (!fde) {
		size_t next = sorted_count_below(SORTED(&cfi->fdes), address + 1);

		comparison->end = next < cfi->fdes.count ? cfi->fdes.items[next].start : UINT64_MAX;
		return;
	}
	comparison->end = sframe_fde_reach(cfi, fde);
	if (cfi_rows_seek(&comparison->rows, address)) {
		comparison->end = MIN(comparison->end, comparison->rows.row.end);
		comparison->wanted =
			sframe_translate_row(comparison->abi, cfi_fde_cie(cfi, fde), &comparison->rows.row);
	} else {
		report_damage(comparison, &comparison->rows.damage, &fde->start, address);
		comparison->fde = NULL;
	}
}

/* Reports the first difference in each function. */
static void compare_row(struct comparison *comparison, uint64_t address, const struct elfvet_sframe_row *row)
{
	const struct cfi_cie *cie = cfi_fde_cie(&comparison->cfi, comparison->fde);
	struct elfvet_sframe_row wanted = sframe_translation_at(&comparison->wanted, address);
	const char *obstacle = comparison->wanted.obstacle;
	struct cfi_text *text = &comparison->text;

	if (comparison->differs || (!obstacle && sframe_row_equal(row, &wanted)))
		return;
	/* This only marks a signal trampoline, and says nothing of its registers. */
	if (cie->signal_frame && row->signal_frame && !comparison->function.row_count)
		return;

	cfi_text_put(text, "SFrame says ");
	sframe_spell_row(text, row);
	cfi_text_put(text, obstacle ? "; but in " : "; but ");
	cfi_text_put(text, cfi_format_name(cfi_fde_section(&comparison->cfi, comparison->fde)->format));
	cfi_text_put(text, obstacle ? " " : " says ");
	if (obstacle)
		cfi_text_put(text, obstacle);
	else
		sframe_spell_row(text, &wanted);
	sframe_check_report(comparison->check, SFRAME_MISMATCH, &comparison->function.start, address, "%s",
			    cfi_text_take(text));
	comparison->differs = true;
}

static void compare_range(struct comparison *comparison, uint64_t address, uint64_t end,
			  const struct elfvet_sframe_row *row)
{
	while (address < end) {
		seek_cfi(comparison, address);

		bool varies = comparison->fde && comparison->wanted.plt_push_end;
		uint64_t size = varies ? 1 : MIN(end, comparison->end) - address;

		if (comparison->fde) {
			compare_row(comparison, address, row);
			comparison->covered[comparison->fde - comparison->cfi.fdes.items] += size;
			comparison->check->compared_bytes += size;
		} else {
			comparison->unverified_bytes += size;
		}
		comparison->check->described_bytes += size;
		address += size;
	}
}

static void compare_function(struct comparison *comparison, uint64_t reach)
{
	const struct sframe_function *function = &comparison->function;
	uint64_t period = function->repeat_size ? function->repeat_size : function->size;
	struct sframe_ranges ranges = sframe_ranges_of(function);
	VECTOR(struct sframe_ranges) list = {0};

	while (sframe_ranges_next(&ranges))
		vector_push(&list, ranges);
	comparison->unverified_bytes = 0;
	comparison->differs = false;
	for (uint64_t offset = 0; offset < reach - function->start; offset += period) {
		uint64_t base = function->start + offset;

		vector_for_each (range, &list)
			if (range->start < reach - base)
				compare_range(comparison, base + range->start,
					      base + MIN(range->end, reach - base), &range->row);
	}
	vector_deinit(&list);
	if (comparison->unverified_bytes)
		sframe_check_report(comparison->check, SFRAME_UNVERIFIED, &function->start, function->start,
				    "%" PRIu64 " of the function's bytes have no DWARF row to compare with",
				    comparison->unverified_bytes);
}

static void report_missing(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->cfi.fdes.count; i++) {
		const struct cfi_fde *fde = &comparison->cfi.fdes.items[i];
		uint64_t size = sframe_fde_reach(&comparison->cfi, fde) - fde->start;

		if (comparison->covered[i] < size)
			sframe_check_report(comparison->check, SFRAME_MISSING, &fde->start, fde->start,
					    "%" PRIu64 " of the function's %" PRIu64
					    " bytes have a DWARF row but no SFrame row",
					    size - comparison->covered[i], size);
	}
}

void sframe_check_against_cfi(struct sframe_check *check, const struct sframe_file *file)
{
	struct comparison comparison = {.check = check, .abi = file->table->abi};

	unwind_tables_load(&comparison.cfi, file->image);
	comparison.text.target = &comparison.cfi.target;
	comparison.covered = memory_zeroed(comparison.cfi.fdes.count + 1, sizeof *comparison.covered);
	vector_for_each (damage, &comparison.cfi.damage)
		report_damage(&comparison, damage, NULL, file->address);

	for (size_t rank = 0; rank < file->table->function_count; rank++) {
		comparison.function = sframe_function_by_rank(file->table, rank);
		if (sframe_function_is_code(file->image, &comparison.function))
			compare_function(&comparison, sframe_function_reach(file->table, rank));
	}
	report_missing(&comparison);

	memory_free(comparison.covered);
	cfi_text_deinit(&comparison.text);
	cfi_rows_deinit(&comparison.rows);
	cfi_table_deinit(&comparison.cfi);
}
