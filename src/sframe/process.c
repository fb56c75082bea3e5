#include "sframe/process.h"

#include "base/sorted.h"
#include "sframe/host.h"
#include "sframe/module.h"
#include "sframe/reader.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef HOST_ABI

enum {
	/* A walker may never leave: fork() drops its thread, or a handler jumps out of it. */
	WAIT_STEP_NANOSECONDS = 100000,
	MOST_WAIT_STEPS = 5000,
};

static bool is_program(const struct dl_phdr_info *info)
{
	return (uint64_t)info->dlpi_phdr == getauxval(AT_PHDR);
}

/* What the loader's list shows at a glance. */
struct census {
	unsigned long long loads, unloads;
	bool has_program; /* the list is that of the main namespace */
	size_t count;
	size_t permanent_count;
};

/* dlopen() adds to the end of the list, so all up to the loader's own entry was loaded at the start. */
static int count_module(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *context)
{
	struct census *census = context;

	census->loads = info->dlpi_adds;
	census->unloads = info->dlpi_subs;
	census->has_program |= is_program(info);
	census->count++;
	if (is_program(info) || (census->has_program && info->dlpi_addr == getauxval(AT_BASE)))
		census->permanent_count = census->count;
	return 0;
}

/* Empty if it cannot be mapped. */
static struct span map_file(const char *path)
{
	int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	void *bytes = MAP_FAILED;

	if (file < 0)
		return (struct span){0};
	if (fstat(file, &status) == 0)
		bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
	close(file);
	return bytes == MAP_FAILED ? (struct span){0} : (struct span){bytes, status.st_size};
}

static bool is_file_of(struct span file, const struct sframe_module *module)
{
	struct sframe_module stored;

	return !sframe_module_read_header(&stored, file) && stored.segments.size == module->segments.size &&
	       memcmp(stored.segments.data, module->segments.data, stored.segments.size) == 0;
}

static int open_table(const struct dl_phdr_info *info, struct loaded_module *loaded)
{
	struct sframe_module module = {
		.abi = &host_abi,
		.segments = {(const uint8_t *)info->dlpi_phdr, info->dlpi_phnum * sizeof *info->dlpi_phdr},
		.bias = info->dlpi_addr,
		.is_loaded = true,
	};
	struct span file = {0};

	/* Only section headers lead to .eh_frame then, and they are not loaded. */
	if (!sframe_module_header_address(&module))
		file = map_file(is_program(info) ? "/proc/self/exe" : info->dlpi_name);
	if (is_file_of(file, &module))
		module.file = file;

	int status = sframe_module_open(&module, !loaded->is_permanent, &loaded->table);

	if (file.data)
		munmap((void *)file.data, file.size);
	return status;
}

struct listing {
	const struct snapshot_contents *old;
	struct snapshot_contents new;
	size_t permanent_count;
};

/* After an unload, another module may lie just where an old one did. */
static struct loaded_module *find_unchanged(const struct snapshot_contents *old,
					    const struct dl_phdr_info *info)
{
	for (size_t i = 0; i < old->module_count; i++)
		if (old->modules[i]->segments == info->dlpi_phdr &&
		    (old->modules[i]->is_permanent || old->unloads == info->dlpi_subs))
			return old->modules[i];
	return NULL;
}

static struct loaded_module *open_module(const struct dl_phdr_info *info, bool is_permanent)
{
	struct loaded_module *module = malloc(sizeof *module);

	if (!module)
		return NULL;
	*module = (struct loaded_module){.segments = info->dlpi_phdr, .is_permanent = is_permanent};
	if (!open_table(info, module))
		return module;
	free(module);
	return NULL;
}

static bool make_room(struct snapshot_contents *contents, size_t segment_count)
{
	struct loaded_code *code =
		reallocarray(contents->code, contents->code_count + segment_count + 1, sizeof *code);

	if (!code)
		return false;
	contents->code = code;

	struct loaded_module **modules =
		reallocarray(contents->modules, contents->module_count + 1, sizeof(struct loaded_module *));

	if (modules)
		contents->modules = modules;
	return modules != NULL;
}

/* The loader holds a lock meanwhile, so that no module is unloaded. */
static int list_module(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *context)
{
	struct listing *listing = context;
	struct snapshot_contents *contents = &listing->new;
	struct loaded_module *module = find_unchanged(listing->old, info);

	if (!make_room(contents, info->dlpi_phnum))
		return ELFVET_SFRAME_NO_MEMORY;
	if (!module)
		module = open_module(info, contents->module_count < listing->permanent_count);
	if (!module)
		return ELFVET_SFRAME_NO_MEMORY;
	module->snapshot_count++;
	contents->modules[contents->module_count++] = module;
	contents->loads = info->dlpi_adds;
	contents->unloads = info->dlpi_subs;

	for (const Elf64_Phdr *load = info->dlpi_phdr; load < info->dlpi_phdr + info->dlpi_phnum; load++)
		if (load->p_type == PT_LOAD && (load->p_flags & PF_X))
			contents->code[contents->code_count++] = (struct loaded_code){
				.start = info->dlpi_addr + load->p_vaddr,
				.size = load->p_memsz,
				.module = module,
				.stays_readable = module->is_permanent && (load->p_flags & PF_R),
			};
	return 0;
}

