/* A loop whose rounds run on several threads. */
#pragma once

#include <stddef.h>

enum {
	PARALLEL_MAX_THREADS = 256
};

/* The cores that this process may use. */
unsigned parallel_usable_cores(void);

/*
 * Calls `body` once for each index below `count`, and returns when all are done. Indices are taken
 * in rising order, `batch` at a time. `worker` is below `threads`, and no two calls with the same
 * worker overlap, so it can select scratch memory. The caller's thread is worker 0.
 *
 * The rounds belong to the caller's job: if one runs out of memory, all stop and the job is abandoned.
 */
void parallel_for(unsigned threads, size_t count, size_t batch,
		  void (*body)(void *context, unsigned worker, size_t index), void *context);
