/* The table of rules, in groups. */
#ifndef TL_RULES_TABLE_H
#define TL_RULES_TABLE_H

#include "ir/rule.h"

/* A section of the reference's page. */
typedef struct tl_rule_group {
    const char *name;
    const char *title;
    const tl_rule *rules; /* Ends with a row that has no id. */
} tl_rule_group;

/* Ends with a group that has no name. */
extern const tl_rule_group tl_rule_groups[];
extern const char *const tl_rule_source_names[TL_RULE_SOURCES];

/* NULL if there is no such rule. */
const tl_rule *tl_rule_named(const char *id);

#endif
