/* system.h for Linux. */
#define _GNU_SOURCE
#include "hook.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

int main(int count, char **arguments) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    run_hook(count - 1, arguments + 1);
    return 0;
}

static size_t read_file(const char *path, char *buffer, size_t capacity) {
    int file = open(path, O_RDONLY | O_NONBLOCK); /* Opening a FIFO would block. */
    if (file < 0) return 0;
    ssize_t count = read(file, buffer, capacity);
    close(file);
    return count > 0 ? (size_t)count : 0;
}

static bool wait_for(int file, short event, int timeout_ms) {
    struct pollfd wanted = {.fd = file, .events = event};
    return poll(&wanted, 1, timeout_ms) > 0;
}

static bool write_all(int file, const char *data, size_t size) {
    while (size > 0) {
        ssize_t count = write(file, data, size);
        /* An answer can be longer than a pipe holds, and the agent may have made stdout non-blocking. */
        if (count < 0 && errno == EAGAIN && wait_for(file, POLLOUT, INPUT_SILENCE_MS)) continue;
        if (count <= 0) return false;
        data += count;
        size -= (size_t)count;
    }
    return true;
}

/* This process */

const char PLATFORM[] = "linux";

static uint64_t clock_us(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

uint64_t wall_us(void) { return clock_us(CLOCK_REALTIME); }

uint64_t monotonic_us(void) { return clock_us(CLOCK_MONOTONIC); }

uint32_t own_pid(void) { return (uint32_t)getpid(); }

/* `name_end` is the parenthesis that closes field 2 of /proc/PID/stat. */
static uint64_t stat_field(const char *name_end, int number) {
    const char *at = name_end;
    for (int field = 2; at && field < number; field++) at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

size_t find_ancestors(Ancestor ancestors[MAX_ANCESTORS]) {
    size_t count = 0;
    uint64_t pid = (uint64_t)getppid();
    while (pid > 0 && count < MAX_ANCESTORS) {
        char path_buffer[40], line[1024];
        Text path = TEXT_IN(path_buffer);
        add(&path, "/proc/");
        add_decimal(&path, pid);
        add(&path, "/stat");
        line[read_file(path.data, line, sizeof line - 1)] = '\0';
        /* The name may hold spaces and parentheses. */
        char *name_start = strchr(line, '('), *name_end = strrchr(line, ')');
        if (!name_start || !name_end) break;

        Ancestor *ancestor = &ancestors[count++];
        *ancestor = (Ancestor){.pid = pid, .start = stat_field(name_end, 22)};
        pid = stat_field(name_end, 4);
        *name_end = '\0';
        Text name = TEXT_IN(ancestor->name);
        add(&name, name_start + 1);
    }
    return count;
}

const char *variable(const char *name) { return getenv(name); }

bool input_is_terminal(void) { return isatty(STDIN_FILENO); }

size_t read_input(char *buffer, size_t capacity) {
    if (!wait_for(STDIN_FILENO, POLLIN, INPUT_SILENCE_MS)) return 0;
    ssize_t count = read(STDIN_FILENO, buffer, capacity);
    return count > 0 ? (size_t)count : 0;
}

void print(const char *text) { write_all(STDOUT_FILENO, text, strlen(text)); }

/* The data folder */

static char home[PATH_MAX];

/* A path that had to be cut becomes "", which names nothing. */
static char *join(char path[PATH_MAX], const char *folder, const char *name) {
    Text text = {path, PATH_MAX, 0};
    add(&text, folder);
    add(&text, "/");
    add(&text, name);
    if (text.size + 1 == PATH_MAX) path[0] = '\0';
    return path;
}

static bool locate_from_own_path(void) {
    char folder[PATH_MAX], marker[PATH_MAX];
    const char *program = (const char *)getauxval(AT_EXECFN);
    if (!program) return false;
    Text text = TEXT_IN(folder);
    add(&text, program[0] == '/' ? "" : "./");
    add(&text, program);
    *strrchr(folder, '/') = '\0';
    return access(join(marker, folder, DEPLOYED_MARKER), F_OK) == 0 && *join(home, folder, "..");
}

static bool locate_from_variable(const char *name, const char *below, bool must_be_absolute) {
    const char *folder = getenv(name);
    return folder && *folder && (!must_be_absolute || *folder == '/') && *join(home, folder, below);
}

bool home_locate(void) {
    return locate_from_own_path() || locate_from_variable("TRAY_MONITOR_HOME", ".", false) ||
           locate_from_variable("XDG_DATA_HOME", "TrayMonitor", true) ||
           locate_from_variable("HOME", ".local/share/TrayMonitor", false);
}

bool home_create(const char *folder) {
    char path[PATH_MAX];
    if (!*join(path, home, folder)) return false;
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

bool home_is_locked(const char *name) {
    char path[PATH_MAX];
    int file = open(join(path, home, name), O_RDONLY | O_NONBLOCK);
    if (file < 0) return false;
    /* Shared, so that hooks do not take one another for the collector. */
    bool locked = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    return locked;
}

size_t home_read(const char *name, char *buffer, size_t capacity) {
    char path[PATH_MAX];
    return read_file(join(path, home, name), buffer, capacity);
}

bool home_exists(const char *name) {
    char path[PATH_MAX];
    return access(join(path, home, name), F_OK) == 0;
}

uint64_t home_size(const char *name) {
    char path[PATH_MAX];
    struct stat status;
    return stat(join(path, home, name), &status) == 0 ? (uint64_t)status.st_size : 0;
}

static bool write_file(const char *path, int mode, const char *data, size_t size) {
    int file = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | mode, 0600);
    if (file < 0) return false;
    bool written = write_all(file, data, size);
    return close(file) == 0 && written;
}

void home_append(const char *name, const char *data, size_t size) {
    char path[PATH_MAX];
    write_file(join(path, home, name), O_APPEND, data, size);
}

void home_remove(const char *name) {
    char path[PATH_MAX];
    unlink(join(path, home, name));
}

bool home_publish(const char *draft, const char *name, const char *data, size_t size) {
    char draft_path[PATH_MAX], path[PATH_MAX];
    join(draft_path, home, draft);
    if (write_file(draft_path, O_EXCL, data, size) && rename(draft_path, join(path, home, name)) == 0) return true;
    unlink(draft_path);
    return false;
}

/* The connection */

static int connection = -1;
static uint64_t connection_deadline_us;

static bool connection_is_ready(short event) {
    uint64_t now = monotonic_us();
    return now < connection_deadline_us && wait_for(connection, event, (int)((connection_deadline_us - now) / 1000));
}

bool loopback_open(uint16_t port, uint64_t deadline_us) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    connection_deadline_us = deadline_us;
    connection = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (connection < 0) return false;
    return connect(connection, (struct sockaddr *)&address, sizeof address) == 0 || errno == EINPROGRESS;
}

void loopback_extend(uint64_t deadline_us) { connection_deadline_us = deadline_us; }

bool loopback_send(const char *data, size_t size) {
    while (size > 0) {
        ssize_t count = send(connection, data, size, 0);
        if (count < 0 && errno == EAGAIN && connection_is_ready(POLLOUT)) continue;
        if (count <= 0) return false;
        data += count;
        size -= (size_t)count;
    }
    return true;
}

size_t loopback_receive(char *buffer, size_t capacity) {
    ssize_t count = connection_is_ready(POLLIN) ? recv(connection, buffer, capacity, 0) : 0;
    return count > 0 ? (size_t)count : 0;
}

void loopback_close(void) {
    if (connection >= 0) close(connection);
}
