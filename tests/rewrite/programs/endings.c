/* Calls step() a known number of times, and ends in the way that its argument names. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	STEPS = 100000,
	THREADS = 4
};

__attribute__((noinline)) int step(int value)
{
	__asm__ volatile("");
	return value + 1;
}

static void *walk(void *unused)
{
	for (int i = 0; i < STEPS;)
		i = step(i);
	return unused;
}

int main(int argc, char **argv)
{
	const char *ending = argc > 1 ? argv[1] : "";
	pthread_t threads[THREADS];

	if (strcmp(ending, "fork") == 0)
		fork();
	for (int i = 0; strcmp(ending, "threads") == 0 && i < THREADS; i++)
		pthread_create(&threads[i], NULL, walk, NULL);
	walk(NULL);
	for (int i = 0; strcmp(ending, "threads") == 0 && i < THREADS; i++)
		pthread_join(threads[i], NULL);
	wait(NULL);
	if (strcmp(ending, "exec") == 0)
		execvp(argv[2], argv + 2);
	if (strcmp(ending, "_exit") == 0)
		_exit(0);
	if (strcmp(ending, "kill") == 0)
		raise(SIGKILL);
	return 0;
}
