/* Puts the findings about unwritten bytes and masks into words. */
#ifndef TL_OBSERVERS_UNWRITTEN_FLOW_REPORT_H
#define TL_OBSERVERS_UNWRITTEN_FLOW_REPORT_H

#include "observers/unwritten/flow_rules.h"

typedef enum tl_sink { TL_INTO_OUTPUT, TL_INTO_ADDRESS, TL_INTO_BRANCH } tl_sink;

/* Whether the run, the instruction's line or that of the source silences the code. */
bool tl_is_flow_silenced(const tl_core *core, const tl_instr *instr, const char *code,
                         tl_source_id id);

/* Reports the first unwritten one of the cells that is not silenced, if there is one. */
void tl_report_unwritten_among(const tl_transfer *transfer, const tl_cell *cells, size_t count,
                               tl_sink sink, int operand);
void tl_report_unwritten(tl_core *core, const tl_instr *instr, tl_source_id id, tl_sink sink,
                         int operand);
/* An atomic updates bytes of an output that nothing has written. */
void tl_report_unwritten_update(const tl_transfer *transfer, const tl_port *port);
void tl_report_mask_as_number(const tl_transfer *transfer, const tl_port *port, tl_source_id id);
/* The bit of the step's first input that should pick element [row, col] of `out` is no mask's. */
void tl_report_not_a_mask(const tl_transfer *transfer, const tl_view *out, uint32_t row,
                          uint32_t col);

#endif
