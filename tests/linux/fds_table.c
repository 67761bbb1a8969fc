/* --fds and --maps where Linux has traps: namespaces, FIFOs, and names that pose as others. */
#include <fcntl.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "support/staging.h"

static void become_other_user(void)
{
    if (geteuid() == 0)
        as_other_user();
    prctl(PR_SET_DUMPABLE, 1);
}

/* Root is made to look as an ordinary user would; anyone else already does. */
static json_t *report_as_user(void (*arrange)(void), const char *options)
{
    if (geteuid() != 0)
        return REPORT(options, decimal(start_target(arrange)));
    require_root();
    return REPORT_AFTER(as_other_user, options, decimal(start_target(arrange)));
}

static void serve_in_a_new_network(void)
{
    place_fd(listen_loopback(5), 9);
    target_skips_unless(unshare(CLONE_NEWNET | (geteuid() == 0 ? 0 : CLONE_NEWUSER)) == 0);
    const int control = socket(AF_INET, SOCK_DGRAM, 0);
    target_skips_unless(
        ioctl(control, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) == 0);
    close(control);
    const int port = port_of(place_fd(listen_loopback(6), 10));
    shared_numbers[0] = port;
    place_fd(connect_loopback(port), 11);
    target_needs(poll(&(struct pollfd){10, POLLIN, 0}, 1, -1) == 1);
    place_fd(listen_unix("a b", 1), 12);
    become_other_user();
}

static void expect_the_new_network(json_t *report)
{
    const char *const server = format("127.0.0.1:%d", (int)shared_numbers[0]);
    EXPECT_TEXT(fd_row(report, 10), "local", server);
    EXPECT_INTEGER(fd_row(report, 10), "waiting_connections", 1);
    EXPECT_TEXT(fd_row(report, 11), "remote", server);
    EXPECT_TEXT(fd_row(report, 11), "state", "established");
    EXPECT_TEXT(fd_row(report, 12), "local", scratch_path("a b"));
    EXPECT_TEXT(fd_row(report, 12), "state", "listen");
    /* It belongs to the network that the target left. */
    EXPECT_TEXT(fd_row(report, 9), "kind", "tcp");
    cr_assert_str_eq(reason_at(fd_row(report, 9), "state"), "unsupported");
}

Test(linux_fds, root_sees_another_network_namespace_in_full)
{
    require_root();
    json_t *const report = REPORT("--fds", decimal(start_target(serve_in_a_new_network)));
    expect_the_new_network(report);
    EXPECT_INTEGER(fd_row(report, 10), "backlog", 6);
}

Test(linux_fds, a_user_sees_another_network_namespace_without_the_backlog)
{
    json_t *const report = report_as_user(serve_in_a_new_network, "-f");
    expect_the_new_network(report);
    cr_assert_str_eq(reason_at(fd_row(report, 10), "backlog"), "unsupported");
}

static void open_pathless_kinds(void)
{
    place_fd(epoll_create1(0), 10);
    place_fd(eventfd(0, 0), 11);
    target_needs(write(place_fd(memfd_create("cache", 0), 12), "x", 1) == 1);
    place_fd(socket(AF_NETLINK, SOCK_RAW, 0), 13);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *const name = decimal(getpid());
    strcpy(address.sun_path + 1, name);
    target_needs(bind(place_fd(socket(AF_UNIX, SOCK_DGRAM, 0), 14), (const void *)&address,
                      (socklen_t)(sizeof address.sun_family + 1 + strlen(name))) == 0);
    place_fd(create_filled("bad\xff", 1), 15);
}

Test(linux_fds, kinds_without_a_path_and_names_that_are_not_text)
{
    const pid_t pid = start_target(open_pathless_kinds);
    json_t *const report = REPORT("-af", decimal(pid));
    const char *const kinds[] = {"epoll", "eventfd", "memfd", "netlink", "unix"};
    for (int i = 0; i < 5; i++)
        EXPECT_TEXT(fd_row(report, 10 + i), "kind", kinds[i]);
    EXPECT_TEXT(fd_row(report, 14), "local", format("@%d", pid));
    EXPECT_TEXT(fd_row(report, 15), "path", scratch_path("bad\xEF\xBF\xBD"));
    EXPECT_INTEGER(report, "files.deleted_bytes", 0);
}

