/* Checks that many rules share, and what a rule's own check may ask. */
#ifndef TL_RULES_CHECKS_H
#define TL_RULES_CHECKS_H

#include "rules/judge.h"

/* The position of the instruction's operand of that name, or -1 if this form of the call has none.
 */
int tl_operand_named(const tl_judge *judge, const char *name);
/* Its type, or NULL unless it is a register. */
const tl_type *tl_type_named(const tl_judge *judge, const char *name);
/* Its tile type, or NULL unless it is a tile, a group or a tile type. */
const tl_tile_type *tl_tile_named(const tl_judge *judge, const char *name);
/* Whether the kernel has written it out, be it with its default value. */
bool tl_is_passed(const tl_judge *judge, const char *name);

/* Whether the scalar is a constant with a fraction, and `dtype` one of integers. */
bool tl_loses_fraction(const tl_register *scalar, tl_dtype dtype);

/* An `expect` instruction, by which the front end has a rule compare two dtypes. */
typedef struct tl_expectation {
    const char *subject;
    tl_dtype model;
    tl_dtype found;
} tl_expectation;

/* False if it is for another rule. */
bool tl_read_expectation(const tl_judge *judge, tl_expectation *expectation);
/* A check of `expect`: both dtypes are integers, both are floats or both are bools. */
void tl_check_same_kind_of_number(const tl_judge *judge);

/* The rest are for a row's `check`. Each judges those of the row's `operands` that the call has. */

/* Their dtypes are in the set `allowed`. A dtype operand counts by its value. */
void tl_check_dtypes(const tl_judge *judge);
/* Their values, which are members of an enum, are in the set `allowed`. */
void tl_check_choices(const tl_judge *judge);
/* Those that are no scalars have one dtype. */
void tl_check_same_dtype(const tl_judge *judge);
/* The kernel passes none of them. */
void tl_check_left_out(const tl_judge *judge);
/* The call itself is the breach. */
void tl_check_never_called(const tl_judge *judge);

#endif
