// Trained with no argument, it throws only ints. With one, it throws every kind through the same hot frames.
extern "C" int printf(const char *, ...);

namespace
{
volatile int cleanups;

struct Guard {
	~Guard()
	{
		cleanups = cleanups + 1;
	}
};

struct Base {
	int code = 7;
};

struct Derived : Base {
};
} // namespace

extern "C" __attribute__((noinline)) int leaf(int value)
{
	if (value == -1)
		throw value;
	if (value == -2)
		throw Derived();
	if (value == -3)
		throw "text";
	if (value == -4)
		throw 2.5;
	return value + cleanups % 2;
}

// The early return comes before the signing, and the hot path after an epilogue.
extern "C" __attribute__((noinline)) int middle(int value)
{
	if (value == 7)
		return 0;

	Guard guard;

	if (__builtin_expect(value == 1000, 1))
		return leaf(3);
	return leaf(value) + leaf(value + 9);
}

extern "C" __attribute__((noinline)) int specified(int value) throw(int, Base, const char *, double)
{
	return middle(value) + 1;
}

extern "C" __attribute__((noinline)) int catcher(int value)
{
	try {
		Guard guard;

		return specified(value);
	} catch (int code) {
		return 100 + code;
	} catch (const Base &base) {
		return 200 + base.code;
	} catch (const char *) {
		throw;
	}
}

int main(int argc, char **)
{
	int sum = 0;

	for (int value = argc > 1 ? -4 : -1; value < 100; value++) {
		try {
			sum += catcher(value);
		} catch (...) {
			printf("caught %d\n", value);
		}
	}
	printf("%d %d\n", sum, cleanups);
}
