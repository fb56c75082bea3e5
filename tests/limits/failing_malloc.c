#include "failing_malloc.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The dynamic loader allocates before the sanitizer is ready. */
#define RUNS_EARLY __attribute__((no_sanitize_address))

enum {
	MOST_FRAMES = 128
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer's own names */
void *__interceptor_malloc(size_t size);
void *__interceptor_calloc(size_t count, size_t size);
void *__interceptor_realloc(void *memory, size_t size);
void *__interceptor_aligned_alloc(size_t alignment, size_t size);
_Noreturn void __interceptor_longjmp(jmp_buf place, int value);
const char *__lsan_default_options(void);
const char *__lsan_default_suppressions(void);

const char *__lsan_default_options(void)
{
	return "print_suppressions=0";
}

/* LeakSanitizer excuses the dynamic loader's blocks by their caller, which is now this file. */
const char *__lsan_default_suppressions(void)
{
	return "leak:ld-linux";
}
/* NOLINTEND(bugprone-reserved-identifier) */

static atomic_long counted;
static long failing_number;
static __thread bool is_uncounted;

void fail_allocation(long number)
{
	counted = 0;
	failing_number = number;
}

long allocations_counted(void)
{
	return counted;
}

/* libdw does not check all of its allocations, so debug.c makes sure of room before it calls. */
static bool is_spared(const void *caller)
{
	Dl_info library;

	return dladdr(caller, &library) && strstr(library.dli_fname, "/libdw");
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */

/* The sanitizer calls this on each new thread, and gives up if it fails. */
RUNS_EARLY int pthread_getattr_np(pthread_t thread, pthread_attr_t *attributes)
{
	is_uncounted = true;

	int (*original)(pthread_t, pthread_attr_t *) = dlsym(RTLD_NEXT, "pthread_getattr_np");
	int result = original(thread, attributes);

	is_uncounted = false;
	return result;
}

RUNS_EARLY static bool fails(const void *caller)
{
	if (is_uncounted || ++counted != failing_number || is_spared(caller))
		return false;
	errno = ENOMEM;
	return true;
}

/* This fails as a whole, because glibc 2.41 leaks if it runs out halfway. */
locale_t newlocale(int categories, const char *name, locale_t base)
{
	if (fails(__builtin_return_address(0)))
		return (locale_t)0;
	is_uncounted = true;

	locale_t (*original)(int, const char *, locale_t) = dlsym(RTLD_NEXT, "newlocale");
	locale_t locale = original(categories, name, base);

	is_uncounted = false;
	return locale;
}

RUNS_EARLY void *malloc(size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : __interceptor_malloc(size);
}

RUNS_EARLY void *calloc(size_t count, size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : __interceptor_calloc(count, size);
}

RUNS_EARLY void *realloc(void *memory, size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : __interceptor_realloc(memory, size);
}

RUNS_EARLY void *aligned_alloc(size_t alignment, size_t size)
{
	return fails(__builtin_return_address(0)) ? NULL : __interceptor_aligned_alloc(alignment, size);
}

static Dl_info module_of(const void *address)
{
	Dl_info module = {0};

	dladdr(address, &module);
	return module;
}

/* Our frames must lie in one run. The last frame is left out: it is the program's _start. */
void longjmp(jmp_buf place, int value)
{
	const void *program = module_of(&counted).dli_fbase;
	void *frames[MOST_FRAMES];
	int count = backtrace(frames, MOST_FRAMES) - 1;
	int index = 0;

	while (index < count && module_of(frames[index]).dli_fbase != program)
		index++;
	while (index < count && module_of(frames[index]).dli_fbase == program)
		index++;
	for (int outer = index; outer < count; outer++) {
		if (module_of(frames[outer]).dli_fbase == program) {
			fprintf(stderr, "a jump through %s\n", module_of(frames[index]).dli_fname);
			abort();
		}
	}
	__interceptor_longjmp(place, value);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
