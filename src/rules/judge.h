/* Applies the rules to a verified program, and words their breaches as findings. */
#ifndef TL_RULES_JUDGE_H
#define TL_RULES_JUDGE_H

#include "ir/bind.h"
#include "rules/table.h"

/* What a rule's check is given. The instruction's types have settled, and the body is indexed. */
typedef struct tl_judge {
    const tl_program *program;
    const tl_body *body;
    tl_core_kind core_kind;
    const tl_instr *instr;
    const tl_rule *rule;
    tl_report *report;
    tl_arena *arena; /* The program's. */
} tl_judge;

/* Fills program->breaches, which each launch then reports. False without memory. */
bool tl_judge_program(tl_program *program, tl_report *report);

/* Says how the instruction breaks the rule, in the author's names. The finding adds the rule's
 * condition and hint. */
void tl_breach(const tl_judge *judge, const char *format, ...) TL_PRINTF(2);

/* The same for a breach that only a launch shows. It does nothing if the rule does not hold in the
 * release `api`. */
void tl_report_breach(tl_report *report, tl_origin origin, const tl_rule *rule, tl_api api,
                      const char *format, ...) TL_PRINTF(5);

/* Whether a list such as a rule's `calls` has that name. */
bool tl_lists_name(const char *list, const char *name);

#endif
