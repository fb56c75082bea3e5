/* Settles the rows, and the ranges of new entries, when all the functions that share an instruction are
 * known. */
#include "rewrite/survey/derive.h"

enum {
	LONGEST_PADDING = 64
};

struct settler {
	struct survey *survey;
	const struct audit *audit;
	struct row_setting setting;
	const struct cfi_fde *fde; /* the one in `timeline` */
	struct cfi_timeline timeline;
	bool has_timeline;
	uint64_t last_function; /* of the last instruction in a missing entry */
};

/* False if the instruction has an entry that cannot be written again. */
static bool find_setting(struct settler *settler, uint64_t address)
{
	const struct binary *binary = settler->survey->binary;
	const struct cfi_fde *fde = cfi_table_find(&binary->table, address);
	struct row_setting *setting = &settler->setting;

	setting->initial = setting->old = NULL;
	if (!fde)
		return true;
	if (fde != settler->fde)
		settler->has_timeline =
			cfi_fde_cie(&binary->table, fde)->return_address_register == setting->return_column &&
			cfi_timeline_load(&settler->timeline, binary->scratch, &binary->table, fde,
					  binary->machine->insn_alignment);
	settler->fde = fde;
	if (settler->has_timeline) {
		setting->initial = &settler->timeline.initial;
		setting->old = cfi_timeline_at(&settler->timeline, address);
	}
	return settler->has_timeline;
}

static const struct cfi_kept_row *row_for(struct settler *settler, const struct row_site *sites, size_t count,
					  const char **reason)
{
	for (size_t i = 0; i < count; i++) {
		*reason = "it shares code with a function whose frames are not known";
		if (!sites[i].view)
			return NULL;
	}
	if (count == 1 && !settler->setting.old && sites->function == settler->audit->object.entry_point)
		return derive_outermost_row(&settler->setting);
	return derive_row(&settler->setting, sites, count, reason);
}

static void extend_entry(struct settler *settler, const struct row_site *site)
{
	struct survey *survey = settler->survey;
	const struct machine *machine = survey->binary->machine;
	struct missing_entry *last = survey->missing.count ? vector_last(&survey->missing) : NULL;
	const struct cfi_fde *before = sorted_floor(SORTED(&survey->binary->table.fdes), site->address);
	/* A function that another jumps to, such as the assembly behind a wrapper, need not be an entry. */
	bool may_be_function =
		last && site->address != last->end && site->function != settler->last_function &&
		site->view->registers[machine->stack_pointer].base == FRAME_CFA &&
		site->view->registers[machine->stack_pointer].offset == -machine->call_push_size;
	/* The linker's stubs are many and alike, so they share an entry. */
	bool is_later_stub = last && address_range_has(settler->audit->object.stubs, last->start) &&
			     address_range_has(settler->audit->object.stubs, site->address) &&
			     machine->link_register != REG_NONE;

	settler->last_function = site->function;
	if (!last || may_be_function || (before && before->start >= last->start) ||
	    site->address - last->end > LONGEST_PADDING ||
	    (address_set_has(&settler->audit->program.entries, site->address) && !is_later_stub) ||
	    code_skip_padding(&settler->audit->object.code, last->end, site->address) != site->address) {
		last = vector_add(&survey->missing);
		*last = (struct missing_entry){.start = site->address};
	}
	last->end = site->address + site->length;
	last->b_key |= site->b_key;
}

static void add_row(struct survey *survey, const struct row_site *site, const struct cfi_kept_row *row)
{
	struct mended_row *last = survey->rows.count ? vector_last(&survey->rows) : NULL;

	if (last && last->end == site->address && last->row == row)
		last->end += site->length;
	else
		vector_push(&survey->rows, (struct mended_row){site->address, site->address + site->length,
							       row, site->is_for_signing});
}

/* Whether the sites at two addresses, which lie side by side, have the same views. */
static bool repeats_views(const struct row_site *earlier, const struct row_site *sites, size_t count)
{
	if (!earlier || earlier + count != sites)
		return false;
	for (size_t i = 0; i < count; i++)
		if (earlier[i].view != sites[i].view || !sites[i].view)
			return false;
	return true;
}

