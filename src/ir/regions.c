#include "ir/regions.h"

static const char *const region_names[] = {[TL_VECTOR_FUNCTION] = "a vector function",
                                           [TL_SIMT_FUNCTION] = "SIMT code"};

static bool check_jumps(const tl_body *body, tl_report *report)
{
    for (const tl_instr *instr = body->code; instr < body->code + body->length; instr++) {
        int64_t target = !instr->is_dropped ? tl_target_of(instr) : -1;
        const tl_region *there =
            target >= 0 && target < body->length ? body->code[target].region : NULL;
        if ((target >= 0 || instr->op->family->returns) && there != instr->region)
            return tl_fail(report, tl_origin_of(instr), TL_INVALID_FORMAT,
                           "a jump crosses the bounds of %s",
                           region_names[(there != NULL ? there : instr->region)->kind]);
    }
    return true;
}

bool tl_find_regions(tl_program *program, const tl_body *body, tl_report *report)
{
    tl_region *open = NULL;
    for (uint32_t i = 0; i < body->length; i++) {
        tl_instr *instr = &body->code[i];
        const tl_family *family = instr->op->family;
        instr->region = open;
        if (family->opens != TL_NO_REGION) {
            if (open != NULL)
                return tl_fail(report, tl_origin_of(instr), TL_INVALID_FORMAT,
                               "`%s` cannot stand in %s", instr->name, region_names[open->kind]);
            instr->opened = open = tl_arena_alloc(&program->arena, sizeof *open);
            *open = (tl_region){family->opens, i};
        } else if (family->closes != TL_NO_REGION) {
            if (open == NULL || open->kind != family->closes)
                return tl_fail(report, tl_origin_of(instr), TL_INVALID_FORMAT,
                               "`%s` stands outside %s", instr->name, region_names[family->closes]);
            open->closer = i;
            open = NULL;
        }
    }
    if (open != NULL)
        return tl_fail(report, tl_origin_of(&body->code[open->opener]), TL_INVALID_FORMAT,
                       "%s starts here, but has no end", region_names[open->kind]);
    return check_jumps(body, report);
}
