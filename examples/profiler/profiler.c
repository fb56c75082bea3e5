/*
 * A sampling profiler for unchanged programs:
 *
 *     LD_PRELOAD=$PWD/build/examples/libprofiler.so PROFILE=$PWD/out.folded ./program
 *
 * It adds each different stack and its count to that file, in the form that flame graph tools read. So do
 * the program's children.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "symbol_names.h"

#include <dlfcn.h>
#include <elfvet/sframe.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

enum {
	MOST_FRAMES = 512,
	MOST_SAMPLES = 1 << 20,
	MOST_STORED_FRAMES = 1 << 25,
	PERIOD_NANOSECONDS = 1000000, /* the kernel makes it no shorter than its tick */
};

struct sample {
	size_t first; /* of its frames */
	int end;
	atomic_int depth; /* stored last: 0 until the sample is whole */
};

/* Pages of these that are never used cost nothing. */
static struct sample samples[MOST_SAMPLES];
static void *frames[MOST_STORED_FRAMES];
static uint8_t marks[MOST_STORED_FRAMES];
static atomic_size_t sample_count, frame_count, lost_count;

static struct elfvet_sframe_process *process;
static pthread_key_t timer_key;
static _Thread_local timer_t timer;
static char path[2 * PATH_MAX];
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static size_t written_count;

/* Sampling */

static void take_sample(int signal __attribute__((unused)), siginfo_t *info __attribute__((unused)),
			void *context)
{
	void *found[MOST_FRAMES];
	uint8_t found_marks[MOST_FRAMES];
	int end;
	size_t depth =
		elfvet_sframe_backtrace_marked(process, context, found, found_marks, MOST_FRAMES, &end);
	size_t first = atomic_fetch_add(&frame_count, depth);
	size_t index = first + depth <= MOST_STORED_FRAMES ? sample_count++ : MOST_SAMPLES;

	if (index >= MOST_SAMPLES) {
		lost_count++;
		return;
	}
	memcpy(&frames[first], found, depth * sizeof *found);
	memcpy(&marks[first], found_marks, depth);
	samples[index].first = first;
	samples[index].end = end;
	samples[index].depth = (int)depth;
}

/*
 * Each thread has a timer on its own CPU time, so no sleeping thread is disturbed. Unlike that of
 * setitimer(), it ends at exec(), where its signal would kill the new program.
 */
static void start_timer(void)
{
	struct sigevent event = {
		.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, ._sigev_un._tid = gettid()};
	const struct timespec period = {.tv_nsec = PERIOD_NANOSECONDS};
	bool has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;

	pthread_setspecific(timer_key, has_timer ? &timer : NULL);
	if (has_timer)
		timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
	else
		perror("profiler: cannot sample a thread");
}

static void delete_timer(void *own_timer)
{
	timer_delete(*(timer_t *)own_timer);
}

/* Writing */

/* "outermost;caller;function", or NULL. */
static char *fold(struct symbol_names *names, const struct sample *sample)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		return NULL;
	if (sample->end != ELFVET_SFRAME_OUTERMOST)
		fputs("[incomplete];", stream);
	for (size_t i = sample->first + sample->depth; i-- > sample->first;) {
		/* For a return address, name the call and not what follows it. */
		symbol_names_write(names, stream,
				   (uintptr_t)frames[i] - (marks[i] != ELFVET_SFRAME_MARK_INTERRUPTED));
		if (i > sample->first)
			fputs(marks[i] == ELFVET_SFRAME_MARK_GUESSED ? ";[guessed];" : ";", stream);
	}
	fclose(stream);
	return text;
}

static int compare_stacks(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* A line is one write, so that those of several processes do not mix. */
static bool write_stacks(char **stacks, size_t count)
{
	FILE *stream = fopen(path, "ae");
	static char buffer[1 << 20];

	if (!stream)
		return false;
	setvbuf(stream, buffer, _IOLBF, sizeof buffer);
	qsort(stacks, count, sizeof *stacks, compare_stacks);
	for (size_t i = 0, repeats = 1; i < count; i++, repeats++) {
		if (i + 1 == count || strcmp(stacks[i], stacks[i + 1]) != 0) {
			fprintf(stream, "%s %zu\n", stacks[i], repeats);
			repeats = 0;
		}
	}

	bool has_failed = ferror(stream);

	return fclose(stream) == 0 && !has_failed;
}

/* Hold `writing`. */
static void write_new_samples(void)
{
	static char *stacks[MOST_SAMPLES];
	struct symbol_names names = {0};
	size_t count = 0;

	for (; written_count < MOST_SAMPLES && samples[written_count].depth; written_count++) {
		stacks[count] = fold(&names, &samples[written_count]);
		count += stacks[count] != NULL;
	}
	if (count && !write_stacks(stacks, count))
		fprintf(stderr, "profiler: %s: cannot write: %s\n", path, strerror(errno));
	while (count)
		free(stacks[--count]);
	symbol_names_deinit(&names);
}

/* The program's life */

static void lock_writing(void)
{
	pthread_mutex_lock(&writing);
}

static void unlock_writing(void)
{
	pthread_mutex_unlock(&writing);
}

/* The samples so far are the parent's to write. */
static void start_child(void)
{
	written_count = sample_count;
	lost_count = 0;
	unlock_writing();
	start_timer();
}

static void start_process(void)
{
	struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
	const char *chosen = getenv("PROFILE");
	const char *name = chosen ? chosen : "profile.folded";
	char folder[PATH_MAX];
	int status = elfvet_sframe_process_open(&process);

	if (status) {
		fprintf(stderr, "profiler: %s\n", elfvet_sframe_status_text(status));
		return;
	}
	/* The program may change its directory. */
	if (name[0] != '/' && getcwd(folder, sizeof folder))
		snprintf(path, sizeof path, "%s/%s", folder, name);
	else
		snprintf(path, sizeof path, "%s", name);
	pthread_key_create(&timer_key, delete_timer);
	pthread_atfork(lock_writing, unlock_writing, start_child);
	sigaction(SIGPROF, &action, NULL);
	start_timer();
}

/* Another library's constructor may start a thread before this one's has run. */
__attribute__((constructor)) static void start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_process);
}

/* `process` stays open, since other threads are still being sampled. */
__attribute__((destructor)) static void stop(void)
{
	lock_writing();
	write_new_samples();
	unlock_writing();
	if (lost_count)
		fprintf(stderr, "profiler: there was no room for the last %zu samples\n", lost_count);
}

struct thread_start {
	void *(*routine)(void *);
	void *argument;
};

static void *start_thread(void *context)
{
	struct thread_start begin = *(struct thread_start *)context;

	free(context);
	if (process)
		start_timer();
	return begin.routine(begin.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *), void *arg)
{
	struct thread_start *begin = malloc(sizeof *begin);

	if (!begin)
		return EAGAIN;
	start();
	*begin = (struct thread_start){routine, arg};

	int error = NEXT(pthread_create)(thread, attr, start_thread, begin);

	if (error)
		free(begin);
	return error;
}

static void update_modules(void)
{
	if (process)
		elfvet_sframe_process_update(process);
}

/*
 * Samples need their names while the module is still there. dlopen() is left alone: it searches by who calls
 * it, and new modules are walked without an update too.
 */
int dlclose(void *handle)
{
	lock_writing();
	write_new_samples();
	update_modules();
	unlock_writing();

	int result = NEXT(dlclose)(handle);

	lock_writing();
	update_modules();
	unlock_writing();
	return result;
}
