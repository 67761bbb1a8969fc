/* --fds, on a process that opened known things. */
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/staging.h"

static void open_files(void)
{
    target_needs(lseek(place_fd(create_filled("data", 5000), 10), 1234, SEEK_SET) == 1234);
    place_fd(open(scratch_path("data"), O_RDONLY), 11);
    place_fd(open(scratch_path("data"), O_WRONLY), 12);
    place_fd(open(scratch_dir(), O_RDONLY), 100);
}

Test(fds_table, files_by_number_with_mode_size_and_offset)
{
    json_t *const report = REPORT("--fds", "--all", decimal(start_target(open_files)));
    const struct {
        int fd;
        const char *kind, *mode, *path;
    } expected[] = {
        {2, "device", "rw", "/dev/null"},        {10, "file", "rw", scratch_path("data")},
        {11, "file", "r", scratch_path("data")}, {12, "file", "w", scratch_path("data")},
        {100, "dir", "r", scratch_dir()},
    };
    cr_assert_eq(count_at(report, "fds"), 7);
    for (size_t i = 0; i < sizeof expected / sizeof *expected; i++) {
        json_t *const row = json_at(report, format("fds.%zu", i + 2));
        EXPECT_INTEGER(row, "fd", expected[i].fd);
        EXPECT_TEXT(row, "kind", expected[i].kind);
        EXPECT_TEXT(row, "mode", expected[i].mode);
        EXPECT_TEXT(row, "path", expected[i].path);
        cr_assert(json_is_null(json_at(row, "local")) && !flag_at(row, "deleted"));
    }
    EXPECT_INTEGER(fd_row(report, 10), "size_bytes", 5000);
    EXPECT_INTEGER(fd_row(report, 10), "offset_bytes", 1234);
    EXPECT_INTEGER(report, "files.regular", 3);
    EXPECT_INTEGER(report, "files.directories", 1);
    EXPECT_INTEGER(report, "files.devices", 3);
}

static void open_deleted_files(void)
{
    target_needs(dup2(place_fd(create_filled("gone", 3 * MIB), 10), 11) == 11);
    place_fd(create_filled("x (deleted)", MIB), 12);
    target_needs(unlink(scratch_path("gone")) == 0 && fsync(10) == 0);
}

Test(fds_table, a_deleted_file_counts_once_and_a_name_cannot_pose_as_one)
{
    json_t *const report = REPORT("--fds", "--all", decimal(start_target(open_deleted_files)));
    cr_assert(flag_at(fd_row(report, 10), "deleted") && flag_at(fd_row(report, 11), "deleted"));
    EXPECT_INTEGER(fd_row(report, 10), "size_bytes", 3 * MIB);
    cr_assert_not(flag_at(fd_row(report, 12), "deleted"));
    EXPECT_TEXT(fd_row(report, 12), "path", scratch_path("x (deleted)"));
    EXPECT_INTEGER(report, "files.deleted_bytes", 3 * MIB);
}

#define HOSTILE "a\nb\033[2J\t\"\xc2\x9b\xe2\x80\xae"

static void open_hostile_path(void)
{
    place_fd(create_filled(HOSTILE, 1), 10);
}

Test(fds_table, a_hostile_path_is_exact_in_json_and_harmless_in_text)
{
    const char *const pid = decimal(start_target(open_hostile_path));
    EXPECT_TEXT(fd_row(REPORT("--fds", pid), 10), "path", scratch_path(HOSTILE));
    const char *const text = PSTAT("--fds", pid).out;
    EXPECT_PART(line_holding(text, scratch_path("a")), "[2J");
    cr_assert(strpbrk(text, "\033\t") == NULL && !contains(text, "\xc2\x9b") &&
              !contains(text, "\xe2\x80\xae"));
}

static void open_internet_sockets(void)
{
    const int port = port_of(place_fd(listen_loopback(7), 10));
    shared_numbers[0] = port;
    shared_numbers[1] = port_of(place_fd(connect_loopback(port), 11));
    place_fd(accept(10, NULL, NULL), 12);
    target_needs(write(11, "hello", 5) == 5 && poll(&(struct pollfd){12, POLLIN, 0}, 1, -1) == 1);
    place_fd(connect_loopback(port), 13);
    target_needs(poll(&(struct pollfd){10, POLLIN, 0}, 1, -1) == 1 && dup2(10, 14) == 14);
    shared_numbers[2] = port_of(place_fd(bind_loopback(AF_INET, SOCK_DGRAM), 15));
    place_fd(socket(AF_INET, SOCK_STREAM, 0), 16);
}

