#pragma once

/* Asks for huge pages for the start of the heap. Call it before the first allocation. */
void heap_prepare(void);
