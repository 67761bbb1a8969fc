/* --threads: what each thread waits on, in words. */
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "support/staging.h"

static json_t *threads_at_rest(pid_t pid)
{
    WAIT_UNTIL(strcmp(PSTAT("-o", "process.state", decimal(pid)).out, "sleeping\n") == 0);
    if (read_text(format("/proc/%d/syscall", pid)) == NULL)
        cr_skip_test("needs /proc/PID/syscall");
    return REPORT("--threads", decimal(pid));
}

static const char *wait_of(json_t *report, const char *name)
{
    return text_at(row_with(report, "threads", "name", name), "waits_on");
}

static const struct {
    const char *name, *words;
} waiters[] = {
    {"reader", "read from fd 10 (pipe)"},     {"writer", "write to fd 11 (pipe)"},
    {"acceptor", "accept on fd 12 (socket)"}, {"日本語", "epoll"},
    {"e\xcc\x81\xf0\x9f\x98\x80", "poll"},    {"a) \\ \n\033", "nanosleep"},
};

static void *wait_as_told(void *argument)
{
    static char bytes[4 * MIB];
    const intptr_t kind = (intptr_t)argument;
    prctl(PR_SET_NAME, waiters[kind].name);
    const long result = kind == 0   ? read(10, bytes, 1)
                        : kind == 1 ? write(11, bytes, sizeof bytes)
                        : kind == 2 ? accept(12, NULL, NULL)
                        : kind == 3 ? epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1)
                        : kind == 4 ? poll(NULL, 0, -1)
                                    : (long)sleep(600);
    _exit((int)result);
}

static void start_waiters(void)
{
    for (int end = 0; end < 2; end++) {
        int ends[2];
        target_needs(pipe(ends) == 0);
        place_fd(ends[end], 10 + end);
    }
    place_fd(listen_unix("socket", 1), 12);
    for (intptr_t kind = 0; kind < 6; kind++)
        start_thread(wait_as_told, (void *)kind);
}

Test(linux_threads, each_wait_is_told_in_words)
{
    json_t *const report = threads_at_rest(start_target(start_waiters));
    for (size_t i = 0; i < sizeof waiters / sizeof *waiters; i++)
        cr_assert_str_eq(wait_of(report, waiters[i].name), waiters[i].words);
}

static void wait_in_accept(void)
{
    const int listener = listen_unix("lone", 1);
    target_ready();
    accept(listener, NULL, NULL);
}

Test(linux_threads, the_number_that_a_waiting_accept_has_reserved_is_no_open_descriptor)
{
    const pid_t pids[] = {start_target(wait_in_accept), start_target(start_waiters)};
    const int64_t open[] = {4, 9};
    for (size_t i = 0; i < 2; i++) {
        EXPECT_INTEGER(threads_at_rest(pids[i]), "files.open", open[i]);
        EXPECT_INTEGER(REPORT("-o", "files.open", decimal(pids[i])), "files.open", open[i]);
    }
}

static void use_utf8(void)
{
    setenv("LC_ALL", "C.UTF-8", 1);
}

Test(linux_threads, wide_and_combining_characters_keep_the_columns_aligned)
{
    const pid_t pid = start_target(start_waiters);
    threads_at_rest(pid);
    const char *const text = strstr(PSTAT_AFTER(use_utf8, "-t", decimal(pid)).out, "TID");
    cr_assert(text != NULL && !contains(text, "\033"));
    /* By how many bytes each name is longer than it is wide. */
    const ptrdiff_t surplus[] = {[3] = 9 - 6, [4] = 7 - 3};
    const char *const plain = line_holding(text, "reader");
    for (size_t i = 3; i <= 4; i++) {
        const char *const line = line_holding(text, waiters[i].name);
        cr_assert_eq(strstr(line, waiters[i].words) - line - surplus[i],
                     strstr(plain, "read from") - plain, "%s", text);
    }
}

static pthread_mutex_t locks[3] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                   PTHREAD_MUTEX_INITIALIZER};
static pthread_cond_t work_to_do = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both_hold_one;

static void *lock_crosswise(void *argument)
{
    const intptr_t own = (intptr_t)argument;
    prctl(PR_SET_NAME, own == 0 ? "left" : "right");
    pthread_mutex_lock(&locks[own]);
    pthread_barrier_wait(&both_hold_one);
    pthread_mutex_lock(&locks[1 - own]);
    return NULL;
}

static void *wait_for_work(void *unused)
{
    prctl(PR_SET_NAME, "pool");
    pthread_mutex_lock(&locks[2]);
    pthread_cond_timedwait(&work_to_do, &locks[2], &(struct timespec){time(NULL) + 600, 0});
    return unused;
}

static void deadlock_beside_a_pool(void)
{
    shared_numbers[0] = (intptr_t)&locks[0];
    shared_numbers[1] = (intptr_t)&locks[1];
    pthread_barrier_init(&both_hold_one, NULL, 2);
    start_thread(lock_crosswise, (void *)0);
    start_thread(lock_crosswise, (void *)1);
    start_thread(wait_for_work, NULL);
}

Test(linux_threads, futexes_tell_a_deadlock_from_an_idle_pool_and_no_more_is_claimed)
{
    json_t *const report = threads_at_rest(start_target(deadlock_beside_a_pool));
    for (int own = 0; own < 2; own++) {
        const char *const words = wait_of(report, own == 0 ? "left" : "right");
        EXPECT_PART(words, "no timeout");
        const int64_t offset =
            strtoll(words + strlen("futex "), NULL, 16) - shared_numbers[1 - own];
        cr_assert(offset >= 0 && offset < (int64_t)sizeof *locks, "%s", words);
    }
    EXPECT_PART(wait_of(report, "pool"), "with a timeout");
    expect_no_findings(report);
}

Test(linux_threads, another_users_threads_are_listed_with_their_waits_denied)
{
    require_root();
    const pid_t pid = start_target(start_waiters);
    threads_at_rest(pid);
    json_t *const report = REPORT_AFTER(as_other_user, "--threads", decimal(pid));
    json_t *const row = row_with(report, "threads", "name", "writer");
    cr_assert_gt(number_at(row, "cpu_seconds"), 0);
    cr_assert_str_eq(reason_at(row, "waits_on"), "denied");
}
