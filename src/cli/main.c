#include "base/memory.h"
#include "base/util.h"
#include "cli/heap.h"
#include "cli/help.h"
#include "cli/options.h"
#include "cli/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	DEEPEST_STACK = 512 << 10
};

struct run {
	int argc;
	char **argv;
	enum exit_code code;
};

static void stop_on_signal(int signal_number)
{
	static const char shrank[] =
		"elfvet: an input file shrank or became unreadable while it was being read\n";

	temporary_remove(); /* NOLINT(bugprone-signal-handler): it only calls unlink() */
	if (signal_number == SIGBUS) {
		(void)!write(STDERR_FILENO, shrank, sizeof shrank - 1);
		_exit(EXIT_TROUBLE);
	}
	signal(signal_number, SIG_DFL);
	raise(signal_number);
}

static bool has_finished;

/* libarchive calls exit(1) when some of its allocations fail, and 1 would claim a whole report. */
static void refuse_early_exit(void)
{
	if (has_finished)
		return;
	temporary_remove();
	_exit(EXIT_TROUBLE);
}

static void handle_signals(void)
{
	static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGBUS};

	for (size_t i = 0; i < ARRAY_LENGTH(fatal); i++)
		if (signal(fatal[i], stop_on_signal) == SIG_IGN)
			signal(fatal[i], SIG_IGN); /* as under nohup */
	/* A write past the file size limit then fails like one to a full disk. */
	signal(SIGXFSZ, SIG_IGN);
}

/*
 * The next file to be opened would take the place of a closed one, and get the warnings. What takes it
 * instead can be neither read nor written, just as before.
 */
static void reserve_standard_descriptors(void)
{
	for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		if (fcntl(descriptor, F_GETFD) < 0)
			(void)!open("/", O_PATH);
}

/* How many of `words` spell the command's name; 0 if they do not. */
static int match_name(const char *name, int count, char **words)
{
	size_t length = strlen(words[0]);

	if (strcmp(name, words[0]) == 0)
		return 1;
	if (count > 1 && string_starts_with(name, words[0]) && name[length] == ' ')
		return strcmp(name + length + 1, words[1]) == 0 ? 2 : 0;
	return 0;
}

static enum exit_code run_command(const struct command *command, int argc, char **argv)
{
	struct invocation invocation = {.command = command};
	enum exit_code code = EXIT_CLEAN;

	if (!options_parse(&invocation, argc, argv))
		code = EXIT_TROUBLE;
	else if (invocation_has(&invocation, &option_help))
		help_command(stdout, command);
	else
		code = command->run(&invocation);
	vector_deinit(&invocation.options);
	return code;
}

static bool asks_for_help(const char *word)
{
	return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

/* Shows the commands of a group such as "unwind", or says that there is no such thing. */
static enum exit_code run_group(int count, char **words)
{
	AUTO_FREE char *group = memory_format("%s ", words[0]);
	size_t index = 0;

	while (command_at(index) && !string_starts_with(command_at(index)->name, group))
		index++;
	if (!command_at(index))
		return cli_usage_error(NULL, "unknown command '%s'", words[0]);
	if (count > 1 && !asks_for_help(words[1]))
		return cli_usage_error(NULL, "unknown command '%s%s'", group, words[1]);
	help_overview(count > 1 ? stdout : stderr, group);
	return count > 1 ? EXIT_CLEAN : EXIT_TROUBLE;
}

/* The command that the first `*matched` words name, or NULL. */
static const struct command *find_command(int count, char **words, int *matched)
{
	for (size_t i = 0; command_at(i); i++) {
		*matched = match_name(command_at(i)->name, count, words);
		if (*matched)
			return command_at(i);
	}
	return NULL;
}

/* For `elfvet help WORDS`. */
static enum exit_code show_help(int count, char **words)
{
	int matched;
	const struct command *command = find_command(count, words, &matched);

	if (!command)
		return run_group(2, (char *[]){words[0], count > 1 ? words[1] : "--help"});
	help_command(stdout, command);
	return EXIT_CLEAN;
}

static enum exit_code dispatch(int count, char **words)
{
	if (count > 1 && strcmp(words[0], "help") == 0)
		return show_help(count - 1, words + 1);
	if (count <= 0 || asks_for_help(words[0])) {
		help_overview(count > 0 ? stdout : stderr, "");
		return count > 0 ? EXIT_CLEAN : EXIT_TROUBLE;
	}
	if (strcmp(words[0], "--version") == 0) {
		puts("elfvet " ELFVET_VERSION);
		return EXIT_CLEAN;
	}

	int matched;
	const struct command *command = find_command(count, words, &matched);

	return command ? run_command(command, count - matched + 1, words + matched - 1)
		       : run_group(count, words);
}

/*
 * Under a limit on memory, a stack that cannot grow is a crash. So it is grown at the start to what the
 * deepest caller needs, which is libdw.
 */
__attribute__((noinline)) static void grow_stack(void)
{
	volatile char room[DEEPEST_STACK];

	room[0] = 0;
	(void)room[0];
}

static void prepare_memory(void)
{
	struct rlimit address_space;

	if (getrlimit(RLIMIT_AS, &address_space) != 0 || address_space.rlim_cur == RLIM_INFINITY) {
		heap_prepare();
		return;
	}
	/* A block of this size is a mapping of its own, so freeing it leaves room for the stack. */
	memory_free(memory_resize(NULL, DEEPEST_STACK, 1));
	grow_stack();
}

static void run_guarded(void *context)
{
	struct run *run = context;

	prepare_memory();
	run->code = dispatch(run->argc - 1, run->argv + 1);
	if (fflush(stdout) != 0 || ferror(stdout))
		run->code = cli_fail("cannot write to standard output: %s", strerror(errno));
}

int main(int argc, char **argv)
{
	struct run run = {argc, argv, EXIT_TROUBLE};

	reserve_standard_descriptors();
	handle_signals();
	atexit(refuse_early_exit);

	bool had_memory = memory_guard(run_guarded, &run);

	has_finished = true;
	if (had_memory)
		return run.code;
	temporary_remove();
	fputs("elfvet: out of memory\n", stderr);
	return EXIT_TROUBLE;
}
