#ifndef TL_IGNORED_ARGUMENT
#define TL_IGNORED_ARGUMENT "ignored-argument"
#endif
