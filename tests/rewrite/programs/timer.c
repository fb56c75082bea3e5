/* With an argument, takes backtraces from a timer signal. Each must get to the frame that called main. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unwind.h>

#ifdef __x86_64__
#define PC_OF(context) (context).gregs[16]
#else
#define PC_OF(context) (context).pc
#endif

extern char end[];

static volatile int traces, complete, in_added_code, sink;
static _Unwind_Ptr caller_of_main;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *unused)
{
	if (_Unwind_GetIP(context) != caller_of_main)
		return _URC_NO_REASON;
	complete++;
	return _URC_END_OF_STACK;
}

static void set_timer(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
}

static void on_timer(int number, siginfo_t *info, void *context)
{
	in_added_code += PC_OF(((ucontext_t *)context)->uc_mcontext) - (unsigned long)end < 1 << 20;
	_Unwind_Backtrace(visit, NULL);
	if (++traces < 400)
		set_timer();
}

__attribute__((noinline)) int inner(int value)
{
	if (__builtin_expect(value % 9 != 0, 0))
		sink = value;
	return value + 1;
}

__attribute__((noinline)) int outer(int value)
{
	if (value % 3 == 0)
		return 0;
	if (__builtin_expect(value % 7 == 0, 1))
		return inner(value) + 1;
	return inner(value) * inner(value + 2);
}

int main(int argc, char **argv)
{
	caller_of_main = (_Unwind_Ptr)__builtin_return_address(0);
	sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO}, NULL);
	if (argc > 1)
		set_timer();
	for (int i = 0; argc > 1 ? traces < 400 : i < 500; i++)
		sink = outer(i);
	printf("%d %d %d\n", traces, complete, in_added_code);
}
