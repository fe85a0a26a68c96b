/* Makes chosen allocations fail; the linker sends them all here. A program that makes no choice
 * takes it from FAILING_ALLOCATION, a number, and says on standard error if it got that far. */
#ifndef TL_FUZZ_FAILING_ALLOCATOR_H
#define TL_FUZZ_FAILING_ALLOCATOR_H

#include <stddef.h>

/* Numbers allocations from 0 again, and fails those in [first, end). For one thread at a time. */
void fail_allocations(size_t first, size_t end);
size_t allocations_made(void);

#endif
