#include "sites.h"

#include "allocate.h"

#include <inttypes.h>
#include <search.h>
#include <stdio.h>

static void *tree;
static struct site *sites;

static int compare_sites(const void *left, const void *right)
{
	uint64_t left_pc = ((const struct site *)left)->pc;
	uint64_t right_pc = ((const struct site *)right)->pc;

	return (left_pc > right_pc) - (left_pc < right_pc);
}

struct site *sites_find(uint64_t pc)
{
	struct site **found = tfind(&(struct site){.pc = pc}, &tree, compare_sites);

	return found ? *found : NULL;
}

struct site *sites_add(uint64_t pc, struct location location, struct instruction instruction)
{
	struct site *site = allocate(sizeof *site);

	*site = (struct site){.next = sites, .pc = pc, .location = location, .instruction = instruction};
	if (location.module && location.module->eh_frame &&
	    dwarf_cfi_addrframe(location.module->eh_frame, location.address, &site->row) != 0)
		site->row = NULL;
	if (!tsearch(site, &tree, compare_sites))
		err(2, "tsearch");
	sites = site;
	return site;
}

void site_add_branch(struct site *site, const struct site *target, enum branch_kind kind)
{
	for (const struct branch *known = site->branches; known; known = known->next)
		if (known->target == target && known->kind == kind)
			return;

	struct branch *branch = allocate(sizeof *branch);

	*branch = (struct branch){site->branches, target, kind};
	site->branches = branch;
}

static void write_place(FILE *file, const struct site *site)
{
	fprintf(file, " %u %" PRIx64, site->location.module->number, site->location.address);
}

static void write_faults(FILE *file, const struct site *site)
{
	const struct location *entry = &site->entry->location;
	uint32_t faults = site->faults & ~site->entry->handed_back_changed;

	if (!faults)
		return;
	fputs("fault", file);
	write_place(file, site);
	if (!site->is_wrong_for_outer && entry->module == site->location.module)
		fprintf(file, " %" PRIx64, entry->address);
	else
		fputs(" -", file);
	if (faults & FAULT_CFA)
		fputs(" cfa", file);
	if (faults & FAULT_RETURN_ADDRESS)
		fputs(" ra", file);
	for (size_t i = 0; i < machine.preserved_count; i++)
		if (faults & (1U << i))
			fprintf(file, " %s", machine.preserved[i].name);
	fputc('\n', file);
}

static void write_branches(FILE *file, const struct site *site)
{
	static const char *const kinds[] = {"call", "jump", "leave"};

	for (const struct branch *branch = site->branches; branch; branch = branch->next) {
		if (!branch->target->location.module)
			continue;
		fputs("branch", file);
		write_place(file, site);
		write_place(file, branch->target);
		fprintf(file, " %s %s\n", kinds[branch->kind],
			site->instruction.target_needs_pad ? "pad" : "no-pad");
	}
}

static void write_site(FILE *file, const struct site *site)
{
	static const char *const comparisons[] = {"", "no-row", "no-caller", "unsupported", "compared"};

	fputs("ran", file);
	write_place(file, site);
	fprintf(file, " %s%s%s\n", comparisons[site->comparison], site->saw_signed ? " signed" : "",
		site->saw_plain ? " plain" : "");
	if (site->faults)
		write_faults(file, site);
	write_branches(file, site);
}

void sites_write(const char *path)
{
	FILE *file = fopen(path, "we");

	if (!file)
		err(2, "%s", path);
	for (const struct module *module = modules_first(); module; module = module->next)
		fprintf(file, "module %u %s\n", module->number, module->path);
	for (const struct site *site = sites; site; site = site->next)
		if (site->location.module && site->comparison != NEVER_RAN)
			write_site(file, site);
	if (ferror(file) || fclose(file) != 0)
		err(2, "%s", path);
}
