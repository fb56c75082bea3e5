#include "base/parallel.h"

#include "base/job.h"
#include "base/memory.h"
#include "base/util.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct loop {
	void (*body)(void *context, unsigned worker, size_t index);
	void *context;
	size_t count;
	size_t batch;
	atomic_size_t next;
	struct job *job;
};

struct worker {
	struct loop *loop;
	unsigned number;
	pthread_t thread;
};

unsigned parallel_usable_cores(void)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof cores, &cores) != 0)
		return 1;
	return MIN(CPU_COUNT(&cores), PARALLEL_MAX_THREADS);
}

static void run_batches(void *context)
{
	const struct worker *worker = context;
	struct loop *loop = worker->loop;

	while (!job_is_doomed()) {
		size_t first = atomic_fetch_add(&loop->next, loop->batch);

		if (first >= loop->count)
			return;
		for (size_t index = first; index < MIN(first + loop->batch, loop->count); index++)
			loop->body(loop->context, worker->number, index);
	}
}

static void *run_worker(void *context)
{
	struct worker *worker = context;

	job_share(worker->loop->job, run_batches, worker);
	return NULL;
}

void parallel_for(unsigned threads, size_t count, size_t batch,
		  void (*body)(void *context, unsigned worker, size_t index), void *context)
{
	struct loop loop = {
		.body = body, .context = context, .count = count, .batch = batch, .job = job_current()};
	struct worker workers[PARALLEL_MAX_THREADS] = {{.loop = &loop}};
	size_t batches = (count + batch - 1) / batch;
	size_t wanted = MIN(MIN(threads, batches), PARALLEL_MAX_THREADS);
	unsigned started = 1;

	/* A thread that cannot be started only makes the loop slower. */
	for (; started < wanted; started++) {
		workers[started] = (struct worker){.loop = &loop, .number = started};
		if (pthread_create(&workers[started].thread, NULL, run_worker, &workers[started]) != 0)
			break;
	}
	if (started > 1)
		run_worker(&workers[0]);
	else
		run_batches(&workers[0]);
	for (unsigned i = 1; i < started; i++)
		pthread_join(workers[i].thread, NULL);
	memory_check();
}
