#include "support/staging.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { CUE = SHARED_NUMBERS - 1 };

const char *scratch_path(const char *name)
{
    return format("%s/%s", scratch_dir(), name);
}

int place_fd(int fd, int number)
{
    target_needs(fd >= 0 && dup2(fd, number) == number && (fd == number || close(fd) == 0));
    return number;
}

int create_filled(const char *name, int64_t bytes)
{
    /* Not one byte repeated, which a compressing file system would not store. */
    static uint32_t chunk[256 * KIB];
    for (uint32_t i = 1; i < sizeof chunk / sizeof *chunk && i <= bytes; i++)
        chunk[i] = chunk[i - 1] * 1664525 + 1013904223;
    const int fd = open(scratch_path(name), O_RDWR | O_CREAT | O_EXCL, 0644);
    target_needs(fd >= 0);
    for (ssize_t written = 0; bytes > 0; bytes -= written)
        target_skips_unless((written = write(fd, chunk, (size_t)(bytes < MIB ? bytes : MIB))) > 0);
    return fd;
}

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

int bind_loopback(int family, int type)
{
    const struct sockaddr_in four = loopback(0);
    const struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_addr = in6addr_loopback};
    const int fd = socket(family, type, 0);
    target_skips_unless((family == AF_INET ? bind(fd, (const void *)&four, sizeof four)
                                           : bind(fd, (const void *)&six, sizeof six)) == 0);
    return fd;
}

int listen_loopback(int backlog)
{
    const int fd = bind_loopback(AF_INET, SOCK_STREAM);
    target_needs(listen(fd, backlog) == 0);
    return fd;
}

/* -1 if nothing listens there. */
int connect_loopback(int port)
{
    const struct sockaddr_in address = loopback(port);
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(fd, (const void *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

int port_of(int fd)
{
    struct sockaddr_in6 address = {0}; /* both families keep the port in the same place */
    target_needs(getsockname(fd, (void *)&address, &(socklen_t){sizeof address}) == 0);
    return ntohs(address.sin6_port);
}

static struct sockaddr_un unix_address(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", scratch_path(name));
    return address;
}

int listen_unix(const char *name, int backlog)
{
    const struct sockaddr_un address = unix_address(name);
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    target_needs(bind(fd, (const void *)&address, sizeof address) == 0 && listen(fd, backlog) == 0);
    return fd;
}

int connect_unix(const char *name)
{
    const struct sockaddr_un address = unix_address(name);
    const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    target_needs(connect(fd, (const void *)&address, sizeof address) == 0);
    return fd;
}

pid_t fork_sleeper(void (*arrange)(void))
{
    int done[2];
    char byte = 0;
    target_needs(pipe(done) == 0);
    const pid_t child = fork();
    target_needs(child >= 0);
    if (child == 0) {
        close(done[0]);
        if (arrange != NULL)
            arrange();
        target_needs(write(done[1], &byte, 1) == 1 && close(done[1]) == 0);
        sleep_forever(NULL);
    }
    close(done[1]);
    if (read(done[0], &byte, 1) != 1)
        _exit(1); /* the child has told the test why */
    close(done[0]);
    return child;
}

const char *json_text(const json_t *json, size_t flags)
{
    char *const text = json_dumps(json, flags | JSON_ENCODE_ANY);
    const char *const kept = format("%s", text != NULL ? text : "missing");
    free(text);
    return kept;
}

json_t *row_of_id(json_t *report, const char *table, const char *column, int64_t id)
{
    json_t *const row = row_with(report, table, column, decimal(id));
    cr_assert_not_null(row, "no %s %lld in %s", column, (long long)id,
                       json_text(json_at(report, table), 0));
    return row;
}

json_t *fd_row(json_t *report, int fd)
{
    return row_of_id(report, "fds", "fd", fd);
}

size_t count_at(json_t *json, const char *path)
{
    cr_assert(json_is_array(json_at(json, path)), "%s is no array", path);
    return json_array_size(json_at(json, path));
}

const char *line_holding(const char *text, const char *part)
{
    const char *start = strstr(text, part);
    cr_assert_not_null(start, "no \"%s\" in: %s", part, text);
    while (start > text && start[-1] != '\n')
        start--;
    return format("%.*s", (int)strcspn(start, "\n"), start);
}

json_t *expect_finding(json_t *report, const char *id, const char *part)
{
    json_t *const row = finding(report, id);
    cr_assert_not_null(row, "no %s in %s", id, json_text(json_at(report, "findings"), 0));
    EXPECT_PART(text_at(row, "message"), part);
    cr_assert_gt(count_at(row, "fields"), 0);
    for (size_t i = 0; i < count_at(row, "fields"); i++) {
        const char *const key = text_at(row, format("fields.%zu", i));
        const json_t *const value = json_at(report, key);
        cr_assert(value != NULL && !json_is_null(value), "%s rests on %s, not shown", id, key);
    }
    return row;
}

void expect_no_findings(json_t *report)
{
    cr_assert_eq(count_at(report, "findings"), 0, "%s", json_text(json_at(report, "findings"), 0));
}

void await_cue(void)
{
    target_ready();
    while (shared_numbers[CUE] == 0)
        sleep_seconds(0.005);
}

void give_cue(void)
{
    shared_numbers[CUE] = 1;
}
