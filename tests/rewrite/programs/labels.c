/* Computed gotos whose cases use the target again: after a call, and as an argument. */
#include <stdio.h>

static const void *volatile last_seen;

__attribute__((noinline)) void note(const void *label)
{
	last_seen = label;
}

static void (*volatile hook)(const void *) = note;

#ifdef DIFFERENCES
#define TABLE(a, b, c, d) static const int table[] = {&&a - &&a, &&b - &&a, &&c - &&a, &&d - &&a}
#define NEXT(first) goto *(label = &&first + table[*code++])
#else
#define TABLE(a, b, c, d) static const void *const table[] = {&&a, &&b, &&c, &&d}
#define NEXT(first) goto *(label = table[*code++])
#endif

__attribute__((noinline)) long keeps_target(const unsigned char *code)
{
	TABLE(add, subtract, multiply, end);
	const void *label;
	long value = 1;

	NEXT(add);
add:
	hook(NULL);
	goto both;
subtract:
	hook(code);
both:
	hook(&last_seen);
	value += label == &&add ? 3 : -1;
	NEXT(add);
multiply:
	value *= 5;
	NEXT(add);
end:
	return value;
}

__attribute__((noinline)) long passes_target(const unsigned char *code)
{
	TABLE(add, subtract, multiply, end);
	const void *label;
	long value = 1;

	NEXT(add);
add:
	hook(label);
	value += last_seen == &&add;
	NEXT(add);
subtract:
	value -= 7;
	NEXT(add);
multiply:
	value *= 5;
	NEXT(add);
end:
	return value;
}

int main(void)
{
	static unsigned char code[] = {0, 1, 2, 0, 0, 2, 1, 3};
	long sum = 0;

	for (int i = 0; i < 100; i++)
		sum += keeps_target(code) + 1000 * passes_target(code);
	printf("%ld\n", sum);
}
