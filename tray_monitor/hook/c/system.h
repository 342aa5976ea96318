/* What the hook needs from the operating system. linux.c and windows.c each implement all of it. */
#ifndef SYSTEM_H
#define SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_ARGUMENTS 16
#define MAX_ANCESTORS 12
#define MAX_VALUE_BYTES 256   /* Of an argument, a variable or a program's name. The rest is cut. */
#define INPUT_SILENCE_MS 3000 /* A caller that never closes stdin must not hold the hook for ever. */

/* Marks the `bin` folder of a data folder. A virtual environment has a `bin` too. */
#define DEPLOYED_MARKER "tray-monitor-hook.kind"

/* The system's entry point calls this, with UTF-8 arguments and without the program's name. */
void run_hook(int count, char **arguments);

/* This process */

typedef struct {
    uint64_t pid;
    uint64_t start;
    char name[MAX_VALUE_BYTES + 1];
} Ancestor;

extern const char PLATFORM[];

uint64_t wall_us(void);
uint64_t monotonic_us(void);
uint32_t own_pid(void);
size_t find_ancestors(Ancestor ancestors[MAX_ANCESTORS]); /* Nearest first. */
const char *variable(const char *name);                   /* NULL if unset. Valid until the next call. */
bool input_is_terminal(void);
size_t read_input(char *buffer, size_t capacity); /* 0 at the end, on an error and after too long a silence. */
void print(const char *text);

/* The data folder. Names are ASCII and relative to it. */

bool home_locate(void);
bool home_create(const char *folder); /* Also creates the data folder. */
bool home_is_locked(const char *name);
size_t home_read(const char *name, char *buffer, size_t capacity);
bool home_exists(const char *name);
uint64_t home_size(const char *name); /* 0 if it is missing. */
void home_append(const char *name, const char *data, size_t size);
void home_remove(const char *name);
/* Writes `draft`, then renames it to `name`, in place of any such file. A failure leaves no draft. */
bool home_publish(const char *draft, const char *name, const char *data, size_t size);

/* One connection to 127.0.0.1. Nothing waits past the deadline, which is on the monotonic clock. */

bool loopback_open(uint16_t port, uint64_t deadline_us);
void loopback_extend(uint64_t deadline_us);
bool loopback_send(const char *data, size_t size);
size_t loopback_receive(char *buffer, size_t capacity); /* 0 at the end, on an error and at the deadline. */
void loopback_close(void);

#endif
