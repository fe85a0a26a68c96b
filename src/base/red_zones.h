/* Shows AddressSanitizer the bounds of the parts of one allocation. Other builds pay nothing. */
#ifndef TL_BASE_RED_ZONES_H
#define TL_BASE_RED_ZONES_H

#ifdef TL_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
enum { TL_RED_ZONE_BYTES = 64 };
#define tl_forbid_bytes ASAN_POISON_MEMORY_REGION
#define tl_allow_bytes ASAN_UNPOISON_MEMORY_REGION
#else
enum { TL_RED_ZONE_BYTES = 0 };
#define tl_forbid_bytes(start, size) ((void)(start), (void)(size))
#define tl_allow_bytes(start, size) ((void)(start), (void)(size))
#endif

#endif
