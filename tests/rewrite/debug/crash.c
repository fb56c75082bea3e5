/* With an argument it crashes in hot code. The tests find lines by their comments. */
#include <stdio.h>

static volatile int file_level = 42;

static inline int pick(volatile int *from, int index)
{
	return from[index & 7] >> 1; /* crash */
}

__attribute__((noinline)) int leaf(int *p, int i)
{
	return i % 3 == 0 ? i * 2 : pick(p, i) + i; /* leaf */
}

__attribute__((noinline)) int sum(int *p, int count)
{
	int total = 0;

	for (int i = 0; i < count; i++)
		if (i % 16 == 15)
			total ^= leaf(p, i + 1); /* seldom */
		else
			total += leaf(p, i); /* often */
	return total;
}

int main(int argc, char **argv)
{
	int numbers[8] = {file_level};

	printf("%d\n", sum(numbers, 10000));
	return argc > 1 ? sum(NULL, 100) + 1 : 0;
}
