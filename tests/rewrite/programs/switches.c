/* A switch and a computed goto. With an argument, they take the cases that they otherwise never do. */
#include <stdio.h>

static volatile long sink;

#define CASE(number)                                                                                         \
	case number:                                                                                         \
		sink = value * (number + 3);                                                                 \
		return value ^ (number * 0x1111);
#define FOUR_CASES(first) CASE(first) CASE(first + 1) CASE(first + 2) CASE(first + 3)

__attribute__((noinline)) long choose(unsigned kind, long value)
{
	switch (kind) {
		FOUR_CASES(0)
		FOUR_CASES(4)
		FOUR_CASES(8)
		FOUR_CASES(12)
		FOUR_CASES(16)
	default:
		return 1;
	}
}

__attribute__((noinline)) long interpret(const volatile unsigned char *code)
{
	static void *const operations[] = {&&increment, &&twice, &&negate, &&end};
	long value = 0;

	goto *operations[*code++];
increment:
	sink = value += 1000;
	goto *operations[*code++];
twice:
	sink = value = value * 2 + sink;
	goto *operations[*code++];
negate:
	sink = value = 77777 - value;
	goto *operations[*code++];
end:
	return value + sink;
}

int main(int argc, char **argv)
{
	static const unsigned char programs[][8] = {{0, 1, 0, 1, 3}, {0, 2, 1, 1, 2, 0, 3}};
	long sum = 0;

	for (unsigned i = 0; i < 60; i++) {
		sum += interpret(programs[argc > 1]);
#ifndef ONLY_GOTO
		sum += choose(i % (argc * 11), i);
#endif
	}
	printf("%ld\n", sum);
}
