/* Computed gotos, a switch, longjmp, atomics and a thread that exits through cleanups. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>

static jmp_buf landing;
static long shared;

__attribute__((noinline)) int interpret(const volatile unsigned char *code)
{
	static void *const operations[] = {&&increment, &&twice, &&negate, &&end};
	int value = 0;

	goto *operations[*code++];
increment:
	value++;
	goto *operations[*code++];
twice:
	for (int i = *code; i >= 0; i--)
		value = value % 3 ? value * 2 : value + 1;
	goto *operations[*code++];
negate:
	value = -value;
	goto *operations[*code++];
end:
	return value;
}

__attribute__((noinline)) long choose(long kind, long value)
{
	switch (kind) {
	case 0:
		return value + 11;
	case 1:
		value *= 3;
		__attribute__((fallthrough));
	case 2:
		return value ^ 0x55;
	case 3:
		return printf("three %ld\n", value);
	case 4:
		return value / 7;
	case 5:
		return value << 2;
	case 6:
		return __atomic_add_fetch(&shared, value, __ATOMIC_SEQ_CST);
	case 7:
		return value - 90;
	case 8:
		return value % 13;
	case 9:
		return ~value;
	case 10:
		return value * value;
	case 11:
		return value | 6;
	default:
		return 1;
	}
}

__attribute__((noinline)) void maybe_jump(int value)
{
	if (value % 5 == 0)
		longjmp(landing, 1);
}

__attribute__((noinline)) int with_setjmp(int value)
{
	if (setjmp(landing))
		return 3;
	maybe_jump(value);
	return 4;
}

static void announce(long *value)
{
	printf("cleanup %ld\n", *value);
}

__attribute__((noinline)) void maybe_exit(long value)
{
	if (value == 60)
		pthread_exit(NULL);
}

static void *worker(void *limit)
{
	__attribute__((cleanup(announce))) long round = 0;

	for (; round < (long)limit; round++)
		maybe_exit(round);
	return NULL;
}

int main(int argc, char **argv)
{
	static const unsigned char programs[][8] = {{0, 1, 0, 1, 3}, {0, 2, 1, 1, 2, 0, 3}};
	long sum = 0;
	pthread_t thread;

	for (int i = 0; i < 60; i++)
		sum += interpret(programs[argc > 1]) + choose(argc > 1 ? i % 13 : i % 4 * 2, i) +
		       with_setjmp(i);
	pthread_create(&thread, NULL, worker, (void *)(argc * 50L));
	pthread_join(thread, NULL);
	printf("%ld %ld\n", sum, shared);
}
