#include "input/libarchive_loader.h"

#include <dlfcn.h>
#include <pthread.h>

struct libarchive libarchive;
static bool is_loaded;

static void *find_function(void *library, const char *name)
{
	void *function = dlsym(library, name);

	is_loaded &= function != NULL;
	return function;
}

static void load(void)
{
	void *library = dlopen(LIBARCHIVE_SONAME, RTLD_LAZY);

	if (!library)
		return;
	is_loaded = true;
#define FIND(name) libarchive.name = find_function(library, "archive_" #name);
	LIBARCHIVE_FUNCTIONS(FIND)
#undef FIND
}

bool libarchive_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return is_loaded;
}
