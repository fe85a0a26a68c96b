#include "rules/judge.h"

#include <stdlib.h>
#include <string.h>

#include "ir/names.h"
#include "rules/pipeline_buffers.h"
#include "rules/suspicions.h"

static void add_breach(tl_report *report, tl_origin origin, const tl_rule *rule, const char *format,
                       va_list args)
{
    tl_text detail = {0}, hint = {0};
    tl_text_vadd(&detail, format, args);
    tl_text_add(&hint, "%s", rule->hint != NULL ? rule->hint : "");
    if (rule->releases != TL_ALWAYS)
        tl_text_add(&hint, "%sthe rule does not hold under TILELAB_API=%s",
                    hint.size > 0 ? "; " : "",
                    rule->releases == TL_SINCE_2026_12 ? "2026-08" : "2026-12");
    tl_evidence evidence = origin.evidence != NULL ? *origin.evidence : (tl_evidence){0};
    evidence.rule = tl_citation_of(rule);
    origin.evidence = &evidence;
    if (detail.failed || hint.failed)
        tl_fail_out_of_memory(report);
    else
        tl_note_finding(report, origin, TL_WILL_NOT_BUILD, "%s" TL_HINT "%s", detail.data,
                        hint.data);
    free(detail.data);
    free(hint.data);
}

void tl_breach(const tl_judge *judge, const char *format, ...)
{
    tl_origin origin = tl_origin_of(judge->instr);
    if (judge->instr->expanded_from != NULL)
        origin.op = judge->instr->expanded_from;
    va_list args;
    va_start(args, format);
    add_breach(judge->report, origin, judge->rule, format, args);
    va_end(args);
}

void tl_report_breach(tl_report *report, tl_origin origin, const tl_rule *rule, tl_api api,
                      const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (rule->releases & TL_BIT(api))
        add_breach(report, origin, rule, format, args);
    va_end(args);
}

bool tl_lists_name(const char *list, const char *name)
{
    while (*list != 0) {
        const char *rest = name;
        while (*list == *rest && *rest != 0) {
            list++;
            rest++;
        }
        if (*list == '*' || (*rest == 0 && (*list == ' ' || *list == 0)))
            return true;
        list += strcspn(list, " ");
        list += *list == ' ';
    }
    return false;
}

/* Those that check a call in the program's release. The list ends with NULL. */
static const tl_rule **rules_for(tl_program *program, const char *call)
{
    const tl_rule **found = NULL;
    size_t count = 0;
    for (const tl_rule_group *group = tl_rule_groups; group->name != NULL; group++) {
        for (const tl_rule *rule = group->rules; rule->id != NULL; rule++) {
            if (rule->check != NULL && (rule->releases & TL_BIT(program->api)) &&
                tl_lists_name(rule->calls, call)) {
                found = (const tl_rule **)tl_arena_extend(&program->arena, (void *)found, count,
                                                          sizeof *found);
                found[count++] = rule;
            }
        }
    }
    found = (const tl_rule **)tl_arena_extend(&program->arena, (void *)found, count, sizeof *found);
    found[count] = NULL;
    return found;
}

static void judge_instr(tl_program *program, tl_judge *judge, tl_names *rules_by_call)
{
    const tl_instr *instr = judge->instr;
    if (instr->op->family->cites_rule) {
        tl_report_breach(judge->report, tl_origin_of(instr), instr->plan, program->api, "%s",
                         instr->arg[1].text);
        return;
    }
    /* The slices and valid shapes that an expansion adds are not the author's. */
    if (instr->expanded_from != NULL && instr->op->family->run == NULL)
        return;
    tl_find_suspicions(instr, &program->suspicions);
    void **known = tl_names_at(rules_by_call, &program->arena, instr->name);
    if (*known == NULL)
        *known = (void *)rules_for(program, instr->name);
    for (const tl_rule *const *rule = (const tl_rule *const *)*known; *rule != NULL; rule++) {
        judge->rule = *rule;
        judge->rule->check(judge);
    }
}

bool tl_judge_program(tl_program *program, tl_report *report)
{
    tl_report *breaches = &program->breaches;
    tl_names rules_by_call = {0};
    for (int kind = 0; kind < TL_CORE_KINDS; kind++) {
        const tl_body *body = &program->body[kind];
        tl_judge judge = {program, body, (tl_core_kind)kind, .report = breaches,
                          .arena = &program->arena};
        for (uint32_t i = 0; i < body->length; i++) {
            judge.instr = &body->code[i];
            if (!judge.instr->is_dropped)
                judge_instr(program, &judge, &rules_by_call);
        }
    }
    tl_judge_pipelines(program);
    /* A line is compiled once for each kind of core, but its breach is one. */
    for (size_t i = 0; i < breaches->finding_count; i++)
        breaches->findings[i].diagnostic.count = 1;
    return !(breaches->failed || program->suspicions.failed) || tl_fail_out_of_memory(report);
}
