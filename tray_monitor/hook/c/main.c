/* The hook: hands the event on stdin to the collector or to the spool, prints {} and exits 0. */
#include "hook.h"

void run_hook(int count, char **arguments) {
    if (!input_is_terminal()) { /* A person who runs it by hand has no event to give. */
        Envelope envelope;
        read_envelope(&envelope, count, arguments);
        if (home_locate() && !deliver(&envelope)) spool(&envelope);
    }
    print("{}");
}
