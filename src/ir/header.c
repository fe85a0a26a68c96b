#include "ir/header.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/silence.h"
#include "ir/bind.h"
#include "ir/limits.h"
#include "ir/releases.h"

typedef struct declaration {
    tl_program *program;
    tl_reader *reader;
    tl_names *places;
    tl_instr *instr;
} declaration;

static bool check_arch(const declaration *d, const char *arch)
{
    static const char *const ascend_950[] = {"a5", "3510", "dav_3510", "ascend950"};
    static const char *const older[] = {"a2", "a3", "a2a3", "2201", "dav_2201"};
    for (size_t i = 0; i < sizeof ascend_950 / sizeof *ascend_950; i++)
        if (strcasecmp(arch, ascend_950[i]) == 0)
            return true;
    const char *reason = "is not supported: only the Ascend 950 is modelled";
    for (size_t i = 0; i < sizeof older / sizeof *older; i++)
        if (strcasecmp(arch, older[i]) == 0)
            reason = "is not supported: the Atlas A2 and A3 series lack these tile ops";
    return tl_fail(d->reader->report, tl_origin_of(d->instr), TL_NOT_SUPPORTED,
                   "arch \"%s\" %s" TL_HINT "leave arch out, or use arch=\"3510\"", arch, reason);
}

static bool declare_kernel(const declaration *d)
{
    enum { NAME, AUTO_MUTEX, ARCH, API, PADDED_ROWS, AI_CPU };
    const tl_value *arg = d->instr->arg;
    tl_program *program = d->program;
    if (program->name != NULL)
        return tl_bad_ir(d->reader, "the kernel is declared twice");
    program->name = arg[NAME].text;
    program->place = d->instr->place;
    program->auto_mutex = arg[AUTO_MUTEX].constant != 0;
    program->padded_rows = arg[PADDED_ROWS].constant != 0;
    program->on_ai_cpu = arg[AI_CPU].constant != 0;
    program->api = strcmp(arg[API].text, "2026-08") == 0 ? TL_API_2026_08 : TL_API_2026_12;
    if (program->api == TL_API_2026_12 && strcmp(arg[API].text, "2026-12") != 0)
        return tl_bad_ir(d->reader, "api must be \"2026-12\" or \"2026-08\"");
    return !tl_given(d->instr, ARCH) || check_arch(d, arg[ARCH].text);
}

static bool declare_place(const declaration *d)
{
    enum { ID, FILE_NAME, LINE, TEXT, CALLER, COMMENTS, START };
    const tl_value *arg = d->instr->arg;
    tl_arena *arena = d->reader->arena;
    if (arg[LINE].constant < 0 || arg[LINE].constant > INT_MAX)
        return tl_bad_ir(d->reader, "%s is no line number", arg[LINE].reg->name);
    tl_place *place = tl_arena_alloc(arena, sizeof *place);
    *place = (tl_place){arg[FILE_NAME].text, (int)arg[LINE].constant, arg[TEXT].text};
    int64_t start = tl_given(d->instr, START) ? arg[START].constant : place->line;
    if (start < 0 || start > place->line)
        return tl_bad_ir(d->reader, "the statement of line %d cannot start at line %s", place->line,
                         arg[START].reg->name);
    place->start = (int)start;
    if (tl_given(d->instr, CALLER)) {
        place->caller = *tl_names_at(d->places, arena, arg[CALLER].reg->name);
        if (place->caller == NULL)
            return tl_bad_ir(d->reader, "place %s is not declared", arg[CALLER].reg->name);
        place->ignored = place->caller->ignored;
    }
    int callers = 0;
    for (const tl_place *caller = place->caller; caller != NULL; caller = caller->caller)
        if (++callers > TL_MAX_CALLERS)
            return tl_over_limit(d->reader->report, d->instr->place, "a place", TL_MAX_CALLERS,
                                 "callers");
    *tl_names_at(d->places, arena, arg[ID].reg->name) = place;
    return !tl_given(d->instr, COMMENTS) ||
           tl_read_ignore_comments(arg[COMMENTS].text, place, d->reader->report);
}

static bool read_shape(const declaration *d, const tl_value *shape, tl_parameter *param)
{
    tl_origin origin = tl_origin_of(d->instr);
    if (shape->count < 1 || shape->count > TL_MAX_RANK)
        return tl_fail(d->reader->report, origin, TL_INVALID_SHAPE,
                       "tensor `%s` requires non-empty shape of at most %d dimensions, not %u",
                       param->public.name, TL_MAX_RANK, shape->count);
    param->type.rank = param->public.rank = (int)shape->count;
    for (uint32_t axis = 0; axis < shape->count; axis++) {
        int64_t extent = shape->items[axis].constant;
        if (extent < TL_DYNAMIC)
            return tl_fail(d->reader->report, origin, TL_INVALID_SHAPE,
                           "tensor `%s` has an extent of %" PRId64, param->public.name, extent);
        param->type.shape[axis] = param->public.shape[axis] = extent;
    }
    int64_t last = param->public.shape[shape->count - 1];
    param->public.in_nibbles = tl_dtype_in(param->public.dtype, TL_NIBBLES) &&
                               tl_release_defaults(d->program->api).counts_nibbles;
    return !param->public.in_nibbles || last == TL_DYNAMIC || last % 2 == 0 ||
           tl_fail(d->reader->report, origin, TL_INVALID_SHAPE,
                   "tensor `%s` has two elements in each byte, so its last extent must be even, "
                   "not %" PRId64,
                   param->public.name, last);
}

