/* Finds each instruction's op, infers the registers' types and applies the ops' rules. */
#ifndef TL_IR_VERIFY_H
#define TL_IR_VERIFY_H

#include "ir/bind.h"

typedef struct tl_verifier {
    tl_program *program;
    tl_body *body;
    tl_core_kind core_kind;
    tl_instr *instr;
    tl_instr *simt_launch; /* That of the SIMT code being verified, or NULL. */
    tl_report *report;
    uint32_t yielded;       /* Results of this instruction so far. */
    uint32_t run;           /* Numbers the runs of straight-line code, from 1. */
    uint32_t automatic_ids; /* Mutex ids handed out so far. */
    bool in_vector_function;
    bool unsettled; /* A type widened after it may have been read. */
} tl_verifier;

bool tl_verify(tl_program *program, tl_report *report);

/* The rest is for the ops' own rules. */

/* Reports an error at the instruction and returns false. */
bool tl_refuse(const tl_verifier *v, const char *code, const char *format, ...) TL_PRINTF(3);
/* The same for what PyPTO refuses too, by a fatal rule of src/rules. */
bool tl_refuse_by(const tl_verifier *v, const char *rule_id, const char *format, ...) TL_PRINTF(3);
/* For a call whose operands' memory spaces decide what it is: hands the instruction to `op`, whose
 * family has the same operands, and verifies it as that. */
bool tl_become(tl_verifier *v, const tl_op *op);
/* States the type of the instruction's next result. */
bool tl_yield(tl_verifier *v, tl_type type);
bool tl_yield_scalar(tl_verifier *v, tl_dtype dtype);
/* The instruction's plan: zeroed at first, and the same block when it is verified again. */
void *tl_plan(const tl_verifier *v, size_t size);
/* Refuses a list operand that does not have `count` items. */
bool tl_require_items(const tl_verifier *v, int operand, uint32_t count);
/* Refuses a list operand that is not one integer per axis; a single value passes. */
bool tl_require_coordinates(const tl_verifier *v, int operand, int rank);
/* Refuses a constant outside first..last; a run-time value passes. */
bool tl_require_range(const tl_verifier *v, const char *name, const tl_value *value, int64_t first,
                      int64_t last);
/* The same, citing a fatal rule. */
bool tl_require_range_by(const tl_verifier *v, const char *rule_id, const char *name,
                         const tl_value *value, int64_t first, int64_t last);
/* Refuses a list with an item that is no id of a cross-core event. */
bool tl_require_event_ids(const tl_verifier *v, int operand);
/* Refuses a constant that `dtype` cannot hold; a run-time value passes. */
bool tl_require_fit(const tl_verifier *v, const tl_register *scalar, tl_dtype dtype);

#endif
