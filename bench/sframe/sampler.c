/*
 * Preloaded into a program, it walks the stack in a signal handler at each tick of its CPU time with elfvet
 * and with libunwind, compares the frames and times the walks. At exit it writes one JSON object to
 * $SAMPLER_REPORT, and shows the first samples that disagree or end early on standard error.
 */
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <elfvet/sframe.h>
#include <err.h>
#include <errno.h>
#include <libunwind.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#define QUOTED(name) #name
/* Linking libunwind would replace libgcc's unwinder in the program. */
#define LOAD(library, function) ((__typeof__(function) *)dlsym(library, QUOTED(function)))

enum {
	CAPACITY = 1024,
	MOST_SAMPLES = 1 << 16,
	MOST_SHOWN = 3,
	FRAMES_SHOWN = 14,
	PERIOD_NANOSECONDS = 1000000,
};

enum method {
	ELFVET,
	STEP,      /* unw_step(), from the signal's context: the reference */
	BACKTRACE, /* unw_backtrace(), which has a cache like elfvet's, but starts in the handler */
	METHODS,
};

enum verdict {
	COVERED,      /* elfvet has all of libunwind's frames */
	NO_REFERENCE, /* it has them as far as code with no table, where libunwind goes wild */
	SHORTER,
	DIFFERENT,
	VERDICTS,
};

struct trace {
	void *frames[CAPACITY];
	size_t depth;
};

static struct elfvet_sframe_process *process;
static int (*begin_cursor)(unw_cursor_t *, unw_context_t *, int);
static int (*step_cursor)(unw_cursor_t *);
static int (*read_register)(unw_cursor_t *, int, unw_word_t *);
static int (*fast_backtrace)(void **, int);

static timer_t timer;
static pid_t sampled_process;
static struct trace traces[METHODS];
static int ending;
static size_t sample_count, verdicts[VERDICTS], complete_count, guessed_count, module_count;
static double open_time, depths[MOST_SAMPLES], times[METHODS][MOST_SAMPLES];
static struct trace shown[MOST_SHOWN][2];
static size_t shown_count;

static double nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static size_t walk_by_steps(void *context, void **frames)
{
	unw_cursor_t cursor;
	unw_word_t pc;
	size_t depth = 0;

	begin_cursor(&cursor, context, UNW_INIT_SIGNAL_FRAME);
	do {
		read_register(&cursor, UNW_REG_IP, &pc);
		frames[depth++] = (void *)pc;
	} while (depth < CAPACITY && step_cursor(&cursor) > 0);
	return depth;
}

static inline __attribute__((always_inline)) void walk(enum method method, void *context)
{
	struct trace *trace = &traces[method];

	if (method == ELFVET)
		trace->depth =
			elfvet_sframe_backtrace_context(process, context, trace->frames, CAPACITY, &ending);
	else if (method == STEP)
		trace->depth = walk_by_steps(context, trace->frames);
	else
		trace->depth = fast_backtrace(trace->frames, CAPACITY);
}

/* Where a table is missing, libunwind goes on to addresses that lie in no module. */
static bool has_wild_frame(const struct trace *trace)
{
	struct dl_find_object module;

	for (size_t i = 0; i < trace->depth; i++)
		if (_dl_find_object(trace->frames[i], &module) != 0)
			return true;
	return false;
}

/* Asks libgcc, which takes every address for a return address. */
static bool has_frame_without_table(const struct trace *trace, size_t depth)
{
	for (size_t i = 0; i < depth; i++)
		if (!_Unwind_FindEnclosingFunction((char *)trace->frames[i] + (i == 0)))
			return true;
	return false;
}

static enum verdict judge(const struct trace *ours, const struct trace *theirs)
{
	size_t agreed = 0;

	while (agreed < ours->depth && agreed < theirs->depth &&
	       ours->frames[agreed] == theirs->frames[agreed])
		agreed++;
	if (agreed == theirs->depth)
		return COVERED;
	if (has_wild_frame(theirs) && has_frame_without_table(theirs, agreed))
		return NO_REFERENCE;
	return agreed == ours->depth ? SHORTER : DIFFERENT;
}

static void count_sample(void *context)
{
	static uint8_t marks[CAPACITY];
	struct trace *ours = &traces[ELFVET];
	enum verdict verdict = judge(ours, &traces[STEP]);

	verdicts[verdict]++;
	if ((verdict >= SHORTER || ending == ELFVET_SFRAME_NO_ROW) && shown_count < MOST_SHOWN) {
		shown[shown_count][0] = *ours;
		shown[shown_count++][1] = traces[STEP];
	}
	if (ending == ELFVET_SFRAME_GUESSED) {
		guessed_count++;
		elfvet_sframe_backtrace_marked(process, context, ours->frames, marks, CAPACITY, &ending);
	}
	complete_count += ending == ELFVET_SFRAME_OUTERMOST;
	depths[sample_count++] = ours->depth;
}

