#include "interrupt.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t pending;

static void note(int number) { pending = number; }

/* A second Ctrl-C kills the process. If SIGINT was ignored at the start, it stays ignored. */
void interrupt_catch(void)
{
    struct sigaction before, action = {.sa_handler = note, .sa_flags = SA_RESETHAND};

    sigemptyset(&action.sa_mask);
    if (sigaction(SIGINT, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(SIGINT, &action, NULL);
}

bool interrupt_is_pending(void *context)
{
    (void)context;
    return pending != 0;
}

void interrupt_pass_on(void)
{
    if (pending != 0) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, SIGINT);
        signal(SIGINT, SIG_DFL);
        pthread_sigmask(SIG_UNBLOCK, &only, NULL); /* Saving the JSON has blocked it. */
        raise(SIGINT);
    }
}