static int compare_code(const void *left, const void *right)
{
	return compare_u64(((const struct loaded_code *)left)->start,
			   ((const struct loaded_code *)right)->start);
}

static void empty(struct snapshot_contents *contents)
{
	for (size_t i = 0; i < contents->module_count; i++) {
		if (--contents->modules[i]->snapshot_count == 0) {
			elfvet_sframe_close(contents->modules[i]->table);
			free(contents->modules[i]);
		}
	}
	free(contents->modules);
	free(contents->code);
	free(contents->caches);
	*contents = (struct snapshot_contents){0};
}

/* NULL for lack of memory. */
static struct sframe_snapshot *spare_snapshot(struct elfvet_sframe_process *process)
{
	struct sframe_snapshot *snapshot = process->snapshots;

	while (snapshot && snapshot->contents.caches)
		snapshot = snapshot->next;
	if (!snapshot && (snapshot = calloc(1, sizeof *snapshot))) {
		snapshot->next = process->snapshots;
		process->snapshots = snapshot;
	}
	return snapshot;
}

/*
 * The caller may unload a new module next. A walker of the old snapshot would be reading its table in
 * place, so wait for them.
 */
static void retire(struct elfvet_sframe_process *process, struct sframe_snapshot *old)
{
	for (size_t step = 0; old->walkers && step < MOST_WAIT_STEPS; step++)
		nanosleep(&(struct timespec){.tv_nsec = WAIT_STEP_NANOSECONDS}, NULL);
	for (struct sframe_snapshot *snapshot = process->snapshots; snapshot; snapshot = snapshot->next)
		if (snapshot != process->current && !snapshot->walkers)
			empty(&snapshot->contents);
}

static int update(struct elfvet_sframe_process *process)
{
	struct sframe_snapshot *old = process->current;
	struct census census = {0};

	dl_iterate_phdr(count_module, &census);
	if (old && old->contents.loads == census.loads && old->contents.unloads == census.unloads)
		return 0;

	struct sframe_snapshot *new = spare_snapshot(process);
	struct listing listing = {
		.old = old ? &old->contents : &(struct snapshot_contents){0},
		.new.caches = calloc(1, sizeof(struct sframe_caches)),
		.permanent_count = census.permanent_count,
	};

	if (!new || !listing.new.caches || dl_iterate_phdr(list_module, &listing)) {
		empty(&listing.new);
		return ELFVET_SFRAME_NO_MEMORY;
	}
	qsort(listing.new.code, listing.new.code_count, sizeof *listing.new.code, compare_code);
	new->contents = listing.new;
	process->current = new;
	if (old)
		retire(process, old);
	return 0;
}

int elfvet_sframe_process_update(struct elfvet_sframe_process *process)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&process->updating);

	int status = update(process);

	pthread_mutex_unlock(&process->updating);
	pthread_setcancelstate(cancel_state, NULL);
	return status;
}

int elfvet_sframe_process_open(struct elfvet_sframe_process **process)
{
	struct elfvet_sframe_process *opened = malloc(sizeof *opened);
	int status = ELFVET_SFRAME_NO_MEMORY;

	if (opened) {
		*opened = (struct elfvet_sframe_process){.updating = PTHREAD_MUTEX_INITIALIZER};
		status = elfvet_sframe_process_update(opened);
	}
	*process = status ? NULL : opened;
	if (status)
		elfvet_sframe_process_close(opened);
	return status;
}

void elfvet_sframe_process_close(struct elfvet_sframe_process *process)
{
	if (!process)
		return;
	for (struct sframe_snapshot *snapshot = process->snapshots, *next; snapshot; snapshot = next) {
		next = snapshot->next;
		empty(&snapshot->contents);
		free(snapshot);
	}
	pthread_mutex_destroy(&process->updating);
	free(process);
}

#ifdef DLFO_EH_SEGMENT_TYPE /* glibc 2.35 */

bool sframe_find_unlisted(const struct snapshot_contents *listed, uint64_t pc, struct elfvet_sframe *table)
{
	struct dl_find_object found;

	if (_dl_find_object((void *)pc, &found) != 0)
		return false;

	const struct loaded_code *last = sorted_floor(listed->code, listed->code_count, sizeof *last,
						      (uint64_t)found.dlfo_map_end - 1);

	/* A wild address may lie in the data of a listed module, which another thread may be unloading. */
	if (last && last->start >= (uint64_t)found.dlfo_map_start)
		return false;
	*table = (struct elfvet_sframe){.abi = &host_abi};

	/* The program headers are nearly always in the first page. */
	struct span first_page = {found.dlfo_map_start, SFRAME_PAGE};
	struct sframe_module module = {.is_loaded = true};

	if (found.dlfo_eh_frame && !sframe_module_read_header(&module, first_page)) {
		module.bias = (uint64_t)found.dlfo_eh_frame - sframe_module_header_address(&module);
		table->eh_frame = sframe_module_eh_frame(&module);
	}
	return true;
}

#else

bool sframe_find_unlisted(const struct snapshot_contents *listed __attribute__((unused)),
			  uint64_t pc __attribute__((unused)),
			  struct elfvet_sframe *table __attribute__((unused)))
{
	return false;
}

#endif
#endif
