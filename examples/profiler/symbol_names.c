#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "symbol_names.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* Null unless the program uses C++. */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status)
	__attribute__((weak, visibility("default")));

struct function {
	uintptr_t start;
	uintptr_t end;
	const char *name;
};

struct named_module {
	struct named_module *next;
	uintptr_t start; /* of one segment */
	uintptr_t end;
	uintptr_t bias;
	char *path;
	const char *file; /* its bytes, or NULL */
	size_t file_size;
	struct function *functions; /* by start */
	size_t function_count;
};

static bool is_vdso(const struct named_module *module)
{
	return module->start == getauxval(AT_SYSINFO_EHDR);
}

/* `context` is a module whose start is the address to look for. */
static int find_segment(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *context)
{
	struct named_module *module = context;

	for (const Elf64_Phdr *load = info->dlpi_phdr; load < info->dlpi_phdr + info->dlpi_phnum; load++) {
		uintptr_t start = info->dlpi_addr + load->p_vaddr;

		if (load->p_type == PT_LOAD && module->start - start < load->p_memsz) {
			*module = (struct named_module){
				.start = start, .end = start + load->p_memsz, .bias = info->dlpi_addr};
			module->path = strdup(info->dlpi_name);
			return 1;
		}
	}
	return 0;
}

static void map_file(struct named_module *module)
{
	if (is_vdso(module)) {
		const Elf64_Ehdr *header = (const Elf64_Ehdr *)module->start;

		module->file = (const char *)header;
		module->file_size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
		return;
	}

	int file = open(*module->path ? module->path : "/proc/self/exe", O_RDONLY | O_CLOEXEC);

	if (file < 0)
		return;
	module->file_size = lseek(file, 0, SEEK_END);

	void *bytes = mmap(NULL, module->file_size, PROT_READ, MAP_PRIVATE, file, 0);

	module->file = bytes == MAP_FAILED ? NULL : bytes;
	close(file);
}

/* NULL unless it lies in the file. */
static const void *part_of(const struct named_module *module, uint64_t offset, uint64_t size)
{
	return module->file && offset <= module->file_size && size <= module->file_size - offset
		       ? module->file + offset
		       : NULL;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *first = left, *second = right;

	return (first->start > second->start) - (first->start < second->start);
}

static void read_functions(struct named_module *module, const Elf64_Shdr *table, const Elf64_Shdr *strings)
{
	const Elf64_Sym *symbols = part_of(module, table->sh_offset, table->sh_size);
	const char *names = part_of(module, strings->sh_offset, strings->sh_size);
	size_t count = table->sh_size / sizeof *symbols;

	if (!symbols || !names || !strings->sh_size || names[strings->sh_size - 1])
		return;
	module->functions = calloc(count + 1, sizeof *module->functions);
	if (!module->functions)
		return;
	for (const Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
		uintptr_t start = module->bias + symbol->st_value;

		if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size &&
		    symbol->st_name < strings->sh_size)
			module->functions[module->function_count++] =
				(struct function){start, start + symbol->st_size, names + symbol->st_name};
	}
	qsort(module->functions, module->function_count, sizeof *module->functions, compare_functions);
}

/* .symtab has every function. A stripped file names only those that it exports. */
static void read_symbols(struct named_module *module)
{
	const Elf64_Ehdr *header = part_of(module, 0, sizeof *header);
	const Elf64_Shdr *sections =
		header ? part_of(module, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
	const Elf64_Shdr *best = NULL;

	for (size_t i = 0; sections && i < header->e_shnum; i++)
		if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !best))
			best = &sections[i];
	if (best && best->sh_link < header->e_shnum)
		read_functions(module, best, &sections[best->sh_link]);
}

static const struct named_module *find_module(struct symbol_names *names, uintptr_t address)
{
	struct named_module found = {.start = address};
	struct named_module *module = names->modules;

	while (module && (address < module->start || address >= module->end))
		module = module->next;
	if (module || !dl_iterate_phdr(find_segment, &found))
		return module;
	module = found.path ? malloc(sizeof *module) : NULL;
	if (!module) {
		free(found.path);
		return NULL;
	}
	*module = found;
	module->next = names->modules;
	names->modules = module;
	map_file(module);
	read_symbols(module);
	return module;
}

static int compare_with_address(const void *address, const void *item)
{
	const struct function *function = item;

	return (*(const uintptr_t *)address >= function->end) -
	       (*(const uintptr_t *)address < function->start);
}

static void write_safely(FILE *stream, const char *name)
{
	for (; *name; name++)
		fputc(*name == ';' || (unsigned char)*name < ' ' ? '?' : *name, stream);
}

void symbol_names_write(struct symbol_names *names, FILE *stream, uintptr_t address)
{
	const struct named_module *module = find_module(names, address);
	const struct function *function =
		module && module->functions ? bsearch(&address, module->functions, module->function_count,
						      sizeof *function, compare_with_address)
					    : NULL;

	if (function) {
		bool is_mangled = __cxa_demangle && strncmp(function->name, "_Z", 2) == 0;
		char *demangled = is_mangled ? __cxa_demangle(function->name, NULL, NULL, NULL) : NULL;

		write_safely(stream, demangled ? demangled : function->name);
		free(demangled);
		return;
	}
	fputc('[', stream);
	if (module)
		write_safely(stream, *module->path ? basename(module->path) : program_invocation_short_name);
	else
		fputs("unknown", stream);
	fputc(']', stream);
}

void symbol_names_deinit(struct symbol_names *names)
{
	while (names->modules) {
		struct named_module *module = names->modules;

		names->modules = module->next;
		if (module->file && !is_vdso(module))
			munmap((void *)module->file, module->file_size);
		free(module->functions);
		free(module->path);
		free(module);
	}
}
