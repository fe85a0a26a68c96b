/* Finds where in the author's source a fix can be pasted, and says so. */
#ifndef TL_HINTS_INSERTIONS_H
#define TL_HINTS_INSERTIONS_H

#include "ir/program.h"

/* A point between two statements. */
typedef struct tl_spot {
    const tl_place *place;
    bool is_after;
    bool is_compound;    /* The place opens a loop or a branch. */
    const char *section; /* The kind of core that the lines must be kept to, or NULL. */
} tl_spot;

/* A hint that is being written. */
typedef struct tl_hint {
    tl_text text;
    const char *file; /* Of the finding. Lines of other files are named with theirs. */
    tl_phrase aside;  /* Follows the next position. */
} tl_hint;

/* `lines` are statements, each of which ends in a newline. */
void tl_insert_at(tl_hint *hint, tl_spot spot, const char *lines, int times);
/* Puts the lines where the core passes on every way from `first` to `second`. */
void tl_insert_between(tl_hint *hint, const tl_body *body, const tl_instr *first,
                       const tl_instr *second, const char *lines);

/* Puts them right after `first`, outside the helpers that `second` is not in. */
void tl_insert_after(tl_hint *hint, const tl_instr *first, const tl_instr *second,
                     const char *lines);

/* The statement that does nothing but `instr`: its own, or the call of a helper that wraps it. NULL
 * if it shares its line, or stands in a helper that has other callers. */
const tl_place *tl_own_statement(const tl_program *program, const tl_body *body,
                                 const tl_instr *instr);
void tl_remove_statement(tl_hint *hint, const tl_place *statement);

/* Beside the statement of `region` that holds `instr`, in the function that `frame` calls. */
tl_spot tl_spot_within(const tl_body *body, const tl_instr *instr, const tl_region *region,
                       const tl_place *frame, bool is_after);
bool tl_is_inlined_twice(const tl_program *program, const tl_place *place);

/* The hint's edits, if it has any, and then the advice. The caller frees the hint's text. */
const char *tl_end_hint(tl_hint *hint, const char *advice);

/* The instruction that has the line of a loop's or a branch's statement. NULL for other regions,
 * and for the test of a `while`. */
const tl_instr *tl_header_of(const tl_body *body, const tl_region *region);
bool tl_region_contains(const tl_region *region, const tl_instr *instr);

#endif
