/* Variable allocations in harder surroundings. Built with the protections, none may be reported. */
void use(void *, long);
long size(void);

void array_in_loop(long count)
{
	for (long i = 0; i < count; i++) {
		char array[size()];

		use(array, i);
	}
}

void nested_arrays(int rows, int columns)
{
	long outer[rows];

	for (int row = 0; row < rows; row++) {
		short inner[columns][row];

		use(inner, row);
		if (size())
			break;
	}
	use(outer, rows);
}

void either_allocation(long first, unsigned second)
{
	use(first > 0 ? __builtin_alloca(first) : __builtin_alloca(second), 0);
}

void stack_or_heap(unsigned long length, void *heap)
{
	use(length <= 8192 ? __builtin_alloca(length) : heap, 0);
}

void three_in_a_row(long first, long second, long third)
{
	char *one = __builtin_alloca(first);
	char *two = __builtin_alloca(second);
	char *three = __builtin_alloca(third);

	use(one, two - three);
}

void large_and_variable(long length)
{
	char fixed[300000];
	char variable[length];

	use(fixed, 0);
	use(variable, 0);
}

void aligned_and_variable(long length)
{
	_Alignas(64) char fixed[200];
	char variable[length];

	use(fixed, 0);
	use(variable, 0);
}

void large_array_in_a_block(long length)
{
	char variable[length];

	while (size())
		use(__builtin_alloca(100000), 0);
	use(variable, 0);
}

long by_case(int kind, long length)
{
	switch (kind) {
	case 0:
		use(__builtin_alloca(length), 0);
		return 3;
	case 1:
		use(__builtin_alloca(length * 8), 1);
		return 5;
	case 2:
		use(__builtin_alloca(5000), 2);
		return 7;
	default:
		return size();
	}
}
