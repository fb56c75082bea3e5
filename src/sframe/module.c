#include "sframe/module.h"

#include <stdlib.h>

/* A member of an ELF structure that is stored at `bytes`, at any alignment. */
#define MEMBER(module, type, bytes, member)                                                                  \
	load_unsigned((bytes) + offsetof(type, member), sizeof(((type *)0)->member),                         \
		      (module)->abi->big_endian)
#define HEADER(module, member) MEMBER(module, Elf64_Ehdr, (module)->file.data, member)
#define SEGMENT(module, bytes, member) MEMBER(module, Elf64_Phdr, bytes, member)
#define SECTION(module, bytes, member) MEMBER(module, Elf64_Shdr, bytes, member)

int sframe_module_read_header(struct sframe_module *module, struct span file)
{
	if (file.size < sizeof(Elf32_Ehdr) || !span_starts_with(file, ELFMAG, SELFMAG))
		return ELFVET_SFRAME_NOT_ELF;

	bool big_endian = file.data[EI_DATA] == ELFDATA2MSB;
	unsigned machine = load_unsigned(file.data + offsetof(Elf64_Ehdr, e_machine), 2, big_endian);

	module->abi = sframe_abi_by_machine(machine, big_endian);
	module->file = file;
	if (!module->abi || file.data[EI_CLASS] != ELFCLASS64)
		return ELFVET_SFRAME_UNSUPPORTED;
	if (file.size < sizeof(Elf64_Ehdr) ||
	    (HEADER(module, e_type) != ET_EXEC && HEADER(module, e_type) != ET_DYN) ||
	    HEADER(module, e_phentsize) != sizeof(Elf64_Phdr))
		return ELFVET_SFRAME_NOT_ELF;
	module->segments =
		span_slice(file, HEADER(module, e_phoff), HEADER(module, e_phnum) * sizeof(Elf64_Phdr));
	return module->segments.data ? 0 : ELFVET_SFRAME_NOT_ELF;
}

/* The next program header of this type; the first if `after` is NULL. */
static const uint8_t *next_segment(const struct sframe_module *module, const uint8_t *after, uint32_t type)
{
	const uint8_t *segment = after ? after + sizeof(Elf64_Phdr) : module->segments.data;

	for (; segment < module->segments.data + module->segments.size; segment += sizeof(Elf64_Phdr))
		if (SEGMENT(module, segment, p_type) == type)
			return segment;
	return NULL;
}

uint64_t sframe_module_header_address(const struct sframe_module *module)
{
	const uint8_t *segment = next_segment(module, NULL, PT_GNU_EH_FRAME);

	return segment ? SEGMENT(module, segment, p_vaddr) : 0;
}

/* From a run-time address to the end of its segment, but no more than `most` bytes. */
static struct span contents_at(const struct sframe_module *module, uint64_t address, uint64_t most)
{
	for (const uint8_t *load = NULL; (load = next_segment(module, load, PT_LOAD));) {
		uint64_t offset = address - module->bias - SEGMENT(module, load, p_vaddr);
		uint64_t size = MIN(SEGMENT(module, load, p_filesz), SEGMENT(module, load, p_memsz));

		if (offset >= size || !(SEGMENT(module, load, p_flags) & PF_R))
			continue;
		if (module->is_loaded)
			return (struct span){(const uint8_t *)address, MIN(size - offset, most)};
		return span_slice(span_slice(module->file, SEGMENT(module, load, p_offset), size), offset,
				  MIN(size - offset, most));
	}
	return (struct span){0};
}

static struct span segment_contents(const struct sframe_module *module, uint32_t type, uint64_t *address)
{
	const uint8_t *segment = next_segment(module, NULL, type);

	*address = segment ? module->bias + SEGMENT(module, segment, p_vaddr) : 0;
	return segment ? contents_at(module, *address, SEGMENT(module, segment, p_memsz)) : (struct span){0};
}

struct eh_frame sframe_module_eh_frame(const struct sframe_module *module)
{
	struct eh_frame table = {.abi = module->abi};
	uint64_t address;
	struct span header = segment_contents(module, PT_GNU_EH_FRAME, &address);

