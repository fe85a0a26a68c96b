#include "events/findings.h"

tl_origin tl_origin_on(const tl_core *core, const tl_instr *instr)
{
    tl_origin origin = tl_origin_of(instr);
    if (core != NULL) {
        origin.core_kind = tl_core_kind_names[core->kind];
        origin.core_index = tl_core_index(core);
        origin.block = core->block;
    }
    return origin;
}

tl_status tl_fault(tl_core *core, const tl_instr *instr, const char *code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tl_vfail(core->report, tl_origin_on(core, instr), code, format, args);
    va_end(args);
    return TL_FAILED;
}

void tl_find(tl_core *core, const tl_instr *instr, const char *code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tl_vfind(core->report, tl_origin_on(core, instr), code, format, args);
    va_end(args);
}
