/* An op's operands, as a record shows them. */
#ifndef TL_OBSERVERS_RECORD_OPERANDS_H
#define TL_OBSERVERS_RECORD_OPERANDS_H

#include "observers/record/record.h"

enum { TL_NAN = 1, TL_INFINITY = 2 };

/* One run of an op. */
typedef struct tl_shown_op {
    tl_recorder *recorder;
    tl_core *core;
    const tl_instr *instr;
    const struct tl_call *call; /* Or NULL. */
} tl_shown_op;

/* Each adds members to the event that is being written. */
void tl_describe_operands(const tl_shown_op *op);
void tl_describe_values(const tl_shown_op *op, const char *key);

/* TL_NAN and TL_INFINITY, for the written numbers among its TL_READ or TL_WRITE operands. */
unsigned tl_nonfinite_among(const tl_shown_op *op, uint32_t role);

#endif