Test(fds_table, tcp_and_udp_with_addresses_queues_and_backlog)
{
    json_t *const report = REPORT("--fds", "--all", decimal(start_target(open_internet_sockets)));
    const char *const server = format("127.0.0.1:%d", (int)shared_numbers[0]);
    const char *const client = format("127.0.0.1:%d", (int)shared_numbers[1]);
    for (int fd = 10; fd <= 14; fd += 4) {
        EXPECT_TEXT(fd_row(report, fd), "state", "listen");
        EXPECT_TEXT(fd_row(report, fd), "local", server);
        EXPECT_INTEGER(fd_row(report, fd), "waiting_connections", 1);
        EXPECT_INTEGER(fd_row(report, fd), "backlog", 7);
        cr_assert(json_is_null(json_at(fd_row(report, fd), "remote")));
    }
    EXPECT_TEXT(fd_row(report, 11), "local", client);
    EXPECT_TEXT(fd_row(report, 11), "remote", server);
    EXPECT_TEXT(fd_row(report, 12), "state", "established");
    EXPECT_TEXT(fd_row(report, 12), "remote", client);
    EXPECT_INTEGER(fd_row(report, 12), "receive_queue_bytes", 5);
    EXPECT_TEXT(fd_row(report, 15), "kind", "udp");
    EXPECT_TEXT(fd_row(report, 15), "local", format("127.0.0.1:%d", (int)shared_numbers[2]));
    EXPECT_TEXT(fd_row(report, 16), "kind", "tcp");
    EXPECT_INTEGER(report, "files.tcp", 6);
    EXPECT_INTEGER(report, "files.waiting_connections", 1);
    cr_assert_eq(count_at(report, "files.listening"), 1);
    EXPECT_TEXT(report, "files.listening.0", server);
}

static void listen_on_ipv6(void)
{
    shared_numbers[0] = port_of(place_fd(bind_loopback(AF_INET6, SOCK_STREAM), 10));
    target_needs(listen(10, 5) == 0);
}

Test(fds_table, an_ipv6_address_stands_in_brackets)
{
    json_t *const row = fd_row(REPORT("--fds", decimal(start_target(listen_on_ipv6))), 10);
    EXPECT_TEXT(row, "kind", "tcp");
    EXPECT_TEXT(row, "local", format("[::1]:%d", (int)shared_numbers[0]));
}

static void keep_far_ends(void)
{
    close(10);
    close(11);
    place_fd(connect_unix("socket"), 21);
}

static void share_ends_with_a_child(void)
{
    int ends[2];
    target_needs(pipe(ends) == 0);
    place_fd(ends[0], 20);
    place_fd(ends[1], 10);
    place_fd(listen_unix("socket", 3), 11);
    shared_numbers[0] = fork_sleeper(keep_far_ends);
    close(20);
    place_fd(accept(11, NULL, NULL), 12);
    target_needs(pipe(ends) == 0 && close(ends[0]) == 0);
    place_fd(ends[1], 13);
}

Test(fds_table, pipes_and_unix_sockets_name_the_other_end)
{
    const pid_t pid = start_target(share_ends_with_a_child);
    json_t *const parent = REPORT("--fds", decimal(pid));
    json_t *const child = REPORT("--fds", decimal(shared_numbers[0]));
    EXPECT_TEXT(fd_row(parent, 10), "kind", "pipe");
    EXPECT_TEXT(fd_row(parent, 10), "mode", "w");
    EXPECT_TEXT(fd_row(parent, 10), "peer_name", text_at(child, "process.name"));
    EXPECT_INTEGER(fd_row(parent, 10), "peer_pid", shared_numbers[0]);
    EXPECT_INTEGER(fd_row(child, 20), "peer_pid", pid);
    EXPECT_TEXT(fd_row(parent, 11), "state", "listen");
    EXPECT_TEXT(fd_row(parent, 11), "local", scratch_path("socket"));
    EXPECT_INTEGER(fd_row(parent, 11), "backlog", 3);
    EXPECT_INTEGER(fd_row(parent, 12), "peer_pid", shared_numbers[0]);
    EXPECT_TEXT(fd_row(child, 21), "kind", "unix");
    EXPECT_TEXT(fd_row(child, 21), "remote", scratch_path("socket"));
    EXPECT_INTEGER(fd_row(child, 21), "peer_pid", pid);
    cr_assert(json_is_null(json_at(fd_row(parent, 13), "peer_pid")));
}

Test(fds_table, tables_of_another_users_process_are_denied_not_empty)
{
    require_root();
    const char *const pid = decimal(start_target(NULL));
    json_t *const report = REPORT_AFTER(as_other_user, "--all", "--fds", "--maps", pid);
    const char *const keys[] = {"fds", "maps", "maps_total", "files.deleted_bytes", "files.tcp"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        cr_assert_str_eq(reason_at(report, keys[i]), "denied");
}
