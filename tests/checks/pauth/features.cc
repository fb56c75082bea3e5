// What makes a compiler sign, authenticate and branch indirectly.
#include <functional>
#include <memory>
#include <stdexcept>

int work(int);

struct Base {
	virtual ~Base();
	virtual int value(int) = 0;
};

struct Named {
	virtual const char *name();
};

template <int N> struct Derived : virtual Base, virtual Named {
	int value(int x) override
	{
		if (x < N)
			throw std::runtime_error(name());
		return work(x) * N;
	}
};

std::unique_ptr<Base> make(int kind)
{
	switch (kind) {
#define KIND(n)                                                                                              \
	case n:                                                                                              \
		return std::make_unique<Derived<(n)>>()
		KIND(0);
		KIND(1);
		KIND(2);
		KIND(3);
		KIND(4);
		KIND(5);
		KIND(6);
		KIND(7);
		KIND(8);
		KIND(9);
		KIND(10);
		KIND(11);
		KIND(12);
		KIND(13);
	default:
		__builtin_unreachable();
	}
}

int tail_call(Base *base)
{
	return base->value(work(1));
}

int member(Base *base, int (Base::*method)(int))
{
	try {
		return (base->*method)(2);
	} catch (const std::exception &error) {
		return *error.what();
	}
}

std::function<int(int)> wrap(int offset)
{
	if (offset == 0)
		return work;
	return [offset](int x) { return work(x) + offset; };
}

thread_local int counter;

int interpret(const unsigned char *code)
{
	static void *const labels[] = {&&count, &&call, &&stop};

	goto *labels[*code++];
count:
	counter++;
	goto *labels[*code++];
call:
	work(counter);
	goto *(*code++ ? &&count : &&stop);
stop:
	return counter;
}