	if (sframe_eh_frame_read_header(&table, header, address))
		table.section.bytes = contents_at(module, table.section.address, UINT64_MAX);
	return table.section.bytes.size ? table : (struct eh_frame){0};
}

/* GCC links static programs without PT_GNU_EH_FRAME. */
static struct eh_frame eh_frame_by_section(const struct sframe_module *module)
{
	if (!module->file.size || HEADER(module, e_shentsize) != sizeof(Elf64_Shdr))
		return (struct eh_frame){0};

	struct span headers = span_slice(module->file, HEADER(module, e_shoff),
					 HEADER(module, e_shnum) * sizeof(Elf64_Shdr));
	const uint8_t *of_names =
		span_slice(headers, HEADER(module, e_shstrndx) * sizeof(Elf64_Shdr), sizeof(Elf64_Shdr)).data;

	if (!of_names)
		return (struct eh_frame){0};

	struct span names = span_slice(module->file, SECTION(module, of_names, sh_offset),
				       SECTION(module, of_names, sh_size));

	for (size_t offset = 0; offset < headers.size; offset += sizeof(Elf64_Shdr)) {
		const uint8_t *section = headers.data + offset;
		struct span name = span_slice(names, SECTION(module, section, sh_name), sizeof ".eh_frame");
		uint64_t address = module->bias + SECTION(module, section, sh_addr);

		if (span_starts_with(name, ".eh_frame", sizeof ".eh_frame"))
			return (struct eh_frame){
				.abi = module->abi,
				.section.address = address,
				.section.bytes =
					contents_at(module, address, SECTION(module, section, sh_size)),
			};
	}
	return (struct eh_frame){0};
}

static int open_eh_frame(const struct sframe_module *module, bool copies, struct eh_frame *table)
{
	*table = sframe_module_eh_frame(module);
	if (!table->section.bytes.size)
		*table = eh_frame_by_section(module);

	int status = table->section.bytes.size && !table->count ? sframe_eh_frame_build_index(table) : 0;

	return !status && copies ? sframe_eh_frame_detach(table) : status;
}

/* Gives an empty table in place of one that cannot be used, and NULL for lack of memory. */
static struct elfvet_sframe *open_sframe(const struct sframe_module *module, bool copies)
{
	struct sframe_source source = {.may_be_segment = true, .defers_checks = module->is_loaded};
	struct elfvet_sframe *table;
	void *copy = NULL;

	source.bytes = segment_contents(module, SFRAME_SEGMENT_TYPE, &source.address);
	if (copies && source.bytes.size) {
		copy = malloc(source.bytes.size);
		if (!copy)
			return NULL;
		source.bytes.data = memcpy(copy, source.bytes.data, source.bytes.size);
	}

	int status = sframe_open_segment(source, &table);

	if (!status && table->abi && table->abi->id == module->abi->id) {
		table->copy = copy;
		return table;
	}
	elfvet_sframe_close(table);
	free(copy);
	return status == ELFVET_SFRAME_NO_MEMORY ? NULL : calloc(1, sizeof *table);
}

int sframe_module_open(const struct sframe_module *module, bool copies, struct elfvet_sframe **table)
{
	struct elfvet_sframe *opened = open_sframe(module, copies);
	int status = opened ? open_eh_frame(module, copies, &opened->eh_frame) : ELFVET_SFRAME_NO_MEMORY;

	*table = status ? NULL : opened;
	if (status)
		elfvet_sframe_close(opened);
	else
		opened->abi = module->abi;
	return status;
}

int elfvet_sframe_open_elf(const void *file, size_t size, uint64_t bias, struct elfvet_sframe **table)
{
	struct sframe_module module = {.bias = bias};
	int status = sframe_module_read_header(&module, (struct span){file, size});

	*table = NULL;
	if (!status)
		status = sframe_module_open(&module, false, table);
	if (status || (*table)->function_count || (*table)->eh_frame.count)
		return status;
	elfvet_sframe_close(*table);
	*table = NULL;
	return ELFVET_SFRAME_NO_TABLE;
}
