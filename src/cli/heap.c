/*
 * Page faults on fresh memory are a tenth of a mid-sized library's audit, and a huge page costs an eighth
 * as much as the small ones that it replaces. All of this is advice: if refused, nothing else changes.
 */
#include "cli/heap.h"

#include "base/util.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	HUGE_PAGE_SIZE = 2 << 20,
	FIRST_HEAP_SIZE = 8 * HUGE_PAGE_SIZE,
	USUAL_TOP_PAD = 128 << 10,
	/* The heap starts this far below a huge page: one that is touched before the advice stays small. */
	SMALL_PAGES_SIZE = 64 << 10,
};

void heap_prepare(void)
{
	/* Libraries may have started a small heap already. With no room left in it, it is soon outgrown. */
	malloc_trim(0);

	char *start = sbrk(0);
	size_t lead = align_up((uintptr_t)start + SMALL_PAGES_SIZE, HUGE_PAGE_SIZE) - (uintptr_t)start;

	sbrk((intptr_t)(lead - SMALL_PAGES_SIZE));
	mallopt(M_MMAP_THRESHOLD, HUGE_PAGE_SIZE);
	mallopt(M_TRIM_THRESHOLD, FIRST_HEAP_SIZE + HUGE_PAGE_SIZE);
	mallopt(M_TOP_PAD, FIRST_HEAP_SIZE);

	/* This makes the large heap, and touches only its small pages. */
	void *volatile first = malloc(SMALL_PAGES_SIZE / 2);

	mallopt(M_TOP_PAD, USUAL_TOP_PAD);
	free(first);
	madvise(start + lead, FIRST_HEAP_SIZE - HUGE_PAGE_SIZE, MADV_HUGEPAGE);
}
