/* Prints what libgcc makes of a few kinds of frame: each return address, counted from main. */
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

int main(int argc, char **argv);

static _Unwind_Reason_Code print_frame(struct _Unwind_Context *context, void *count)
{
	long distance = (long)_Unwind_GetIP(context) - (long)main;

	if (labs(distance) < 0x4000)
		printf("%ld\n", distance);
	*(int *)count += _Unwind_GetIP(context) != 0;
	return _URC_NO_REASON;
}

static int compare(const void *left, const void *right)
{
	int count = 0;

	_Unwind_Backtrace(print_frame, &count);
	printf("%d frames\n", count);
	return *(const int *)left - *(const int *)right;
}

__attribute__((noinline)) int aligned(int value)
{
	_Alignas(128) int pair[2] = {value, 1};

	qsort(pair, 2, sizeof *pair, compare);
	return pair[0];
}

__attribute__((noinline)) int growing(int size)
{
	volatile char *bytes = alloca(size);

	bytes[0] = (char)size;
	return aligned(bytes[0]) + bytes[0];
}

__attribute__((noinline)) double recursive(int depth, double weight)
{
	volatile char large[70000];

	if (depth < 0)
		return 0;
	large[depth] = 1;
	return weight * (depth ? recursive(depth - 1, weight / 2) : growing(100)) + large[depth];
}

int main(int argc, char **argv)
{
	printf("%f\n", recursive(argc + 1, 3));
	return 0;
}
