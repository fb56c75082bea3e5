/*
 * A plugin for qemu-aarch64 that writes a pre-aggregated profile of one file, and counts the
 * instructions and taken branches executed in it. docs/optimize.md shows its use.
 */
#include "qemu_api.h"
#include "subject.h"

#include <dlfcn.h>
#include <endian.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	WORD_SIZE = 4
};

/* How a block ends. */
enum ending {
	ENDS_CONDITIONAL,
	ENDS_JUMP,
	ENDS_CALL,
	ENDS_INDIRECT,
	ENDS_RETURN,
	ENDS_STRAIGHT,
};

static const char *const ending_names[ENDS_STRAIGHT] = {"conditional", "jumps", "calls", "indirect",
							"returns"};

/* A taken branch, and the straight code from its target up to the next one. */
struct trace {
	struct trace *next;
	uint64_t from, to, end;
	uint64_t count;
	bool is_return;
};

/* Straight code that QEMU translated as one piece. */
struct block {
	struct block *next;
	uint64_t guest_start, guest_end;
	uint64_t first, last; /* locations of instructions, or OUTSIDE */
	enum ending ending;
	struct trace *traces; /* those whose target is this block, the most recently used first */
};

int qemu_plugin_version;

static char *profile_path;
static char *counts_path;
static pid_t first_process;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block *blocks;
static uint64_t instructions;
static uint64_t taken[ENDS_STRAIGHT];

/* Each guest thread runs on a thread of its own. */
static __thread struct {
	const struct block *source; /* it ended with the last taken branch; NULL if that is not known */
	struct block *target;
	const struct block *latest;
} thread;

/*
 * QEMU 8 accepts no version of the interface above 1, and QEMU 9 none below 2. The calls used here are the
 * same in both, so the version is chosen while QEMU loads the plugin, by a function that came with 2.
 */
__attribute__((constructor)) static void choose_version(void)
{
	qemu_plugin_version = dlsym(RTLD_DEFAULT, "qemu_plugin_num_vcpus") ? 2 : 1;
}

static void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

static enum ending ending_of(uint32_t word)
{
	if ((word & 0xfc000000) == 0x14000000)
		return ENDS_JUMP;
	if ((word & 0xfc000000) == 0x94000000)
		return ENDS_CALL;
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000)
		return ENDS_CONDITIONAL; /* b.cond; cbz, cbnz, tbz and tbnz */
	if ((word & 0xfe000000) == 0xd6000000)
		return (word & 0x00e00000) == 0x00400000 ? ENDS_RETURN : ENDS_INDIRECT;
	return ENDS_STRAIGHT;
}

static void count_trace(void)
{
	uint64_t from = thread.source ? thread.source->last : OUTSIDE;
	uint64_t end = thread.latest->last;
	struct block *target = thread.target;
	struct trace **link = &target->traces;

	if (from == OUTSIDE && target->first == OUTSIDE)
		return;
	while (*link && ((*link)->from != from || (*link)->end != end))
		link = &(*link)->next;

	struct trace *trace = *link;

	if (trace) {
		*link = trace->next;
	} else {
		trace = allocate(sizeof *trace);
		*trace = (struct trace){.from = from, .to = target->first, .end = end};
		trace->is_return = thread.source && thread.source->ending == ENDS_RETURN;
	}
	trace->count++;
	trace->next = target->traces;
	target->traces = trace;
}

static void on_execute(unsigned cpu, void *data)
{
	struct block *block = data;
	const struct block *before = thread.latest;
	bool falls = before && before->guest_end == block->guest_start &&
		     (before->ending == ENDS_STRAIGHT || before->ending == ENDS_CONDITIONAL);

	(void)cpu;
	pthread_mutex_lock(&lock);
	if (block->first != OUTSIDE)
		instructions += (block->guest_end - block->guest_start) / WORD_SIZE;
	if (!falls) {
		/* Only a signal leaves a block that ends with no branch. */
		bool branched = before && before->ending != ENDS_STRAIGHT;

		if (branched && before->last != OUTSIDE)
			taken[before->ending]++;
		if (before && profile_path)
			count_trace();
		thread.source = branched ? before : NULL;
		thread.target = block;
	}
	thread.latest = block;
	pthread_mutex_unlock(&lock);
}

