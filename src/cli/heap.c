/*
 * Page faults on fresh memory are a tenth of a mid-sized library's audit, and a huge page costs an eighth
 * as much as the small ones that it replaces. All of this is advice: if refused, nothing else changes.
 */
#include "cli/heap.h"

#include "base/memory.h"
#include "base/util.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	HUGE_PAGE_SIZE = 2 << 20,
	HEAP_STEP = 8 * HUGE_PAGE_SIZE,
};

void heap_prepare(void)
{
	char *start = sbrk(0);
	size_t misalignment = align_up((uintptr_t)start, HUGE_PAGE_SIZE) - (uintptr_t)start;

	sbrk((intptr_t)misalignment);
	mallopt(M_TOP_PAD, HEAP_STEP);
	mallopt(M_MMAP_THRESHOLD, HUGE_PAGE_SIZE);
	/* The first allocation makes the heap. */
	free(memory_zeroed(1, 1));
	madvise(start + misalignment, HEAP_STEP, MADV_HUGEPAGE);
}
