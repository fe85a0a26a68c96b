/* The rules about a pipeline's buffers, which need the code of both kinds of core. */
#ifndef TL_RULES_PIPELINE_BUFFERS_H
#define TL_RULES_PIPELINE_BUFFERS_H

#include "ir/program.h"

/* Adds to program->breaches, and sets program->overlaps_stages. */
void tl_judge_pipelines(tl_program *program);

#endif
