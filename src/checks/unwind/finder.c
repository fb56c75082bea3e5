#include "checks/unwind/finder.h"

#include "base/sorted.h"

enum {
	/* Functions may share an FDE, and each runs it again. Real ones stay far below this. */
	BASE_BUDGET = 1 << 16,
	BUDGET_PER_INSN = 64,
};

const struct placed_block *unwind_place_blocks(const struct function_audit *audit)
{
	const struct graph *graph = audit->graph;
	struct placed_block *placed = arena_allocate(audit->scratch, graph->block_count, sizeof *placed);

	for (uint32_t i = 0; i < graph->block_count; i++)
		placed[i] = (struct placed_block){block_first(graph, &graph->blocks[i])->address,
						  &graph->blocks[i]};
	sorted_sort_few(placed, graph->block_count, sizeof *placed);
	return placed;
}

void row_finder_init(struct row_finder *finder, const struct function_audit *audit)
{
	finder->table = &audit->object->unwind;
	finder->likely = audit->function->fde;
	finder->budget = BASE_BUDGET + (int64_t)audit->function->insn_count * BUDGET_PER_INSN;
	finder->undescribed = (struct address_range){0};
	cfi_rows_init(&finder->rows);
}

void row_finder_deinit(struct row_finder *finder)
{
	cfi_rows_deinit(&finder->rows);
}

/* Assembly has long stretches with no table, and each of their instructions asks. */
static const struct cfi_fde *search_table(struct row_finder *finder, uint64_t address)
{
	const struct cfi_table *table = finder->table;

	if (address >= finder->undescribed.start && address < finder->undescribed.end)
		return NULL;

	const struct cfi_fde *fde = cfi_table_find(table, address);

	if (fde)
		return fde;

	size_t next = sorted_count_below(SORTED(&table->fdes), address + 1);

	finder->undescribed = (struct address_range){
		address, next < table->fdes.count ? table->fdes.items[next].start : UINT64_MAX};
	return NULL;
}

static void begin_fde(struct row_finder *finder, uint64_t address)
{
	const struct cfi_fde *fde = finder->likely;

	if (!fde || address < fde->start || address >= fde->end)
		fde = search_table(finder, address);
	finder->rows.fde = NULL;
	if (fde)
		finder->budget -= fde->instructions_size;
	if (fde && finder->budget >= 0)
		cfi_rows_begin(&finder->rows, finder->table, fde);
}

bool row_finder_seek(struct row_finder *finder, uint64_t address)
{
	struct cfi_rows *rows = &finder->rows;

	if (!rows->fde || address >= rows->fde->end || address < rows->row.start)
		begin_fde(finder, address);
	return rows->fde && cfi_rows_seek(rows, address);
}
