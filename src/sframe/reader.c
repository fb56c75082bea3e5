#include "sframe/reader.h"

#include "sframe/host.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#ifdef HOST_ABI

enum {
	/* A stack pointer that is further below the known part is taken to be on another stack. */
	MOST_GROWTH = 64 << 20
};

/* What has been learnt of this thread's stack. Another model of TLS could allocate at the first use. */
static _Thread_local __attribute__((tls_model("initial-exec"))) volatile struct {
	uint64_t top;   /* 0 until the first walk */
	uint64_t known; /* every page from here to the top is readable */
	uint64_t floor; /* the page below this one is not, so the stack ends above it */
} own_stack;

static uint64_t page_of(uint64_t address)
{
	return address & -(uint64_t)SFRAME_PAGE;
}

/* The kernel copies the signal set before it looks at the first argument, and then changes nothing. */
static bool page_is_readable(uint64_t page)
{
	int saved_errno = errno;
	bool readable = page && syscall(SYS_rt_sigprocmask, -1, page, NULL, 8) == -1 && errno == EINVAL;

	errno = saved_errno;
	return readable;
}

/*
 * pthread_getattr_np() allocates. But the kernel puts its random bytes above the first thread's frames,
 * and the C library puts each other thread's descriptor above that thread's.
 */
static uint64_t find_stack_top(void)
{
	return syscall(SYS_gettid) == getpid() ? getauxval(AT_RANDOM) : (uint64_t)pthread_self();
}

/* A guard page or a gap parts a stack from what lies below it. A thread tests each page only once. */
static bool is_in_own_stack(uint64_t address)
{
	if (!own_stack.top) {
		uint64_t top = find_stack_top();

		own_stack.known = page_of(top);
		own_stack.top = top;
	}
	if (address >= own_stack.known)
		return address < own_stack.top - sizeof(uint64_t);
	if (address < own_stack.floor || own_stack.known - address > MOST_GROWTH)
		return false;
	for (uint64_t page = page_of(address); page < own_stack.known; page += SFRAME_PAGE) {
		if (!page_is_readable(page)) {
			own_stack.floor = page + SFRAME_PAGE;
			return false;
		}
	}
	own_stack.known = page_of(address);
	return true;
}

void sframe_reader_init(struct sframe_reader *reader, uint64_t sp)
{
	/* What lies above this function's frame is surely live. On a signal stack, only `sp` can tell. */
	uint64_t here = (uint64_t)__builtin_frame_address(0);

	*reader = (struct sframe_reader){0};
	if (is_in_own_stack(here))
		reader->start = here;
	else if (is_in_own_stack(sp))
		reader->start = page_of(sp);
	if (reader->start)
		reader->size = own_stack.top - sizeof(uint64_t) - reader->start;
	reader->is_on_other_stack = !sframe_reader_knows(reader, sp);
}

static bool test_pages(struct sframe_reader *reader, uint64_t address, size_t size)
{
	const uint64_t pages[] = {page_of(address), page_of(address + size - 1)};

	for (size_t i = 0; i < ARRAY_LENGTH(pages); i++) {
		if ((!pages[i] || pages[i] != reader->tested_page) && !page_is_readable(pages[i]))
			return false;
		reader->tested_page = pages[i];
	}
	return true;
}

__attribute__((no_sanitize("address", "thread"))) bool
sframe_read_anywhere(struct sframe_reader *reader, uint64_t address, void *bytes, size_t size)
{
	struct iovec to = {bytes, size}, from = {(void *)address, size};
	int saved_errno = errno;
	long copied = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &to, 1L, &from, 1L, 0L);
	bool is_refused = copied < 0 && errno != EFAULT; /* by QEMU, or by a sandbox */

	errno = saved_errno;
	if (!is_refused)
		return copied == (long)size;
	if (!test_pages(reader, address, size))
		return false;
	for (size_t i = 0; i < size; i++)
		((uint8_t *)bytes)[i] = ((const volatile uint8_t *)address)[i];
	return true;
}

bool sframe_read_word(void *reader, uint64_t address, uint64_t *value)
{
	if (!sframe_reader_knows(reader, address)) {
		if (!((struct sframe_reader *)reader)->is_on_other_stack)
			return sframe_read_anywhere(reader, address, value, sizeof *value);
		if (!test_pages(reader, address, sizeof *value))
			return false;
	}
	*value = sframe_known_word(address);
	return true;
}

#endif