static void read_a_new_fifo(void)
{
    unlink(scratch_path("fifo"));
    target_needs(mkfifo(scratch_path("fifo"), 0600) == 0);
    place_fd(open(scratch_path("fifo"), O_RDONLY | O_NONBLOCK), 10);
}

static void write_the_fifo(void)
{
    place_fd(open(scratch_path("fifo"), O_WRONLY), 10);
}

Test(linux_fds, the_peer_of_a_fifo_has_the_same_file_and_not_just_the_same_path)
{
    const pid_t lonely = start_target(read_a_new_fifo);
    const pid_t reader = start_target(read_a_new_fifo);
    const pid_t writer = start_target(write_the_fifo);
    json_t *const row = fd_row(REPORT("--fds", decimal(writer)), 10);
    EXPECT_TEXT(row, "kind", "pipe");
    EXPECT_INTEGER(row, "peer_pid", reader);
    unlink(scratch_path("fifo"));
    EXPECT_INTEGER(fd_row(REPORT("--fds", decimal(reader)), 10), "peer_pid", writer);
    cr_assert(json_is_null(json_at(fd_row(REPORT("--fds", decimal(lonely)), 10), "peer_pid")));
}

static const char *const odd_names[] = {"gone", "x (deleted)", "a\nb", "c\\012d", "e  f "};

static void map_odd_names(void)
{
    become_other_user();
    for (int i = 0; i < 5; i++) {
        const int fd = place_fd(create_filled(odd_names[i], 1), 10 + i);
        target_needs(mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED);
    }
    target_needs(unlink(scratch_path("gone")) == 0);
}

static void expect_odd_names(json_t *report)
{
    for (int i = 0; i < 5; i++) {
        json_t *const row = row_with(report, "maps", "name", scratch_path(odd_names[i]));
        cr_assert_not_null(row, "%s in %s", odd_names[i], json_text(json_at(report, "maps"), 0));
        cr_assert_eq(flag_at(row, "deleted"), i == 0, "%s", odd_names[i]);
        EXPECT_TEXT(fd_row(report, 10 + i), "path", scratch_path(odd_names[i]));
        cr_assert_eq(flag_at(fd_row(report, 10 + i), "deleted"), i == 0);
    }
}

Test(linux_maps, ambiguous_names_are_settled_for_the_owner_and_for_root)
{
    json_t *const report = report_as_user(map_odd_names, "-fm");
    expect_odd_names(report);
    expect_odd_names(REPORT("-fm", decimal(integer_at(report, "process.pid"))));
}

static void share_memory_with_children(void)
{
    char *const shared =
        mmap(NULL, 4 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    memset(shared, 1, 4 * MIB);
    touch_memory(48 * MIB);
    for (int i = 0; i < 3; i++)
        fork_sleeper(NULL);
}

Test(linux_maps, totals_agree_with_the_kernel_and_shared_pages_count_once)
{
    const pid_t pid = start_target(share_memory_with_children);
    wait_for_state(pid, 'S');
    json_t *const report = REPORT("-am", "--tree", decimal(pid));
    EXPECT_INTEGER(report, "maps_total.virtual_bytes", integer_at(report, "memory.virtual_bytes"));
    cr_assert_float_eq(number_at(report, "maps_total.rss_bytes"),
                       number_at(report, "memory.rss_bytes"), 1.0 * MIB);
    cr_assert_not_null(row_with(report, "maps", "kind", "stack"));
    EXPECT_TEXT(report, "maps.0.kind", "anonymous");
    cr_assert_float_eq(number_at(report, "maps.0.pss_bytes"), 12.0 * MIB, 1.0 * MIB);
    cr_assert_geq(integer_at(row_with(report, "maps", "name", "[shared]"), "rss_bytes"), 4 * MIB);
    cr_assert_geq(integer_at(report, "tree_total.rss_bytes"), 4 * (48 * MIB));
    cr_assert_float_eq(number_at(report, "tree_total.pss_bytes"), 56.0 * MIB, 4.0 * MIB);
}
