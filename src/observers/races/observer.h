/* Finds races: between pipes, cores and blocks, within vector functions, and between threads. It is
 * fed by views and edges, and knows no op by name. */
#ifndef TL_OBSERVERS_RACES_OBSERVER_H
#define TL_OBSERVERS_RACES_OBSERVER_H

#include "events/observer.h"

extern const tl_observer tl_race_observer;

#endif
