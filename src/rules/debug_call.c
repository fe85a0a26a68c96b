/* Rules for messages, assertions, dumps and the profiler's marks. */
#include <inttypes.h>
#include <string.h>

#include "ir/types.h"
#include "rules/checks.h"

#define FORMATTED "printf pto_assert*"

/* The call's format, which the verifier has matched with its values. */
static const char *format_of(const tl_judge *judge)
{
    int format = tl_operand_named(judge, "format_str");
    return tl_given(judge->instr, format) ? judge->instr->arg[format].text : "";
}

/* The letter of the conversion that starts at `percent`. */
static const char *letter_of(const char *percent)
{
    return percent + 1 + strspn(percent + 1, "-+ #.0123456789");
}

static void check_plain_conversions(const tl_judge *judge)
{
    for (const char *at = format_of(judge); (at = strchr(at, '%')) != NULL; at++)
        if (letter_of(at) != at + 1)
            tl_breach(judge, "the format has `%.*s`", (int)(letter_of(at) + 1 - at), at);
}

static void check_precisions(const tl_judge *judge)
{
    for (const char *at = format_of(judge); (at = strchr(at, '%')) != NULL; at++)
        if (letter_of(at)[-1] == '.')
            tl_breach(judge, "the format has `%.*s`", (int)(letter_of(at) + 1 - at), at);
}

static void check_signs(const tl_judge *judge)
{
    const tl_value *values = &judge->instr->arg[tl_operand_named(judge, "args")];
    const char *at = format_of(judge);
    for (uint32_t i = 0; (at = strchr(at, '%')) != NULL; i++, at++) {
        char letter = *letter_of(at);
        tl_dtype dtype = tl_declared_dtype(values->items[i].reg);
        bool is_signed = letter == 'd' || letter == 'i';
        if (letter != 'p' && tl_dtype_in(dtype, is_signed ? TL_UNSIGNED_INTS : TL_SIGNED_INTS))
            tl_breach(judge, "%%%c is given value %u, which is %s", letter, i + 1,
                      tl_dtype_name(dtype));
    }
}

static void check_dumped_space(const tl_judge *judge)
{
    const tl_tile_type *tile = tl_tile_named(judge, "data");
    if (tile == NULL || tile->space == TL_VEC)
        return;
    if (tile->space != TL_ACC || tl_type_named(judge, "workspace") == NULL)
        tl_breach(judge, "`%s` is in %s%s", tl_name_of(judge->instr, 0),
                  tl_space_names[tile->space],
                  tile->space == TL_ACC ? ", and there is no `workspace`" : "");
}

static void check_dumped_window(const tl_judge *judge)
{
    const tl_type *data = tl_type_named(judge, "data");
    const tl_value *offsets = &judge->instr->arg[tl_operand_named(judge, "offsets")];
    const tl_value *shapes = &judge->instr->arg[tl_operand_named(judge, "shapes")];
    for (uint32_t axis = 0; axis < offsets->count; axis++) {
        const tl_value *start = &offsets->items[axis], *length = &shapes->items[axis];
        int64_t extent = data->shape[axis];
        if (data->kind == TL_TILE)
            extent = axis == 0 ? data->tile->rows : data->tile->cols;
        int64_t least = length->reg->constant ? length->constant : 1;
        if (extent != TL_DYNAMIC && start->reg->constant && least > extent - start->constant)
            tl_breach(judge, "the window passes the %" PRId64 " elements of `%s` on axis %u",
                      extent, tl_name_of(judge->instr, 0), axis);
    }
}

static void check_workspace(const tl_judge *judge)
{
    const tl_type *workspace = tl_type_named(judge, "workspace");
    const tl_tile_type *tile = tl_tile_named(judge, "data");
    if (workspace == NULL || tile == NULL)
        return;
    int64_t elements = 1;
    for (int axis = 0; axis < workspace->rank; axis++)
        if (workspace->shape[axis] < 0 ||
            __builtin_mul_overflow(elements, workspace->shape[axis], &elements))
            return;
    if (elements < (int64_t)tile->rows * tile->cols)
        tl_breach(judge, "the workspace has %" PRId64 " elements, but `%s` is [%u, %u]", elements,
                  tl_name_of(judge->instr, 0), tile->rows, tile->cols);
}

enum { PIPE, ID };

static void check_stamped_pipe(const tl_judge *judge)
{
    static const unsigned lacks[TL_CORE_KINDS] = {
        [TL_VECTOR_CORE] = TL_BIT(TL_PIPE_M) | TL_BIT(TL_PIPE_MTE1) | TL_BIT(TL_PIPE_FIX),
        [TL_CUBE_CORE] = TL_BIT(TL_PIPE_V),
    };
    int64_t pipe = judge->instr->arg[PIPE].constant;
    if (pipe == TL_PIPE_ALL || (lacks[judge->core_kind] & TL_BIT(pipe)))
        tl_breach(judge, "a %s core has no pipe %s", tl_core_kind_names[judge->core_kind],
                  tl_pipe_names[pipe]);
}

