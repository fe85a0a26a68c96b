/* Follows a step byte by byte, where the states of whole granules do not suffice. */
#ifndef TL_OBSERVERS_UNWRITTEN_FLOW_CELLS_H
#define TL_OBSERVERS_UNWRITTEN_FLOW_CELLS_H

#include "observers/unwritten/wiring.h"

/* Both return false without memory. */
bool tl_follow_slowly(tl_transfer *transfer, const tl_wiring *w);
bool tl_judge_mask_alone(tl_transfer *transfer, tl_wiring *w);

#endif
