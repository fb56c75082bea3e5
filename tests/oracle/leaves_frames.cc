// Compiled code that leaves frames in every way: by a return, a tail call, longjmp and an exception.
#include <csetjmp>

static std::jmp_buf resume_point;
static volatile int counter;

struct cleanup {
	~cleanup()
	{
		counter = counter + 1;
	}
};

extern "C" __attribute__((noipa)) int escape(int how)
{
	if (how == 1)
		std::longjmp(resume_point, 1);
	if (how == 2)
		throw how;
	return how;
}

static int (*volatile escape_pointer)(int) = escape;

extern "C" __attribute__((noipa)) int tail_call(int how)
{
	return escape_pointer(how);
}

extern "C" __attribute__((noipa)) int with_cleanup(int how)
{
	cleanup guard;

	return tail_call(how) + how;
}

int main()
{
	if (setjmp(resume_point) == 0)
		tail_call(1);
	try {
		with_cleanup(2);
	} catch (int) {
		return with_cleanup(0);
	}
	return 1;
}