static void check_stamp_id(const tl_judge *judge)
{
    if (tl_type_of(judge->instr, ID)->dtype == TL_BOOL)
        tl_breach(judge, "the id is a bool");
}

/* The first mark judges them all, which takes one pass. */
static void check_distinct_stamps(const tl_judge *judge)
{
    enum { IDS = 4096 };
    const tl_instr *first = judge->instr, *end = judge->body->code + judge->body->length;
    for (const tl_instr *before = first; before > judge->body->code; before--)
        if (before[-1].op == first->op && !before[-1].is_dropped)
            return;
    bool is_taken[IDS] = {0};
    for (tl_judge each = *judge; each.instr < end; each.instr++) {
        if (each.instr->op != first->op || each.instr->is_dropped)
            continue;
        int64_t id = each.instr->arg[ID].constant;
        if (is_taken[id])
            tl_breach(&each, "an earlier mark has the id %" PRId64 " too", id);
        is_taken[id] = true;
    }
}

const tl_rule tl_debug_call_rules[] = {
    {"format-conversion", FORMATTED, "A format has only %d, %i, %u, %x, %f and %p.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "debug_ops.py", .is_fatal = true},
    {"format-count", FORMATTED, "A format has one conversion for each value.", TL_INVALID_ARGUMENT,
     TL_ALWAYS, TL_FROM_FRONT_END, "debug_ops.py", .is_fatal = true},
    {"format-dtype", FORMATTED, "A value has a dtype that its conversion takes.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "debug_ops.py", .is_fatal = true},
    {"format-sign", FORMATTED,
     "%u and %x take no signed integer, not even an index, and %d no "
     "unsigned one.",
     TL_INVALID_VAL, TL_SINCE_2026_12, TL_FROM_FRONT_END, "debug_ops.py, printf.md", check_signs,
     .hint = "convert it with pl.astype"},
    {"format-flags", FORMATTED, "A conversion has no flags, width or precision.", TL_NOT_SUPPORTED,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "debug_ops.py, printf.md", check_plain_conversions},
    {"format-precision", FORMATTED, "A precision has digits.", TL_INVALID_VAL, TL_UNTIL_2026_08,
     TL_FROM_FRONT_END, "debug_ops.py", check_precisions},
    {"assert-condition", "pto_assert*", "The condition of an assertion is a bool.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "debug_ops.py", .is_fatal = true},

    {"dump-dtype", "dump_data", "The only 4-bit elements that can be dumped are E2M1 and E1M2.",
     TL_NOT_SUPPORTED, TL_SINCE_2026_12, TL_FROM_FRONT_END, "debug_ops.py", tl_check_dtypes, "data",
     TL_SCALAR_DTYPES | TL_BYTE_FLOATS | TL_DT(FP4E2M1) | TL_DT(FP4E1M2)},
    {"dump-space", "dump_data", "A dumped tile is in Vec, or in Acc with a `workspace`.",
     TL_NOT_SUPPORTED, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "debug_ops.py, dump_data.md",
     check_dumped_space},
    {"dump-workspace", "dump_data", "A workspace holds the whole tile, even for a window.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_MANUAL, "dump_data.md", check_workspace},
    {"dump-window-pair", "dump_data", "`offsets` and `shapes` are given together.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_FRONT_END, "debug_ops.py", .is_fatal = true},
    {"dump-window", "dump_data", "A constant window lies within the declared shape.",
     TL_INVALID_VAL, TL_SINCE_2026_12, TL_FROM_FRONT_END, "debug_ops.py", check_dumped_window},

    {"stamp-pipe", "mark_stamp", "A mark is on one pipe that its core has.", TL_INVALID_ARGUMENT,
     TL_SINCE_2026_12, TL_FROM_MANUAL, "mark_stamp.md", check_stamped_pipe},
    {"stamp-id", "mark_stamp", "The id of a mark is no bool.", TL_INVALID_TYPE, TL_SINCE_2026_12,
     TL_FROM_MANUAL, "mark_stamp.md", check_stamp_id},
    {"stamp-repeated", "mark_stamp",
     "On one kind of core each mark has its own id, also in a helper that is called twice.",
     TL_INVALID_ARGUMENT, TL_SINCE_2026_12, TL_FROM_MANUAL, "mark_stamp.md", check_distinct_stamps},
    {0},
};
