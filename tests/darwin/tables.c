#include "darwin/simulated.h"

Test(tables, threads_are_busiest_first_and_their_times_are_not_ticks)
{
    simulate("");
    json_t *const report = REPORT("--threads", CLION);
    cr_assert_eq(count_at(report, "threads"), 125);
    expect(report, "threads.0.name=null threads.1.name=AWT-EventQueue-0 threads.1.state=sleeping "
                   "threads.1.mach_priority=31 threads.1.waits_on=null");
    double sum = 0;
    for (size_t i = 0; i < 125; i++) {
        const double seconds = number_at(report, format("threads.%zu.cpu_seconds", i));
        cr_expect_leq(seconds, number_at(report, format("threads.%zu.cpu_seconds", i - (i > 0))));
        sum += seconds;
    }
    cr_expect_float_eq(sum, 0.9 * 258.786, 0.01);
}

Test(tables, the_state_comes_from_the_threads_unless_it_is_stopped)
{
    simulate("");
    expect(REPORT("7014"), "process.state=running process.threads_running=1");
    expect(REPORT("7006"), "process.state=uninterruptible process.threads_sleeping=1");
    expect(REPORT("--threads", "7003"), "process.state=stopped threads.0.state=stopped");
}

Test(tables, descriptors_of_each_kind)
{
    static const char *const rows[][2] = {
        {"0", "kind=device mode=rw path=/dev/null size_bytes=null"},
        {"3", "kind=file mode=w size_bytes=123456 offset_bytes=123456 deleted=false"},
        {"4", "mode=r path=/Users/dev/index.db offset_bytes=4096"},
        {"5", "kind=dir path=/Users/dev/my~project"},
        {"7", "deleted=true size_bytes=2048"},
        {"8", "kind=pipe mode=w send_queue_bytes=100 peer_pid=62920 peer_name=fsnotifier"},
        {"9", "kind=kqueue"},
        {"10", "kind=shm path=/clion.shm size_bytes=65536"},
        {"11", "kind=tcp state=listen local=127.0.0.1:63342 remote=null waiting_connections=2 "
               "backlog=128"},
        {"12", "state=established local=192.0.2.10:50123 remote=198.51.100.7:443 "
               "receive_queue_bytes=300 send_queue_bytes=40"},
        {"13", "local=[2001:db8::1]:50124 remote=[2001:db8::2]:8443"},
        {"14", "kind=udp local=0.0.0.0:5353"},
        {"15", "kind=unix state=listen local=/tmp/clion.sock backlog=5"},
        {"16", "kind=unix state=established peer_pid=62921"},
        {"17", "kind=semaphore"},
        {"19", "kind=netpolicy"},
    };
    simulate("");
    json_t *const report = REPORT("--all", "--fds", CLION);
    cr_expect_eq(count_at(report, "fds"), 19);
    EACH (row, rows)
        expect_row(report, "fds", "fd", (*row)[0], (*row)[1]);
    expect(report, "files.regular=3 files.devices=4 files.tcp=3 files.unix=2 files.other=4 "
                   "files.deleted_bytes=2048 files.waiting_connections=2 "
                   "files.listening=[\"127.0.0.1:63342\",\"/tmp/clion.sock\"]");
    expect(REPORT("--fds", "62920"), "fds.3.mode=r fds.3.receive_queue_bytes=100 "
                                     "fds.3.peer_pid=62913");
    expect(REPORT("--fds", "7019"), "fds.3.absent.peer_pid=denied fds.4.local=[fe80::1]:123");
}

Test(tables, mappings_by_file_and_tag_say_what_is_left_out)
{
    static const char *const rows[][2] = {
        {CLION_PATH, "kind=file regions=2 virtual_bytes=2359296 rss_bytes=1179648 deleted=false"},
        {"MALLOC_TINY", "kind=heap rss_bytes=33554432 dirty_bytes=31457280 swap_bytes=8388608"},
        {"Stack", "kind=stack virtual_bytes=8388608"},
        {"Stack (no access)", "virtual_bytes=58720256 rss_bytes=0"},
        {"[shared library cache]", "virtual_bytes=4294967296 rss_bytes!unsupported"},
    };
    simulate("");
    json_t *const report = REPORT("--maps", CLION);
    EACH (row, rows)
        expect_row(report, "maps", "name", (*row)[0], (*row)[1]);
    expect(report, "maps.0.name=VM_ALLOCATE maps_total.regions=11 maps_total.rss_bytes=1265762304 "
                   "maps_total.swap_bytes=608174080");
    expect_text(text_at(report, "maps_total.note"), "shared library cache");
}

Test(tables, a_mapped_file_is_deleted_only_if_its_stat_says_so)
{
    simulate("");
    expect_row(REPORT("--maps", "7010"), "maps", "name", "/usr/local/bin/deleted-exe",
               "deleted=true");
    expect_row(REPORT("--maps", "7013"), "maps", "name", "/Users/dev/index.db", "deleted!failed");
}

Test(tables, the_family_total_is_a_lower_bound_without_root)
{
    const int64_t whole = CLION_FOOTPRINT;
    const int64_t readable = whole + whole / 100 + whole / 10 + whole / 50;
    simulate("");
    json_t *const report = REPORT("--tree", CLION);
    expect(report, "tree.1.name=launchd tree.1.depth=-1 tree.2.pid=62913 tree.2.depth=0 "
                   "tree.5.name=clang-tidy tree.5.depth=2 tree.6.absent.footprint_bytes=denied "
                   "tree_total.processes=5 tree_total.unreadable=1 tree_total.lower_bound=true");
    cr_expect_eq(integer_at(report, "tree_total.footprint_bytes"), readable);
    simulate("uid=0");
    cr_expect_eq(integer_at(REPORT("--tree", CLION), "tree_total.footprint_bytes"),
                 readable + whole / 100);
}

Test(tables, session_and_coalition_find_the_daemon)
{
    const char *const options[] = {"--tree=session", "--tree=cgroup"};
    simulate("");
    cr_expect_null(row_with(REPORT("--tree", CLION), "tree", "pid", "62930"));
    EACH (option, options) {
        json_t *const report = REPORT(*option, CLION);
        expect_row(report, "tree", "pid", "62930", "name=build-daemon ppid=1");
        expect(report, "tree_total.processes=6");
    }
}