static void set_timer(long delay)
{
	timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay}, NULL);
}

/* The methods take turns to go first, and only the first is timed: it finds the CPU's caches cold. */
static void take_sample(int signal __attribute__((unused)), siginfo_t *info __attribute__((unused)),
			void *context)
{
	int saved_errno = errno;
	enum method first = sample_count % METHODS;

	nanoseconds(); /* warms the clock's own code */

	double started = nanoseconds();

	walk(first, context);
	times[first][sample_count / METHODS] = nanoseconds() - started;
	for (enum method method = ELFVET; method < METHODS; method++)
		if (method != first)
			walk(method, context);
	count_sample(context);
	if (sample_count < MOST_SAMPLES)
		set_timer(PERIOD_NANOSECONDS);
	errno = saved_errno;
}

/* These programs name their plugins by whole paths, so it does not matter who calls the real one. */
__attribute__((visibility("default"))) void *dlopen(const char *path, int flags)
{
	void *handle = ((__typeof__(dlopen) *)dlsym(RTLD_NEXT, "dlopen"))(path, flags);

	if (handle && process)
		elfvet_sframe_process_update(process);
	return handle;
}

static int count_module(struct dl_phdr_info *info __attribute__((unused)),
			size_t size __attribute__((unused)), void *context __attribute__((unused)))
{
	module_count++;
	return 0;
}

__attribute__((constructor)) static void start(void)
{
	void *libunwind = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
	struct sigaction action = {.sa_sigaction = take_sample, .sa_flags = SA_SIGINFO | SA_RESTART};
	struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};

	if (!libunwind)
		errx(1, "%s", dlerror());
	begin_cursor = LOAD(libunwind, unw_init_local2);
	step_cursor = LOAD(libunwind, unw_step);
	read_register = LOAD(libunwind, unw_get_reg);
	fast_backtrace = LOAD(libunwind, unw_backtrace);
	fast_backtrace(traces[BACKTRACE].frames, CAPACITY); /* its first call is not signal-safe */
	dl_iterate_phdr(count_module, NULL);

	double started = nanoseconds();

	if (elfvet_sframe_process_open(&process))
		errx(1, "cannot open the process");
	open_time = nanoseconds() - started;

	unsetenv("LD_PRELOAD");
	sampled_process = getpid();
	event._sigev_un._tid = gettid();
	if (sigaction(SIGPROF, &action, NULL) || timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer))
		err(1, "cannot start sampling");
	set_timer(PERIOD_NANOSECONDS);
}

static int compare_numbers(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

static double median(double *numbers, size_t count)
{
	qsort(numbers, count, sizeof *numbers, compare_numbers);
	return numbers[count / 2];
}

static void show_trace(const char *label, const struct trace *trace)
{
	fprintf(stderr, "sampler: %s has %zu:", label, trace->depth);
	for (size_t i = 0; i < trace->depth && i < FRAMES_SHOWN; i++) {
		const char *address = trace->frames[i];
		Dl_info info;

		if (dladdr(address, &info))
			fprintf(stderr, " %s+%#tx", basename(info.dli_fname),
				address - (char *)info.dli_fbase);
		else
			fprintf(stderr, " %p", address);
	}
	fputc('\n', stderr);
}

__attribute__((destructor)) static void stop(void)
{
	if (getpid() != sampled_process)
		return;
	signal(SIGPROF, SIG_IGN);
	for (size_t i = 0; i < shown_count; i++) {
		show_trace("elfvet", &shown[i][0]);
		show_trace("libunwind", &shown[i][1]);
	}

	FILE *report = fopen(getenv("SAMPLER_REPORT"), "w");
	size_t turns = sample_count / METHODS;

	if (!report)
		err(1, "cannot write the report");
	fprintf(report,
		"{\"samples\": %zu, \"covered\": %zu, \"no_reference\": %zu, \"shorter\": %zu, "
		"\"different\": %zu, "
		"\"guessed\": %zu, \"complete\": %zu, \"depth\": %f, \"elfvet\": %f, \"step\": %f, "
		"\"backtrace\": %f, \"modules\": %zu, \"open\": %f}\n",
		sample_count, verdicts[COVERED], verdicts[NO_REFERENCE], verdicts[SHORTER],
		verdicts[DIFFERENT], guessed_count, complete_count, median(depths, sample_count),
		median(times[ELFVET], turns), median(times[STEP], turns), median(times[BACKTRACE], turns),
		module_count, open_time);
	fclose(report);
}
