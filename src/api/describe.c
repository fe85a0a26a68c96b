/* The op schema as JSON, from which tools/generate.py writes the Python functions and reference. */
#include <stdlib.h>

#include "ir/bind.h"
#include "ops/ops.h"

static void add_field(tl_text *json, const char *key, const char *value)
{
    tl_text_add(json, ", \"%s\": ", key);
    if (value != NULL)
        tl_text_add_quoted(json, value);
    else
        tl_text_add(json, "null");
}

/* The names of the members of a set; a nameless member is left out. */
static void add_set(tl_text *json, const char *key, uint32_t set, const char *const names[32])
{
    const char *separator = "";
    tl_text_add(json, ", \"%s\": [", key);
    for (; set != 0; set &= set - 1) {
        if (names[__builtin_ctz(set)] != NULL) {
            tl_text_add(json, "%s\"%s\"", separator, names[__builtin_ctz(set)]);
            separator = ", ";
        }
    }
    tl_text_add(json, "]");
}

static void add_dtypes(tl_text *json, tl_dtype_set dtypes)
{
    const char *names[32] = {0};
    for (int dtype = 0; dtype < TL_DTYPE_COUNT; dtype++)
        names[dtype] = tl_dtypes[dtype].name;
    add_set(json, "dtypes", dtypes, names);
}

/* In the order of the bits of tl_kind and of the uses. */
static const char *const trait_names[32] = {
    "scalar",        "tile",
    "group",         "tile_type",
    "tensor",        "pointer",
    "array",         "string",
    "dtype",         "label",
    "choice",        "register",
    "mask_register", "alignment_register",
    "address",       [16] = "read",
    "write",         "whole",
    "constant",      "list",
    "or_list",       "variadic",
    "keyword",       "typed",
    "same_shape",
};

static void add_choices(tl_text *json, const tl_enum *choices)
{
    tl_text_add(json, ", \"choices\": {\"name\": \"%s\"", choices->name);
    add_field(json, "doc", choices->doc);
    tl_text_add(json, ", \"members\": [");
    for (const char *const *member = choices->members; *member != NULL; member++)
        tl_text_add(json, "%s\"%s\"", member != choices->members ? ", " : "", *member);
    tl_text_add(json, "]}");
}

static void add_operand(tl_text *json, const tl_operand *operand)
{
    tl_text_add(json, "{\"name\": \"%s\"", operand->name);
    add_set(json, "is", operand->is, trait_names);
    add_field(json, "default", operand->otherwise);
    add_field(json, "accepts", tl_kinds_phrase(operand->is, operand->choices).text);
    add_field(json, "spaces", tl_set_phrase(operand->spaces, tl_space_names).text);
    add_field(json, "layouts", tl_set_phrase(operand->layouts, tl_layout_names).text);
    add_dtypes(json, operand->dtypes);
    if (operand->choices != NULL)
        add_choices(json, operand->choices);
    tl_text_add(json, "}");
}

static void add_op(tl_text *json, const tl_op *op)
{
    const tl_family *family = op->family;
    tl_text_add(json, "{\"name\": \"%s\"", op->name);
    add_field(json, "doc", op->doc);
    add_field(json, "pipe", tl_pipe_names[family->pipe]);
    add_field(json, "result",
              family->result != TL_NO_KIND ? trait_names[__builtin_ctz(family->result)] : NULL);
    add_dtypes(json, op->dtypes);
    tl_text_add(json, ", \"operands\": [");
    for (const tl_operand *operand = family->operands;
         operand->name != NULL && !(operand->is & TL_IMPLICIT); operand++) {
        tl_text_add(json, "%s", operand != family->operands ? ", " : "");
        add_operand(json, operand);
    }
    tl_text_add(json, "]}");
}

char *tl_describe_language(void)
{
    tl_text json = {0};
    tl_text_add(&json, "{\"dtypes\": {");
    for (int dtype = TL_BOOL; dtype < TL_DTYPE_COUNT; dtype++)
        if (tl_dtype_in((tl_dtype)dtype, TL_ANY_DTYPE))
            tl_text_add(&json, "%s\"%s\": %u", dtype > TL_BOOL ? ", " : "", tl_dtypes[dtype].name,
                        tl_dtypes[dtype].bits);
    tl_text_add(&json, "}, \"buffer_bytes\": {");
    for (int space = 0; space < TL_DDR; space++)
        tl_text_add(&json, "%s\"%s\": %u", space > 0 ? ", " : "", tl_space_names[space],
                    tl_buffers[space].capacity);
    tl_text_add(&json, "}, \"groups\": [");
    const tl_op_group *groups = tl_kernel_language.groups;
    for (const tl_op_group *group = groups; group->name != NULL; group++) {
        tl_text_add(&json, "%s{\"name\": \"%s\"", group != groups ? ", " : "", group->name);
        add_field(&json, "title", group->title);
        tl_text_add(&json, ", \"ops\": [");
        for (const tl_op *op = group->ops; op->name != NULL; op++) {
            tl_text_add(&json, "%s", op != group->ops ? ", " : "");
            add_op(&json, op);
        }
        tl_text_add(&json, "]}");
    }
    tl_text_add(&json, "]}");
    if (!json.failed)
        return json.data;
    free(json.data);
    return NULL;
}
