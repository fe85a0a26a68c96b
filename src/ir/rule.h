/* A rule of PyPTO's toolchain or launcher: a kernel that breaks it does not build, or does not
 * start. The rows are in src/rules, and docs/reference/rules.md is made from them. */
#ifndef TL_IR_RULE_H
#define TL_IR_RULE_H

#include "tilelab.h"

struct tl_judge;

/* The releases in which a rule holds. */
typedef enum tl_releases {
    TL_NO_RELEASE = 0, /* Of the empty row that ends a group. */
    TL_UNTIL_2026_08 = 1 << TL_API_2026_08,
    TL_SINCE_2026_12 = 1 << TL_API_2026_12,
    TL_ALWAYS = TL_UNTIL_2026_08 | TL_SINCE_2026_12,
} tl_releases;

/* The strongest kind of evidence for a rule. */
typedef enum tl_rule_source {
    TL_FROM_UNIT_TEST,
    TL_FROM_FRONT_END, /* The parser, the op builders and the launcher. */
    TL_FROM_CODE_GENERATOR,
    TL_FROM_ISA, /* An assertion in PTO-ISA's code for the A5. */
    TL_FROM_MANUAL,
    TL_FROM_REPORT, /* Someone met it on a device. */
    TL_RULE_SOURCES
} tl_rule_source;

typedef struct tl_rule {
    const char *id;
    /* The calls that it is about, separated by spaces. A last `*` in a name stands for any text. */
    const char *calls;
    const char *condition; /* What must hold, as a sentence. */
    const char *error;     /* The code of the exception that PyPTO raises, or that fits best. */
    tl_releases releases;
    tl_rule_source source;
    const char *evidence; /* The page, test or file that shows it. */

    /* Runs on each instruction that `calls` names, and calls tl_breach if that breaks the rule.
     * NULL where the front end, an op's verifier or the launch judges, and cites the rule's id. */
    void (*check)(const struct tl_judge *judge);
    const char *operands; /* For the shared checks of rules/checks.h: names, separated by spaces, */
    uint64_t allowed;     /* and a set. */

    const char *hint; /* How to mend the kernel, unless the condition says enough. */
    bool is_fatal;    /* tilelab cannot run such a kernel either, so a breach is an error. */
} tl_rule;

#endif
