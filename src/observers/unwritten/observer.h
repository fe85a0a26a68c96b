/* Follows unwritten bytes and masks through tiles, registers and scalars, and finds tiles that are
 * read at another pitch than they were written. It knows no op by name. */
#ifndef TL_OBSERVERS_UNWRITTEN_OBSERVER_H
#define TL_OBSERVERS_UNWRITTEN_OBSERVER_H

#include "events/observer.h"

extern const tl_observer tl_unwritten_observer;

#endif
