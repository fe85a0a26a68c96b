/* Checks a launch's arguments against the parameters. */
#ifndef TL_API_ARGUMENTS_H
#define TL_API_ARGUMENTS_H

#include "vm/launch.h"

/* `binding` points into itself, so it must stay where it is. */
bool tl_bind_argument(const tl_parameter *param, const tl_arg *arg, tl_binding *binding,
                      tl_report *report);

#endif
