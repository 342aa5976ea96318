/* Stands in for the hook's main.c, and adds to a tally often enough for several copies to collide. */
#include "../../tray_monitor/hook/c/hook.h"

void run_hook(int count, char **arguments) {
    (void)count, (void)arguments;
    if (!home_locate()) return;
    for (int mark = 0; mark < 2000; mark++) home_append("spool.lost", "", 1);
}
