#include "ops/debug/output.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/cancellation.h"

void tl_add_location(tl_text *text, const tl_instr *instr, int loc)
{
    if (instr->arg[loc].constant != 0 && instr->place != NULL)
        tl_text_add(text, "[%s:%d] ", instr->place->file, instr->place->line);
}

bool tl_print(tl_core *core, const tl_step *step, tl_text *text)
{
    const tl_options *options = core->options;
    tl_meter *meter = &core->team->cancellation->meter;
    if (!text->failed && text->size > 0) {
        tl_meter_hide(meter, options);
        meter->is_mid_line = text->data[text->size - 1] != '\n';
    }
    if (text->failed) {
        tl_fail_out_of_memory(core->report);
    } else if (text->size > 0 && options->print != NULL) {
        options->print(options->context, text->data, text->size);
    } else if (text->size > 0) {
        (void)fwrite(text->data, 1, text->size, stdout);
        (void)fflush(stdout);
    }
    free(text->data);
    *text = (tl_text){0};
    return !core->report->failed &&
           tl_may_go_on(core, step->instr); /* The host may be slow to print. */
}
