#include "observers/races/race_report.h"

#include <inttypes.h>
#include <string.h>

#include "base/silence.h"
#include "observers/races/clocks.h"

static bool is_on_cube(const tl_program *program, const tl_access *access)
{
    return program->body[TL_CUBE_CORE].present && access->agent < TL_AGENTS_PER_CORE;
}

static tl_origin origin_of(const tl_program *program, const tl_access *access)
{
    bool has_cube = program->body[TL_CUBE_CORE].present;
    int position = access->agent / TL_AGENTS_PER_CORE;
    bool on_cube = is_on_cube(program, access);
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
    return note;
}

static tl_phrase subject_of(const tl_access *access)
{
    tl_phrase name = {""};
    if (tl_given(access->instr, access->operand))
        tl_phrase_add(&name, "`%s`", tl_name_of(access->instr, access->operand));
    else
        tl_phrase_add(&name, "%s", tl_operand_of(access->instr, access->operand)->name);
    return name;
}

static tl_phrase summary_of(const tl_race *race)
{
    const tl_access *earlier = &race->earlier, *later = &race->later;
    tl_phrase summary = {""}, ours = subject_of(later), theirs = subject_of(earlier);
    const char *first = earlier->instr->name, *second = later->instr->name;
    if (race->by_cache_line) {
        tl_phrase_add(&summary,
                      "two cores write scalars into one 64-byte line of %s, and one's may be lost",
                      ours.text);
        return summary;
    }
    if (strcmp(ours.text, theirs.text) == 0)
        strcpy(theirs.text, "it");
    if (!later->writes)
        tl_phrase_add(&summary, "pl.%s may read %s before pl.%s has filled %s", second, ours.text,
                      first, theirs.text);
    else
        tl_phrase_add(&summary, "pl.%s may %s %s before pl.%s has %s %s", second,
                      earlier->writes ? "write" : "overwrite", ours.text, first,
                      earlier->writes ? "written" : "read", theirs.text);
    return summary;
}

static bool allows_no_line_before(const tl_place *place)
{
    const char *text = place->text != NULL ? place->text + strspn(place->text, " \t") : "";
    static const char *const openings[] = {"while ", "elif ", "else:"};
    for (size_t i = 0; i < sizeof openings / sizeof *openings; i++)
        if (strncmp(text, openings[i], strlen(openings[i])) == 0)
            return true;
    return false;
}

/* Whether the line alone shows that its statement goes on at that side. */
static bool splits_a_statement(const tl_place *place, bool after)
{
    int depth = 0;
    char last = '\0';
    for (const char *c = place->text; c != NULL && *c != '\0' && *c != '#'; c++) {
        depth += (strchr("([{", *c) != NULL) - (strchr(")]}", *c) != NULL);
        if (*c != ' ')
            last = *c;
    }
    return depth > 0 ? after : depth < 0 || last == ',';
}

/* Just before the later op is right on every path, also when the earlier one is of a past turn.
 * But the line before a `while`, `elif` or `else` is not always the one that runs before it. */
static void add_position(tl_text *hint, const tl_race *race)
{
    const tl_place *first = race->earlier.instr->place, *second = race->later.instr->place;
    bool same_file = strcmp(first->file, second->file) == 0;
    bool adjacent = first->line + 1 == second->line && first->caller == second->caller &&
                    same_file && !race->later.instr->is_target;
    bool after = adjacent || allows_no_line_before(second);
    const tl_place *place = after ? first : second;
    tl_text_add(hint, "insert %s %sline %d", after ? "after" : "before",
                splits_a_statement(place, after) ? "the whole statement at " : "", place->line);
    if (after && !same_file)
        tl_text_add(hint, " of %s", first->file);
}

/* Not every pair of the cube's pipes has flags. */
static bool has_flags(tl_pipe from, tl_pipe to, bool on_cube)
{
    static const unsigned lacking[TL_PIPE_ALL] = {
        [TL_PIPE_MTE1] = TL_BIT(TL_PIPE_S),
        [TL_PIPE_MTE3] = TL_BIT(TL_PIPE_M) | TL_BIT(TL_PIPE_FIX),
        [TL_PIPE_M] = TL_BIT(TL_PIPE_MTE3),
        [TL_PIPE_S] = TL_BIT(TL_PIPE_MTE1) | TL_BIT(TL_PIPE_M) | TL_BIT(TL_PIPE_FIX),
    };
    return !on_cube || !(lacking[from] & TL_BIT(to));
}

