#include "checks/headers/slots.h"

#include "base/sorted.h"

struct address_span {
	uint64_t address;
	uint64_t size;
};

struct counter {
	const struct image *image;
	const struct segment *segment;
	VECTOR(struct address_span) linker_tables; /* by address */
	struct slot_count count;
};

static void count_slot(struct counter *counter, uint64_t address)
{
	const GElf_Phdr *header = counter->segment ? &counter->segment->header : NULL;

	counter->count.all++;
	counter->count.outside += !header || !range_fits(address - header->p_vaddr,
							 counter->image->pointer_size, header->p_memsz);
}

static void count_if_in_linker_table(struct counter *counter, uint64_t address)
{
	const struct address_span *table = sorted_floor(SORTED(&counter->linker_tables), address);

	if (table && address - table->address < table->size)
		count_slot(counter, address);
}

/* On every machine, a relocation starts with its target. */
static void visit_targets(struct counter *counter, struct span table, bool has_addends,
			  void (*visit)(struct counter *counter, uint64_t address))
{
	size_t word = counter->image->pointer_size;
	size_t entry_size = word * (has_addends ? 3 : 2);

	for (size_t offset = 0; range_fits(offset, entry_size, table.size); offset += entry_size)
		visit(counter, load_unsigned(table.data + offset, word, counter->image->big_endian));
}

static void count_plt_slots(struct counter *counter)
{
	const struct image *image = counter->image;
	uint64_t address = image_dynamic_value(image, DT_JMPREL);
	uint64_t size = image_dynamic_value(image, DT_PLTRELSZ);
	struct span table = span_slice(image_bytes_at(image, address), 0, size);

	if (address && size && !table.data)
		counter->count.doubt = "the PLT's relocations are not in the file";
	if (address)
		visit_targets(counter, table, image_dynamic_value(image, DT_PLTREL) == DT_RELA, count_slot);
	if (image_abi(image)->loading.binds_in_got && image_dynamic_value(image, DT_PLTGOT))
		count_slot(counter, image_dynamic_value(image, DT_PLTGOT));
}

static bool is_linker_table(const struct section *section)
{
	static const char *const names[] = {".got", ".got.plt", ".igot.plt", ".plt", ".iplt"};

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (strcmp(section->name, names[i]) == 0)
			return true;
	return false;
}

/*
 * A static program fills in the slots of its ifuncs itself, from a table that DT_JMPREL need not name.
 * That table also has the program's own function pointers, which are meant to be writable.
 */
static void count_ifunc_slots(struct counter *counter)
{
	const struct image *image = counter->image;
	uint64_t bytes_left = image->bytes.size; /* against sections that overlap */

	vector_for_each (section, &image->sections)
		if (is_linker_table(section))
			vector_push(&counter->linker_tables,
				    (struct address_span){section->header.sh_addr, section->header.sh_size});
	sorted_sort(SORTED(&counter->linker_tables));
	vector_for_each (section, &image->sections) {
		const GElf_Shdr *header = &section->header;

		if (!(header->sh_flags & SHF_ALLOC) ||
		    (header->sh_type != SHT_RELA && header->sh_type != SHT_REL))
			continue;
		if (section->bytes.size > bytes_left) {
			counter->count.doubt = "the relocation tables overlap";
			break;
		}
		bytes_left -= section->bytes.size;
		visit_targets(counter, section->bytes, header->sh_type == SHT_RELA, count_if_in_linker_table);
	}
	vector_deinit(&counter->linker_tables);
}

struct slot_count slots_count(const struct image *image, const struct linkage *linkage,
			      const struct segment *segment)
{
	struct counter counter = {.image = image, .segment = segment};

	count_plt_slots(&counter);
	if (counter.count.all || !linkage_is_static(linkage))
		return counter.count;
	count_ifunc_slots(&counter);
	if (!image->sections.count && linkage->c_library == C_LIBRARY_GLIBC)
		counter.count.doubt = "only section headers lead to the slots of a static program";
	return counter.count;
}
