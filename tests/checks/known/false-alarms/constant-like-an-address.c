// An object file's code is given made-up addresses. A round number must not pass for that of `first`.
// Right result: ibt is clean.
__attribute__((noinline)) static int first(int value)
{
	return value * 3;
}

int store(long *numbers, int value)
{
	numbers[0] = 0x10000;
	numbers[9] = 0x100000;
	return first(value) + 1;
}
