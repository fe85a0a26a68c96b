#include "exec/exec.h"

#include "base/cancellation.h"

enum { CHECKPOINTS_PER_POLL = 8 };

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

bool tl_may_go_on(tl_core *core, const tl_instr *instr)
{
    tl_cancellation *cancellation = core->team->cancellation;
    if (core->team->on_caller)
        tl_ask_host(cancellation);
    return !tl_is_cancelled(cancellation) || tl_fail_cancelled(cancellation, core->report, tl_origin_on(core, instr));
}

tl_status tl_exec_checkpoint(tl_core *core, const tl_step *step)
{
    const tl_instr *instr = step->instr;
    if (++core->team->checkpoints % CHECKPOINTS_PER_POLL == 0 && !tl_may_go_on(core, instr))
        return TL_FAILED;
    return instr->own_exec(core, instr);
}

const tl_instr *tl_fault(tl_core *core, const tl_instr *instr, const char *code, const char *format,
                         ...)
{
    va_list args;
    va_start(args, format);
    tl_vfail(core->report, tl_origin_on(core, instr), code, format, args);
    va_end(args);
    return NULL;
}

void tl_find(tl_core *core, const tl_instr *instr, const char *code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tl_vfind(core->report, tl_origin_on(core, instr), code, format, args);
    va_end(args);
}
