#include "rules/table.h"

#include <string.h>

/* Each group's rows are `tl_<name>_rules`, in <name>.c. The reference keeps this order. */
#define GROUPS(GROUP)                                                                              \
    GROUP(syntax, "Python in a kernel")                                                            \
    GROUP(variable, "Variables across branches and loops")                                         \
    GROUP(call, "Calls, helpers and annotations")                                                  \
    GROUP(function_body, "Python in vector and SIMT functions")                                    \
    /* Operands in general. */                                                                     \
    GROUP(operand, "Operands")                                                                     \
    GROUP(declaration, "Declarations of tiles")                                                    \
    GROUP(group, "Groups of tiles")                                                                \
    GROUP(tensor, "Tensors and pointers")                                                          \
    GROUP(transfer, "Loads and stores")                                                            \
    GROUP(vec_move, "Moves out of the vector buffer")                                              \
    GROUP(padding, "Padding")                                                                      \
    GROUP(feed, "Moves from L1")                                                                   \
    GROUP(product, "Matrix products")                                                              \
    GROUP(accumulator, "Out of the accumulator")                                                   \
    GROUP(convolution, "gemm and convolution")                                                     \
    GROUP(pipeline, "Pipelines")                                                                   \
    GROUP(elementwise, "Elementwise arithmetic")                                                   \
    GROUP(tile_cast, "Casts and quantisation of tiles")                                            \
    GROUP(reduction, "Reductions and sorting")                                                     \
    GROUP(rearrangement, "Fills and rearrangements")                                               \
    GROUP(scalar_call, "Scalar calls")                                                             \
    GROUP(debug_call, "Debug output")                                                              \
    GROUP(scarce_register, "Alignment, address and special registers")                             \
    GROUP(register, "Arithmetic on registers")                                                     \
    GROUP(register_cast, "Casts of registers")                                                     \
    GROUP(register_access, "Loads and stores of registers")                                        \
    GROUP(simt, "SIMT")                                                                            \
    GROUP(sync, "Synchronisation")                                                                 \
    GROUP(launch, "Launches")

#define DECLARE(name, title) extern const tl_rule tl_##name##_rules[];
#define ROW(name, title) {#name, title, tl_##name##_rules},

GROUPS(DECLARE)

const tl_rule_group tl_rule_groups[] = {GROUPS(ROW){0}};

const char *const tl_rule_source_names[TL_RULE_SOURCES] = {
    [TL_FROM_UNIT_TEST] = "unit test",
    [TL_FROM_FRONT_END] = "front end",
    [TL_FROM_CODE_GENERATOR] = "code generator",
    [TL_FROM_ISA] = "PTO-ISA",
    [TL_FROM_MANUAL] = "manual",
    [TL_FROM_REPORT] = "report",
};

const tl_rule *tl_rule_named(const char *id)
{
    for (const tl_rule_group *group = tl_rule_groups; group->name != NULL; group++)
        for (const tl_rule *rule = group->rules; rule->id != NULL; rule++)
            if (strcmp(rule->id, id) == 0)
                return rule;
    return NULL;
}
