#include "base/parallel.h"

#include "base/job.h"
#include "base/memory.h"
#include "base/util.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/queue.h>

struct loop {
	void (*body)(void *context, unsigned worker, size_t index);
	void *context;
	size_t count;
	size_t batch;
	atomic_size_t next;
	struct job *job;
	unsigned most_workers;

	/* Within a task. The crew's lock guards these. */
	LIST_ENTRY(loop) link;
	unsigned workers_so_far;
	unsigned helpers; /* that are in it now */
};

struct worker {
	struct loop *loop;
	unsigned number;
	pthread_t thread;
};

/* The threads of parallel_tasks(). */
struct crew {
	bool (*pick)(void *context, struct task *task);
	void *context;
	pthread_mutex_t lock; /* of all that follows */
	pthread_cond_t has_work;
	pthread_cond_t helper_left;
	LIST_HEAD(, loop) loops;
	unsigned running_tasks;
	bool is_done;
};

struct member {
	struct crew *crew;
	bool is_in_task; /* else it holds the lock */
};

static _Thread_local struct crew *own_crew;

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

static void run_on_new_threads(struct loop *loop)
{
	struct worker workers[PARALLEL_MAX_THREADS] = {{.loop = loop}};
	unsigned started = 1;

	/* A thread that cannot be started only makes the loop slower. */
	for (; started < loop->most_workers; started++) {
		workers[started] = (struct worker){.loop = loop, .number = started};
		if (pthread_create(&workers[started].thread, NULL, run_worker, &workers[started]) != 0)
			break;
	}
	run_worker(&workers[0]);
	for (unsigned i = 1; i < started; i++)
		pthread_join(workers[i].thread, NULL);
}

static void run_with_crew(struct loop *loop, struct crew *crew)
{
	pthread_mutex_lock(&crew->lock);
	loop->workers_so_far = 1;
	LIST_INSERT_HEAD(&crew->loops, loop, link);
	pthread_cond_broadcast(&crew->has_work);
	pthread_mutex_unlock(&crew->lock);

	run_worker(&(struct worker){.loop = loop});

	pthread_mutex_lock(&crew->lock);
	LIST_REMOVE(loop, link);
	while (loop->helpers)
		pthread_cond_wait(&crew->helper_left, &crew->lock);
	pthread_mutex_unlock(&crew->lock);
}

void parallel_for(unsigned threads, size_t count, size_t batch,
		  void (*body)(void *context, unsigned worker, size_t index), void *context)
{
	size_t batches = (count + batch - 1) / batch;
	struct loop loop = {
		.body = body,
		.context = context,
		.count = count,
		.batch = batch,
		.job = job_current(),
		.most_workers = (unsigned)MIN(MIN(threads, batches), PARALLEL_MAX_THREADS),
	};

	if (loop.most_workers <= 1)
		run_batches(&(struct worker){.loop = &loop});
	else if (own_crew)
		run_with_crew(&loop, own_crew);
	else
		run_on_new_threads(&loop);
	memory_check();
}

/* Both of these are called with the lock, and return whether there was something to do. */
static bool do_task(struct member *member)
{
	struct crew *crew = member->crew;
	struct task task;

	if (!crew->pick(crew->context, &task))
		return false;
	crew->running_tasks++;
	pthread_cond_signal(&crew->has_work); /* there may be a second task */
	pthread_mutex_unlock(&crew->lock);
	member->is_in_task = true;
	task.run(crew->context, task.subject);
	member->is_in_task = false;
	pthread_mutex_lock(&crew->lock);
	crew->running_tasks--;
	task.finish(crew->context, task.subject);
	return true;
}

static bool help_in_loop(struct crew *crew)
{
	struct loop *loop = LIST_FIRST(&crew->loops);

	while (loop && (loop->next >= loop->count || loop->workers_so_far == loop->most_workers))
		loop = LIST_NEXT(loop, link);
	if (!loop)
		return false;

	struct worker worker = {.loop = loop, .number = loop->workers_so_far++};

	loop->helpers++;
	pthread_mutex_unlock(&crew->lock);
	run_worker(&worker);
	pthread_mutex_lock(&crew->lock);
	loop->helpers--;
	pthread_cond_broadcast(&crew->helper_left);
	return true;
}

static void take_turns(void *context)
{
	struct member *member = context;
	struct crew *crew = member->crew;

	while (!crew->is_done) {
		if (do_task(member) || help_in_loop(crew))
			continue;
		if (crew->running_tasks == 0)
			return;
		pthread_cond_wait(&crew->has_work, &crew->lock);
	}
}

static void serve_in_crew(void *context, unsigned worker, size_t index)
{
	struct crew *crew = context;
	struct member member = {.crew = crew};

	(void)worker;
	(void)index;
	own_crew = crew;
	pthread_mutex_lock(&crew->lock);
	/* Lack of memory returns here too, from wherever it struck. */
	job_share(job_current(), take_turns, &member);
	if (member.is_in_task)
		pthread_mutex_lock(&crew->lock);
	crew->is_done = true;
	pthread_cond_broadcast(&crew->has_work);
	pthread_mutex_unlock(&crew->lock);
	own_crew = NULL;
}

void parallel_tasks(unsigned threads, bool (*pick)(void *context, struct task *task), void *context)
{
	struct crew crew = {
		.pick = pick,
		.context = context,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.helper_left = PTHREAD_COND_INITIALIZER,
	};

	parallel_for(threads, threads, 1, serve_in_crew, &crew);
}
