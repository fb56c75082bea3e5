#include "subject.h"

#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	MAX_BUILD_ID_BYTES = 64,
	GUEST_PAGE_SIZE = 4096
};

static Elf *elf;
static char *real_path;
static char prefix[2 * MAX_BUILD_ID_BYTES + 2];

static void read_build_id(const GElf_Phdr *segment)
{
	Elf_Data *data = elf_getdata_rawchunk(elf, segment->p_offset, segment->p_filesz,
					      segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR);
	size_t offset = 0;
	size_t name;
	size_t description;
	GElf_Nhdr note;

	while (data && (offset = gelf_getnote(data, offset, &note, &name, &description))) {
		const uint8_t *bytes = data->d_buf;

		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != 4 ||
		    memcmp(bytes + name, "GNU", 4) != 0 || note.n_descsz > MAX_BUILD_ID_BYTES)
			continue;
		for (size_t i = 0; i < note.n_descsz; i++)
			sprintf(prefix + 2 * i, "%02x:", bytes[description + i]);
	}
}

bool subject_open(const char *path)
{
	GElf_Phdr segment;

	elf_version(EV_CURRENT);
	real_path = realpath(path, NULL);

	FILE *file = fopen(path, "re");

	if (!file || !real_path) {
		perror(path);
		return false;
	}
	/* The guest shares QEMU's descriptors, so none is kept open. */
	elf = elf_begin(fileno(file), ELF_C_READ, NULL);
	elf_cntl(elf, ELF_C_FDREAD);
	fclose(file);
	if (!gelf_getphdr(elf, 0, &segment)) {
		fprintf(stderr, "%s: not an executable or a shared object\n", path);
		return false;
	}
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			read_build_id(&segment);
	return true;
}

const char *subject_prefix(void)
{
	return prefix;
}

const char *subject_path_if_optimized(void)
{
	size_t names;
	GElf_Shdr header;

	if (elf_getshdrstrndx(elf, &names) != 0 || strchr(real_path, '\n'))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name =
			gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;

		if (name && strcmp(name, ".map.elfvet") == 0)
			return real_path;
	}
	return NULL;
}

/* The offset in the subject that is mapped at this address, or OUTSIDE. */
static uint64_t mapped_offset(uintptr_t address)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	uint64_t result = OUTSIDE;
	char *line = NULL;
	size_t capacity = 0;

	while (maps && getline(&line, &capacity, maps) > 0) {
		uint64_t start;
		uint64_t end;
		uint64_t offset;
		int path = 0;

		line[strcspn(line, "\n")] = '\0';
		sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %*s %n", &start, &end, &offset,
		       &path);
		if (path && address >= start && address < end && strcmp(line + path, real_path) == 0)
			result = address - start + offset;
	}
	free(line);
	if (maps)
		fclose(maps);
	return result;
}

/* An address in a fixed executable, and else the distance from the first loaded segment. */
static uint64_t location_of_offset(uint64_t offset)
{
	uint64_t base = OUTSIDE;
	GElf_Ehdr header;
	GElf_Phdr segment;

	gelf_getehdr(elf, &header);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD)
			continue;
		if (base == OUTSIDE)
			base = header.e_type == ET_EXEC ? 0 : segment.p_vaddr;
		if (offset - segment.p_offset < segment.p_filesz)
			return offset - segment.p_offset + segment.p_vaddr - base;
	}
	return OUTSIDE;
}

uint64_t subject_locate(const void *host_address, uint64_t guest_address)
{
	/* Reading the maps is slow, so recent pages are remembered. */
	static struct {
		uint64_t page;
		uint64_t offset;
	} recent[4096];
	uint64_t page = guest_address / GUEST_PAGE_SIZE;
	uint64_t within = guest_address % GUEST_PAGE_SIZE;
	size_t slot = page % (sizeof recent / sizeof *recent);

	if (recent[slot].page != page) {
		recent[slot].page = page;
		recent[slot].offset = mapped_offset((uintptr_t)host_address - within);
	}
	return recent[slot].offset == OUTSIDE ? OUTSIDE : location_of_offset(recent[slot].offset + within);
}
