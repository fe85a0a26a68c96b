/* Catches Ctrl-C during a launch, so that the launch can report the line that it was on. */
#ifndef TL_CLI_INTERRUPT_H
#define TL_CLI_INTERRUPT_H

#include <stdbool.h>

void interrupt_catch(void);
/* For tl_options.interrupted. */
bool interrupt_is_pending(void *context);
/* Raises SIGINT again if it was caught, so that a shell's loop stops too. */
void interrupt_pass_on(void);

#endif
