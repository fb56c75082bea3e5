#include "modules.h"

#include "allocate.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct mapping {
	struct mapping *next;
	uint64_t start, end, offset;
	const struct module *module;
};

static struct module *modules;
static struct mapping *mappings;

static const struct module *open_module(const char *path)
{
	for (const struct module *known = modules; known; known = known->next)
		if (strcmp(known->path, path) == 0)
			return known;

	struct module *module = allocate(sizeof *module);
	int file = open(path, O_RDONLY | O_CLOEXEC);

	elf_version(EV_CURRENT);
	module->elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
	if (!module->elf)
		errx(2, "%s: %s", path, elf_errmsg(-1));
	/* A guest shares QEMU's descriptors, so none is kept open. */
	elf_cntl(module->elf, ELF_C_FDREAD);
	close(file);
	module->eh_frame = dwarf_getcfi_elf(module->elf);
	module->path = strdup(path);
	module->number = modules ? modules->number + 1 : 0;
	module->next = modules;
	modules = module;
	return module;
}

static const struct mapping *read_mapping(pid_t process, uint64_t address)
{
	struct mapping *mapping = allocate(sizeof *mapping);
	char maps_path[64];
	char *line = NULL;
	size_t capacity = 0;

	snprintf(maps_path, sizeof maps_path, "/proc/%d/maps", process);

	FILE *maps = fopen(maps_path, "re");

	while (maps && getline(&line, &capacity, maps) > 0) {
		int path = 0;

		line[strcspn(line, "\n")] = '\0';
		sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %*s %n", &mapping->start,
		       &mapping->end, &mapping->offset, &path);
		if (address < mapping->start || address >= mapping->end)
			continue;
		mapping->module = line[path] == '/' ? open_module(line + path) : NULL;
		mapping->next = mappings;
		mappings = mapping;
		free(line);
		fclose(maps);
		return mapping;
	}
	errx(2, "%s does not list %#" PRIx64, maps_path, address);
}

static struct location locate_offset(const struct module *module, uint64_t offset)
{
	GElf_Phdr segment;

	for (int i = 0; module && gelf_getphdr(module->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
			return (struct location){module, offset - segment.p_offset + segment.p_vaddr};
	return (struct location){0};
}

struct location modules_locate(pid_t process, uint64_t address)
{
	const struct mapping *mapping = mappings;

	while (mapping && (address < mapping->start || address >= mapping->end))
		mapping = mapping->next;
	if (!mapping)
		mapping = read_mapping(process, address);
	return locate_offset(mapping->module, address - mapping->start + mapping->offset);
}

const struct module *modules_first(void)
{
	return modules;
}
