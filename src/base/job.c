#include "base/job.h"

#include "base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdlib.h>

struct job {
	pthread_mutex_t lock; /* of both lists */
	struct header *newest_block;
	struct header *newest_hold;
	atomic_bool doomed;
};

/* One thread's part in a job. */
struct part {
	struct job *job;
	bool beside_others; /* inside a parallel loop; elsewhere no lock is needed */
	jmp_buf exit;
};

static _Thread_local struct part *current;

struct job *job_current(void)
{
	return current ? current->job : NULL;
}

bool job_is_doomed(void)
{
	return current && current->job && current->job->doomed;
}

static void lock(struct job *job)
{
	if (current && current->beside_others)
		pthread_mutex_lock(&job->lock);
}

static void unlock(struct job *job)
{
	if (current && current->beside_others)
		pthread_mutex_unlock(&job->lock);
}

TOUCHES_HEADERS static struct header **list_of(const struct header *header)
{
	return header->is_hold ? &header->owner->newest_hold : &header->owner->newest_block;
}

TOUCHES_HEADERS void job_add_block(struct header *header)
{
	if (!header->owner)
		return;
	lock(header->owner);
	header->newer = NULL;
	header->older = *list_of(header);
	if (header->older)
		header->older->newer = header;
	*list_of(header) = header;
	unlock(header->owner);
}

TOUCHES_HEADERS void job_remove_block(const struct header *header)
{
	if (!header->owner)
		return;
	lock(header->owner);
	if (header->newer)
		header->newer->older = header->older;
	else
		*list_of(header) = header->older;
	if (header->older)
		header->older->newer = header->newer;
	unlock(header->owner);
}

/* The oldest goes first, so that holds keep their order. */
TOUCHES_HEADERS static void hand_over(struct header *header, struct job *heir)
{
	while (header && header->older)
		header = header->older;
	while (header) {
		struct header *newer = header->newer;

		header->newer = header->older = NULL;
		header->owner = heir;
		job_add_block(header);
		header = newer;
	}
}

static void free_all(struct job *job)
{
	while (job->newest_hold)
		memory_free(job->newest_hold + 1);
	while (job->newest_block)
		memory_free(job->newest_block + 1);
}

static void run_part(struct job *job, bool beside_others, void (*work)(void *context), void *context)
{
	struct part *outer = current;
	struct part part = {.job = job, .beside_others = beside_others};

	current = &part;
	if (setjmp(part.exit) == 0)
		work(context);
	current = outer;
}

void job_share(struct job *job, void (*work)(void *context), void *context)
{
	run_part(job, true, work, context);
}

bool memory_guard(void (*work)(void *context), void *context)
{
	struct job job = {.lock = PTHREAD_MUTEX_INITIALIZER};

	run_part(&job, current && current->beside_others, work, context);
	if (job.doomed) {
		free_all(&job);
		return false;
	}
	hand_over(job.newest_hold, job_current());
	hand_over(job.newest_block, job_current());
	return true;
}

void memory_exhausted_later(void)
{
	if (!job_current())
		abort();
	current->job->doomed = true;
}

void memory_exhausted(void)
{
	memory_exhausted_later();
	longjmp(current->exit, 1);
}

void memory_check(void)
{
	if (job_is_doomed())
		memory_exhausted();
}

void memory_check_errno(void)
{
	if (errno == ENOMEM)
		memory_exhausted();
}
