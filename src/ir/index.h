/* Keeps what is derived from a body's code up to date: its regions, and its registers' definitions
 * and uses. */
#ifndef TL_IR_INDEX_H
#define TL_IR_INDEX_H

#include "ir/program.h"

/* For a body whose instructions all have their operands. */
bool tl_index_body(tl_arena *arena, const tl_body *body, tl_report *report);

/* An instruction to put before the one at `position`, or at the end. */
typedef struct tl_insertion {
    uint32_t position;
    tl_instr instr;
} tl_insertion;

/* Rewrites the body, and indexes it again. The insertions are in the order of their positions.
 * Jumps to a position lead to what is inserted there if `takes_labels`, and otherwise past it. */
bool tl_insert_instrs(tl_arena *arena, tl_body *body, const tl_insertion *insertions, size_t count,
                      bool takes_labels, tl_report *report);

#endif