static bool declare_parameter(const declaration *d)
{
    enum { DTYPE, SHAPE, LAYOUT, TENSOR_DATATYPE, OUTPUT, POINTER_DATATYPE = DTYPE + 1 };
    static const tl_kind kinds[] = {[TL_PARAM_SCALAR] = TL_SCALAR,
                                    [TL_PARAM_TENSOR] = TL_TENSOR,
                                    [TL_PARAM_POINTER] = TL_POINTER};
    tl_program *program = d->program;
    const tl_instr *instr = d->instr;
    if (instr->result_count != 1 || instr->result[0]->name[0] == 0 ||
        instr->result[0]->assignments++ > 0)
        return tl_bad_ir(d->reader, "a parameter needs a name of its own");
    if (program->param_count == TL_MAX_PARAMETERS)
        return tl_over_limit(d->reader->report, instr->place, "the kernel", TL_MAX_PARAMETERS,
                             "parameters");

    program->params = tl_arena_extend(d->reader->arena, program->params, program->param_count,
                                      sizeof *program->params);
    tl_parameter *param = &program->params[program->param_count];
    tl_param_kind kind = (tl_param_kind)instr->op->kernel;
    tl_dtype dtype = (tl_dtype)instr->arg[DTYPE].constant;
    param->public = (tl_param){.name = instr->result[0]->name, .kind = kind, .dtype = dtype};
    param->type = (tl_type){
        .kind = kinds[kind], .dtype = dtype, .params = (uint64_t)1 << (program->param_count % 64)};
    param->place = instr->place;
    program->param_count++;
    int datatype = kind == TL_PARAM_TENSOR ? TENSOR_DATATYPE : POINTER_DATATYPE;
    if (kind != TL_PARAM_SCALAR && tl_given(instr, datatype))
        param->datatype = (tl_dtype)instr->arg[datatype].constant;
    if (kind != TL_PARAM_TENSOR)
        return true;
    param->type.layout = (tl_layout)instr->arg[LAYOUT].constant;
    param->is_output = instr->arg[OUTPUT].constant != 0;
    return read_shape(d, &instr->arg[SHAPE], param);
}

static const tl_family kernel_family = {.operands = {{"name", TL_STRING},
                                                     {"auto_mutex", TL_FIXED, "True"},
                                                     {"arch", TL_STRING, "None"},
                                                     {"api", TL_STRING, "\"2026-12\""},
                                                     {"padded_rows", TL_FIXED, "False"},
                                                     {"ai_cpu", TL_FIXED, "False"}}};

static const tl_family place_family = {.operands = {{"id", TL_FIXED},
                                                    {"file", TL_STRING},
                                                    {"line", TL_FIXED},
                                                    {"text", TL_STRING},
                                                    {"caller", TL_FIXED, "None"},
                                                    {"comments", TL_STRING, "None"},
                                                    {"start", TL_FIXED, "None"}}};

static const tl_family scalar_family = {
    .operands = {{"dtype", TL_DTYPE, .dtypes = TL_SCALAR_DTYPES}}};

static const tl_family pointer_family = {
    .operands = {{"dtype", TL_DTYPE}, {"datatype", TL_DTYPE | TL_KEYWORD, "None"}}};

static const tl_family tensor_family = {
    .operands = {{"dtype", TL_DTYPE},
                 {"shape", TL_FIXED | TL_LIST},
                 {"layout", TL_CHOICE, "Layout.ND", &tl_layout_enum},
                 {"datatype", TL_DTYPE | TL_KEYWORD, "None"},
                 {"output", TL_FIXED | TL_KEYWORD, "False"}}};

static const struct {
    tl_op op;
    bool (*declare)(const declaration *d);
} declarations[] = {
    {{"kernel", &kernel_family}, declare_kernel},
    {{"place", &place_family}, declare_place},
    {{"scalar", &scalar_family, TL_PARAM_SCALAR}, declare_parameter},
    {{"tensor", &tensor_family, TL_PARAM_TENSOR}, declare_parameter},
    {{"pointer", &pointer_family, TL_PARAM_POINTER}, declare_parameter},
};

bool tl_read_declaration(tl_program *program, tl_reader *reader, tl_names *places, tl_instr *instr)
{
    for (size_t i = 0; i < sizeof declarations / sizeof *declarations; i++) {
        if (strcmp(instr->name, declarations[i].op.name) == 0) {
            instr->op = &declarations[i].op;
            return tl_bind(reader, instr) && tl_check_operands(instr, reader->report) &&
                   declarations[i].declare(&(declaration){program, reader, places, instr});
        }
    }
    return tl_bad_ir(reader, "`%s` is no declaration" TL_HINT "code follows a line `core vector`",
                     instr->name);
}
