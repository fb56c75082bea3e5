/* Linked into elfvet: fails allocation number $FAIL_ALLOCATION, and ends standard error with their count. */
#include "failing_malloc.h"

#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void start_counting(void)
{
	const char *number = getenv("FAIL_ALLOCATION");

	fail_allocation(number ? strtol(number, NULL, 10) : 0);
}

__attribute__((destructor)) static void print_count(void)
{
	fprintf(stderr, "%ld\n", allocations_counted());
	fail_allocation(0);
}