static void on_translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	size_t size = qemu_plugin_tb_n_insns(tb) * WORD_SIZE;
	const uint8_t *code = qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(tb, 0));
	struct block *block = allocate(sizeof *block);
	uint32_t last_word = 0;

	(void)id;
	if (code)
		memcpy(&last_word, code + size - WORD_SIZE, sizeof last_word);
	block->ending = ending_of(le32toh(last_word));
	block->guest_start = qemu_plugin_tb_vaddr(tb);
	block->guest_end = block->guest_start + size;

	pthread_mutex_lock(&lock);
	block->first = code ? subject_locate(code, block->guest_start) : OUTSIDE;
	block->last = block->first == OUTSIDE ? OUTSIDE : block->first + size - WORD_SIZE;
	block->next = blocks;
	blocks = block;
	pthread_mutex_unlock(&lock);
	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_execute, QEMU_PLUGIN_CB_NO_REGS, block);
}

static void write_location(FILE *file, uint64_t location)
{
	if (location == OUTSIDE)
		fputs(" X:0", file);
	else
		fprintf(file, " %s%" PRIx64, subject_prefix(), location);
}

static void write_profile(FILE *file)
{
	if (subject_path_if_optimized())
		fprintf(file, "# file %s\n", subject_path_if_optimized());
	for (const struct block *block = blocks; block; block = block->next) {
		for (const struct trace *trace = block->traces; trace; trace = trace->next) {
			fputc(trace->is_return ? 'R' : 'T', file);
			write_location(file, trace->from);
			write_location(file, trace->to);
			write_location(file, trace->end);
			fprintf(file, " %" PRIu64 "\n", trace->count);
		}
	}
}

static void write_counts(FILE *file)
{
	fprintf(file, "instructions %" PRIu64 "\n", instructions);
	for (int ending = 0; ending < ENDS_STRAIGHT; ending++)
		fprintf(file, "%s %" PRIu64 "\n", ending_names[ending], taken[ending]);
}

static void write_file(const char *path, void (*write_contents)(FILE *file))
{
	FILE *file = fopen(path, "w");

	if (file)
		write_contents(file);
	if (!file || fclose(file) != 0)
		perror(path);
}

static void on_guest_exit(uint64_t id, void *data)
{
	(void)id;
	(void)data;
	if (getpid() != first_process)
		return;
	pthread_mutex_lock(&lock);
	if (profile_path && thread.latest)
		count_trace();
	if (profile_path)
		write_file(profile_path, write_profile);
	if (counts_path)
		write_file(counts_path, write_counts);
	pthread_mutex_unlock(&lock);
}

/* Creates the file now, so that a bad path fails early and the guest may change its directory. */
static char *prepare_output(const char *path)
{
	FILE *file = fopen(path, "a");

	if (!file) {
		perror(path);
		return NULL;
	}
	fclose(file);
	return realpath(path, NULL);
}

static const char *value_of(const char *argument, const char *key)
{
	return strncmp(argument, key, strlen(key)) == 0 ? argument + strlen(key) : NULL;
}

static bool read_argument(const char *argument, bool *has_subject)
{
	const char *subject = value_of(argument, "of=");
	const char *profile = value_of(argument, "profile=");
	const char *counts = value_of(argument, "counts=");

	if (subject)
		*has_subject = subject_open(subject);
	if (profile)
		profile_path = prepare_output(profile);
	if (counts)
		counts_path = prepare_output(counts);
	return (subject && *has_subject) || (profile && profile_path) || (counts && counts_path);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	bool has_subject = false;
	bool ok = true;

	(void)info;
	for (int i = 0; ok && i < argc; i++)
		ok = read_argument(argv[i], &has_subject);
	if (!ok || !has_subject || (!profile_path && !counts_path)) {
		fputs("usage: -plugin elfvet-qemu.so,of=FILE[,profile=OUT][,counts=OUT]\n", stderr);
		return 1;
	}
	first_process = getpid();
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
	qemu_plugin_register_atexit_cb(id, on_guest_exit, NULL);
	return 0;
}
