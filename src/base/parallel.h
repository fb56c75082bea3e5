/* Work on several threads: a loop, or tasks that depend on one another. */
#pragma once

#include <stdbool.h>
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

struct task {
	void (*run)(void *context, void *subject);
	void (*finish)(void *context, void *subject); /* right after `run` */
	void *subject;
};

/*
 * Runs the tasks that `pick` gives, until it has none and none is running. Calls of `pick` and `finish` never
 * overlap, so what they share needs no lock. A parallel_for() within a task starts no thread: those that
 * have no task join it. The tasks belong to the caller's job, like the rounds of a loop.
 */
void parallel_tasks(unsigned threads, bool (*pick)(void *context, struct task *task), void *context);
