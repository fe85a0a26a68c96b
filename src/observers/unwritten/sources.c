#include "observers/unwritten/sources.h"

#include "observers/unwritten/default_compact.h"

/* Once the table has this many entries, reads by one operand share an entry whatever their address.
 */
enum { NEARLY_FULL = 96 };

tl_source_id tl_source_id_of(tl_sources *sources, const tl_source *source)
{
    for (unsigned id = TL_FIRST_SOURCE; id < sources->count; id++) {
        const tl_source *known = &sources->at[id];
        if (known->instr != source->instr || known->operand != source->operand ||
            known->pitch != source->pitch || known->bits != source->bits)
            continue;
        if (sources->count >= NEARLY_FULL ||
            (known->core == source->core && known->first_byte == source->first_byte &&
             known->end_byte == source->end_byte))
            return (tl_source_id)id;
    }
    if (sources->count == TL_MOST_SOURCES)
        return TL_UNKNOWN_SOURCE;
    sources->at[sources->count] = *source;
    sources->at[sources->count].is_due_to_default =
        source->bits == 0 && source->memory->space != TL_DDR && tl_is_unwritten_by_default(source);
    return (tl_source_id)sources->count++;
}