static void advise_on_pipes(const tl_program *program, const tl_race *race, tl_phrase *why,
                            tl_text *hint)
{
    tl_pipe from = tl_pipe_of_agent(race->earlier.agent), to = tl_pipe_of_agent(race->later.agent);
    bool on_cube = is_on_cube(program, &race->later);
    unsigned free_ids =
        ~program->body[on_cube ? TL_CUBE_CORE : TL_VECTOR_CORE].flags_used[from][to] &
        (TL_BIT(TL_FLAG_IDS) - 1);
    add_position(hint, race);
    if (from == to) {
        tl_phrase_add(why, "two transfers on %s may land in either order", tl_pipe_names[to]);
        tl_text_add(hint, "\n    pl.system.bar_%s()", to == TL_PIPE_MTE2 ? "mte2" : "mte3");
        return;
    }
    tl_phrase_add(why, "nothing orders %s before %s", tl_pipe_names[from], tl_pipe_names[to]);
    if (race->earlier.mutex_ids != 0 && race->later.mutex_ids != 0)
        tl_phrase_add(why, race->memory->space == TL_DDR
                               ? ", and global memory has no lock"
                               : ": the tiles overlap, but share no mutex id");
    if (free_ids == 0 || !has_flags(from, to, on_cube)) {
        tl_text_add(hint, "\n    pl.system.bar_all()");
        return;
    }
    for (int half = 0; half < 2; half++)
        tl_text_add(hint,
                    "\n    pl.system.sync_%s(set_pipe=pl.PipeType.%s, wait_pipe=pl.PipeType.%s, "
                    "event_id=%d)",
                    half == 0 ? "src" : "dst", tl_pipe_names[from], tl_pipe_names[to],
                    __builtin_ctz(free_ids));
}

static bool is_by_thread(const tl_access *access)
{
    return tl_is_in(access->instr, TL_SIMT_FUNCTION);
}

static void advise_on_cores(const tl_program *program, const tl_race *race, tl_text *hint)
{
    const tl_access *earlier = &race->earlier, *later = &race->later;
    int cubes = is_on_cube(program, earlier) + is_on_cube(program, later);
    unsigned free_ids = ~program->events_used & (TL_BIT(TL_EVENT_IDS) - 1);
    if (race->by_cache_line) {
        tl_text_add(hint, "keep the cores' elements 64 bytes apart, or write them with pl.store");
    } else if (is_by_thread(earlier) && is_by_thread(later)) {
        tl_text_add(hint, "give each block elements of its own, by pl.simt.block_idx(), or make "
                          "both accesses atomic; a SIMT kernel can also put "
                          "pl.simt.this_grid().sync() between them");
    } else if (earlier->block != later->block) {
        static const char *const gathered[] = {"AIV_ONLY", "MIX", "AIC_ONLY"};
        tl_text_add(
            hint,
            "give each block bytes of its own, by pl.get_block_idx()%s; or put between the two "
            "accesses%s"
            "\n    pl.system.sync_all(core_type=pl.SyncCoreType.%s)",
            earlier->writes && later->writes ? ", or add with atomic=pl.AtomicType.AtomicAdd" : "",
            cubes == 1 ? ", in both sections" : "", gathered[cubes]);
    } else {
        const char *mode = cubes > 0 ? "" : ", sync_mode=pl.CrossCoreSyncMode.INTER_SUBBLOCK";
        int id = free_ids != 0 ? __builtin_ctz(free_ids) : 0;
        tl_text_add(hint,
                    "signal after the access that should be first, and wait before the other, on "
                    "both vector cores. If line %d is first:"
                    "\n    pl.system.set_cross_core(pipe=pl.PipeType.%s, event_id=%d%s)"
                    "\n    pl.system.wait_cross_core(pipe=pl.PipeType.%s, event_id=%d%s)",
                    earlier->instr->place->line, pipe_name(earlier), id, mode, pipe_name(later), id,
                    mode);
    }
}

static const char *code_of(bool by_cache_line, bool one_core)
{
    if (by_cache_line)
        return TL_CACHE_LINE_RACE;
    return one_core ? TL_PIPE_RACE : TL_CORE_RACE;
}

bool tl_is_race_silenced(const tl_report *report, const tl_race *race, const tl_access *earlier,
                         bool one_core)
{
    return tl_is_silenced(report, code_of(race->by_cache_line, one_core), race->later.instr->place,
                          earlier->instr->place);
}

void tl_report_race(tl_report *report, const tl_program *program, const tl_race *race)
{
    const tl_access *earlier = &race->earlier, *later = &race->later;
    bool one_core = earlier->block == later->block &&
                    earlier->agent / TL_AGENTS_PER_CORE == later->agent / TL_AGENTS_PER_CORE;
    const char *code = code_of(race->by_cache_line, one_core);
    tl_origin origin = origin_of(program, later), other = origin_of(program, earlier);
    if (tl_count_again(report, origin, code))
        return;

    tl_phrase why = {""}, note = note_on(race, later), other_note = note_on(race, earlier);
    tl_text hint = {0};
    if (one_core) {
        advise_on_pipes(program, race, &why, &hint);
    } else {
        tl_phrase_add(&why, "nothing orders it with %s core %" PRId64, other.core_kind,
                      other.core_index);
        advise_on_cores(program, race, &hint);
    }
    int64_t shift = race->memory->alias_offset;
    origin.evidence = &(tl_evidence){.other = other,
                                     .note = note.text,
                                     .other_note = other_note.text,
                                     .why = why.text,
                                     .memory = race->memory->name,
                                     .first_byte = race->shared.first - shift,
                                     .end_byte = race->shared.end - shift};
    if (hint.failed)
        tl_fail_out_of_memory(report);
    else
        tl_note_finding(report, origin, code, "%s" TL_HINT "%s", summary_of(race).text, hint.data);
    free(hint.data);
}