static size_t count_sharers(const struct row_site *sites, const struct row_site *end)
{
	size_t count = 1;

	while (sites + count < end && sites[count].address == sites->address)
		count++;
	return count;
}

/*
 * A linker's unused veneer looks like a function that jumps into another's frame, and the head of its stubs
 * like one that they all jump into. Nothing leads to either as a function. The loader does lead to each stub.
 */
static void drop_stray_guesses(struct surveyor *surveyor, struct settler *settler)
{
	const struct audit *audit = settler->audit;
	const struct row_site *end = surveyor->sites.items + surveyor->sites.count;
	const struct row_site *earlier = NULL;
	CLEANUP(map_deinit) struct map strays = {0};
	CLEANUP(map_deinit) struct map entrances = {0};
	const char *reason;
	size_t kept = 0;
	size_t count;

	vector_for_each (entrance, &audit->object.entrances)
		map_insert(&entrances, entrance->address);
	for (const struct row_site *sites = surveyor->sites.items; sites < end;
	     earlier = sites, sites += count) {
		count = count_sharers(sites, end);
		if (count == 1 || repeats_views(earlier, sites, count) ||
		    row_for(settler, sites, count, &reason))
			continue;
		for (size_t i = 0; i < count; i++)
			if (exploration_evidence(&audit->exploration, &audit->program, sites[i].function) ==
				    EVIDENCE_BIT(EVIDENCE_GUESS) &&
			    !map_find(&entrances, sites[i].function))
				map_insert(&strays, sites[i].function);
	}
	vector_for_each (site, &surveyor->sites)
		if (!map_find(&strays, site->function))
			surveyor->sites.items[kept++] = *site;
	surveyor->sites.count = kept;
}

static void settle_sites(struct settler *settler, const struct row_site *sites, const struct row_site *end)
{
	struct survey *survey = settler->survey;
	const struct row_site *earlier = NULL;
	const struct cfi_kept_row *row = NULL;
	const char *reason = NULL;

	for (size_t count; sites < end; earlier = sites, sites += count) {
		bool had_entry = settler->setting.old;

		count = count_sharers(sites, end);
		/* A jump past a prefix makes two instructions of the same bytes. The first one's row serves
		 * both. */
		if (survey->rows.count && sites->address < vector_last(&survey->rows)->end) {
			row = NULL;
			continue;
		}
		if (!find_setting(settler, sites->address)) {
			row = NULL;
			reason = "its unwind entry cannot be written again";
		} else if (!row || had_entry || settler->setting.old ||
			   !repeats_views(earlier, sites, count)) {
			row = row_for(settler, sites, count, &reason);
		}
		for (size_t i = 0; !row && i < count; i++)
			survey_leave(survey, sites[i].is_for_signing ? FIX_PAC_RET : FIX_UNWIND,
				     sites[i].function, sites->address, reason);
		if (row)
			add_row(survey, sites, row);
		if (row && !settler->setting.old)
			extend_entry(settler, sites);
	}
}

void survey_settle_rows(struct surveyor *surveyor, const struct audit *audit)
{
	struct survey *survey = surveyor->survey;
	const struct binary *binary = survey->binary;
	struct settler settler = {survey, audit,
				  .setting = {binary->machine,
					      image_abi(binary->image)->return_address_column,
					      .arena = &survey->arena}};

	sorted_sort(SORTED(&surveyor->sites));
	if (surveyor->sites.count && !audit->exploration.abandoned) {
		drop_stray_guesses(surveyor, &settler);
		settle_sites(&settler, surveyor->sites.items, surveyor->sites.items + surveyor->sites.count);
	}
	cfi_timeline_deinit(&settler.timeline);
	vector_for_each (hole, &audit->exploration.holes)
		if (!cfi_table_find(&binary->table, hole->start) || audit->exploration.abandoned)
			survey_leave(survey, FIX_UNWIND, 0, hole->start, hole->reason);
}
