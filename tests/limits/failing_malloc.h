/*
 * Makes one allocation of the process fail, whichever library asks for it. It stands in front of
 * AddressSanitizer's allocator, so leaks are still found. It also ends the process if a longjmp()
 * passes over another library's frames.
 */
#pragma once

/* Starts to count allocations. The one of this number will fail; 0 spares them all. */
void fail_allocation(long number);
long allocations_counted(void);
