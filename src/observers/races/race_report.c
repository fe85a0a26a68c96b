#include "observers/races/race_report.h"

#include <inttypes.h>
#include <string.h>

#include "base/silence.h"
#include "ir/variables.h"
#include "observers/races/fixes.h"

static tl_origin origin_of(const tl_program *program, const tl_access *access)
{
    bool has_cube = program->body[TL_CUBE_CORE].present;
    int position = access->agent / TL_AGENTS_PER_CORE;
    bool on_cube = tl_kind_of_agent(program, access->agent) == TL_CUBE_CORE;
    int64_t index =
        has_cube && !on_cube ? (2 * (int64_t)access->block) + position - 1 : access->block;
    return (tl_origin){.place = access->instr->place,
                       .order = access->instr->order,
                       .core_kind = tl_core_kind_names[on_cube ? TL_CUBE_CORE : TL_VECTOR_CORE],
                       .core_index = index,
                       .block = access->block};
}

static const char *pipe_name(const tl_access *access)
{
    return tl_pipe_names[tl_pipe_of_agent(access->agent)];
}

static tl_phrase note_on(const tl_race *race, const tl_access *access)
{
    const tl_footprint *f = &access->footprint;
    int64_t start = f->start - race->memory->alias_offset;
    tl_phrase note = {""};
    tl_phrase_add(&note, "%s %s %s[0x%" PRIx64 ", 0x%" PRIx64 ")", pipe_name(access),
                  access->writes ? "writes" : "reads", race->memory->name, start < 0 ? 0 : start,
                  start + f->bytes < 0 ? 0 : start + f->bytes);
    if (f->rows > 1)
        tl_phrase_add(&note, ", %" PRId64 " rows 0x%" PRIx64 " apart", f->rows, f->pitch);
    const tl_register *counter = tl_counter_of(access->instr);
    if (counter != NULL && counter->name[0] != 0)
        tl_phrase_add(&note, ", at %s = %d", counter->name, access->turn);
    return note;
}

/* As "pl.load in turn 2". */
static tl_phrase actor_of(const tl_access *access)
{
    const tl_instr *instr = access->instr;
    const tl_register *counter = tl_counter_of(instr);
    tl_phrase actor = {""};
    int64_t turn = 0;
    if (tl_is_in(instr, TL_SIMT_FUNCTION))
        tl_phrase_add(&actor, "a SIMT thread");
    else
        tl_phrase_add(&actor, "%s%s", strncmp(instr->name, "vf.", 3) == 0 ? "" : "pl.",
                      instr->name);
    if (tl_turn_of(access, &turn))
        tl_phrase_add(&actor, " in turn %" PRId64, turn);
    else if (counter != NULL && counter->name[0] != 0)
        tl_phrase_add(&actor, " at %s = %d", counter->name, access->turn);
    return actor;
}

static tl_phrase summary_of(const tl_race *race)
{
    const tl_access *first = tl_first_of(race), *second = tl_second_of(race);
    tl_phrase summary = {""}, ours = tl_operand_phrase(second->instr, second->operand),
              theirs = tl_operand_phrase(first->instr, first->operand);
    if (race->by_cache_line) {
        tl_phrase_add(&summary,
                      "two cores write scalars into one 64-byte line of %s, and one's may be lost",
                      ours.text);
        return summary;
    }
    const char *does = "read", *done = "filled";
    if (second->writes) {
        does = first->writes ? "write" : "overwrite";
        done = first->writes ? "written" : "read";
    }
    tl_phrase_add(&summary, "%s may %s %s before %s has %s %s", actor_of(second).text, does,
                  ours.text, actor_of(first).text, done,
                  strcmp(ours.text, theirs.text) == 0 ? "it" : theirs.text);
    return summary;
}

static tl_phrase reason_for(const tl_race *race, tl_origin other)
{
    const tl_access *first = tl_first_of(race), *second = tl_second_of(race);
    tl_phrase why = {""};
    if (!tl_is_same_core(first, second)) {
        tl_phrase_add(&why, "%s %s core %" PRId64,
                      race->is_refill ? "no signal comes back from" : "nothing orders it with",
                      other.core_kind, other.core_index);
    } else if (first->agent == second->agent) {
        tl_phrase_add(&why, "two transfers on %s may land in either order", pipe_name(first));
    } else {
        tl_phrase_add(&why, "nothing orders %s before %s", pipe_name(first), pipe_name(second));
        if (first->has_mutex && second->has_mutex)
            tl_phrase_add(&why, race->memory->space == TL_DDR
                                    ? ", and global memory has no lock"
                                    : ": the tiles overlap, but share no mutex id");
    }
    return why;
}

bool tl_is_race_silenced(const tl_report *report, const tl_race *race, const tl_access *earlier,
                         bool one_core)
{
    return tl_is_silenced(report, tl_race_code(race->by_cache_line, one_core),
                          race->later.instr->place, earlier->instr->place);
}

static void count_under_cause(tl_report *report, const tl_race *race)
{
    const tl_cause *cause = race->cause;
    const char *code = tl_race_code(false, tl_is_same_core(&cause->first, &cause->second));
    const tl_place *place = cause->second.instr->place;
    if (place == tl_second_of(race)->instr->place)
        tl_count_again(report, (tl_origin){.place = place}, code);
    else
        tl_count_consequence(report, place, code);
}

void tl_report_race(tl_report *report, const tl_program *program, tl_causes *causes,
                    tl_core_clocks *own, const tl_race *race)
{
    if (race->cause != NULL) {
        count_under_cause(report, race);
        return;
    }
    const tl_access *first = tl_first_of(race), *second = tl_second_of(race);
    bool one_core = tl_is_same_core(first, second);
    const char *code = tl_race_code(race->by_cache_line, one_core);
    tl_origin origin = origin_of(program, second), other = origin_of(program, first);
    unsigned number = causes->count[false];
    origin.block = race->later.block; /* The one that found it, whichever side that is. */
    if (!race->by_cache_line)
        tl_add_cause(causes, own, race);
    if (tl_count_again(report, origin, code))
        return;

    tl_phrase why = reason_for(race, other), note = note_on(race, second),
              other_note = note_on(race, first);
    tl_hint hint = {.file = origin.place->file};
    if (one_core) {
        tl_side from = tl_side_of(program, first), to = tl_side_of(program, second);
        tl_fix_pipes(&hint, own->core, &from, &to);
    } else {
        tl_fix_cores(&hint, program, race, number);
    }
    int64_t shift = race->memory->alias_offset;
    origin.evidence = &(tl_evidence){.other = other,
                                     .note = note.text,
                                     .other_note = other_note.text,
                                     .why = why.text,
                                     .memory = race->memory->name,
                                     .first_byte = race->shared.first - shift,
                                     .end_byte = race->shared.end - shift};
    if (hint.text.failed)
        tl_fail_out_of_memory(report);
    else
        tl_note_finding(report, origin, code, "%s" TL_HINT "%s", summary_of(race).text,
                        hint.text.data);
    free(hint.text.data);
}
