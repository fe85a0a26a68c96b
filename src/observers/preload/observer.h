/* Finds what `preload` breaks. Stages run here in the order written, but on the device the early
 * ones run ahead of the late ones. Wherever that turns two uses of the same bytes around, the
 * device computes something else. */
#ifndef TL_OBSERVERS_PRELOAD_OBSERVER_H
#define TL_OBSERVERS_PRELOAD_OBSERVER_H

#include "events/observer.h"

/* For a program that overlaps stages. */
extern const tl_observer tl_preload_observer;

#endif
