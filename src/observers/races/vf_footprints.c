#include "observers/races/vf_footprints.h"

#include <string.h>

#include "observers/races/races.h"
#include "exec/exec.h"

static const tl_tile *tile_at(const tl_vf_footprints *all, const tl_core *core, uint32_t i)
{
    return core->slot[all->tiles->items[i].reg->index].handle;
}

void tl_vf_footprints_begin(tl_vf_footprints *all, const tl_core *core, const tl_value *tiles,
                            bool locks)
{
    *all = (tl_vf_footprints){.tiles = tiles,
                              .mutex_ids = locks ? tl_mutex_ids_in_list(core, tiles) : 0};
    tl_order_lock(core, TL_PIPE_V, all->mutex_ids);
}

/* A load takes a whole register however small its tile, and a mask drops the surplus later. So
 * what it reads past the end of its tile is in no race. */
static uint32_t end_of_tile_around(const tl_vf_footprints *all, const tl_core *core, size_t address)
{
    const tl_memory *buffer = &core->buffer[TL_VEC];
    size_t limit = 0;
    for (uint32_t i = 0; i < all->tiles->count; i++) {
        const tl_tile *tile = tile_at(all, core, i);
        tl_view room = tile->view;
        room.rows = tile->room_rows;
        room.cols = tile->room_cols;
        if (room.memory->space != TL_VEC || tl_view_is_empty(&room))
            continue;
        size_t first = (size_t)(room.data - buffer->base), end = first + tl_view_span(&room);
        if (first <= address && address < end && end > limit)
            limit = end;
    }
    return (uint32_t)(limit != 0 ? limit : buffer->size);
}

static bool hand_over(const tl_vf_footprints *all, tl_core *core, tl_vf_site *site)
{
    const tl_footprint *f = &site->band;
    tl_vf_span first_row = {(uint32_t)f->start, (uint32_t)(f->start + f->bytes)};
    tl_view view = tl_view_of_span(core, first_row);
    view.rows = (uint32_t)f->rows;
    view.pitch = f->pitch;
    site->band.rows = 0;
    memset(core->watch->has_raced, 0, sizeof core->watch->has_raced);
    return tl_check_use(core, &(tl_use){.instr = site->instr,
                                        .view = &view,
                                        .offset = f->start,
                                        .mutex_ids = all->mutex_ids,
                                        .operand = site->run.operand,
                                        .writes = site->run.writes});
}

static bool end_rows(const tl_vf_footprints *all, tl_core *core, tl_vf_site *site)
{
    tl_footprint *band = &site->band, rows = site->rows;
    site->rows.rows = 0;
    if (band->rows == rows.rows && band->pitch == rows.pitch &&
        band->start + band->bytes == rows.start) {
        band->bytes += rows.bytes;
        return true;
    }
    if (band->rows > 0 && !hand_over(all, core, site))
        return false;
    *band = rows;
    return true;
}

static bool take_as_row(tl_footprint *f, const tl_footprint *run)
{
    int64_t distance = run->start - f->start;
    if (run->bytes == f->bytes &&
        (f->rows == 1 ? distance > f->bytes : distance == f->rows * f->pitch)) {
        f->pitch = f->rows == 1 ? distance : f->pitch;
        f->rows++;
        return true;
    }
    return tl_footprint_covers(f, run);
}

static bool end_run(const tl_vf_footprints *all, tl_core *core, tl_vf_site *site)
{
    uint32_t end = site->run.end < site->limit ? site->run.end : site->limit;
    tl_footprint run = {site->run.first, end - site->run.first, 0, 1};
    if (site->rows.rows > 0 && take_as_row(&site->rows, &run))
        return true;
    if (site->rows.rows > 0 && !end_rows(all, core, site))
        return false;
    site->rows = run;
    return true;
}

static bool hand_over_all(const tl_vf_footprints *all, tl_core *core, tl_vf_site *site)
{
    return end_run(all, core, site) && end_rows(all, core, site) && hand_over(all, core, site);
}

bool tl_vf_start_run(tl_vf_footprints *all, tl_core *core, tl_vf_site *site, tl_vf_span span)
{
    if (!site->is_open) {
        *site = (tl_vf_site){.instr = site->instr, .is_open = true};
        *(all->last_open != NULL ? &all->last_open->next_open : &all->first_open) = site;
        all->last_open = site;
    } else if (!(span.writes == site->run.writes ? end_run : hand_over_all)(all, core, site)) {
        return false;
    }
    site->run = span;
    site->limit = span.writes ? UINT32_MAX : end_of_tile_around(all, core, span.first);
    return true;
}

bool tl_vf_footprints_end(tl_vf_footprints *all, tl_core *core)
{
    /* A scalar access in the function has had the locks meanwhile. */
    tl_order_lock(core, TL_PIPE_V, all->mutex_ids);
    for (tl_vf_site *site = all->first_open; site != NULL; site = site->next_open) {
        site->is_open = false;
        if (!hand_over_all(all, core, site))
            return false;
    }
    tl_order_unlock(core, TL_PIPE_V, all->mutex_ids);
    return true;
}
