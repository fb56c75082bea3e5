// Hot code whose names have namespaces and classes.
#include <cstdio>

namespace shapes
{
struct Counter {
	int total = 0;

	int weigh(int step) const
	{
		return step % 3 == 0 ? total / 2 : step;
	}

	__attribute__((noinline)) void add(int step);
};

void Counter::add(int step)
{
	if (step % 16 != 15)
		total += weigh(step);
	else
		std::fflush(stdout);
}

__attribute__((noinline)) int count(int steps)
{
	Counter counter;

	for (int step = 0; step < steps; step++)
		counter.add(step);
	return counter.total;
}
} // namespace shapes

int main(int argc, char **)
{
	std::printf("%d\n", shapes::count(1000 * argc));
}
