#include "compare/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "clock.h"
#include "compare/compare.h"
#include "units.h"

enum { READ_BYTES = 64 * 1024, LARGEST_OUTPUT = 1 << 20, MOST_DISCARDED = 1 << 30 };

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t running_groups[MOST_TOOLS];

static void end_children_and_die(int signal_number)
{
    for (size_t i = 0; i < MOST_TOOLS; i++)
        if (running_groups[i] > 0)
            kill(-running_groups[i], SIGKILL);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

/* Above the standard three, any of which may be closed. */
static bool open_pipe(int ends[2])
{
    int low[2];
    if (pipe(low) != 0)
        return false;
    for (int i = 0; i < 2; i++) {
        ends[i] = fcntl(low[i], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(low[i]);
    }
    return ends[0] >= 0 && ends[1] >= 0;
}

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static int spawn_with(struct child *child, int out, int err)
{
    /* The null device as HOME can hold no toprc. */
    static char locale[] = "LC_ALL=C", zone[] = "TZ=UTC0", home[] = "HOME=/dev/null";
    static char *const environment[] = {locale, zone, home, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, err, STDERR_FILENO);

    /* A group of its own, so that whatever it starts can be ended with it. */
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t ignored_here;
    sigemptyset(&none);
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    const int error =
        posix_spawnp(&child->pid, child->argv[0], &actions, &attributes, child->argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void start(struct child *child)
{
    int out[2] = {-1, -1};
    int err[2] = {-1, -1};
    child->status = open_pipe(out) && open_pipe(err) ? spawn_with(child, out[1], err[1]) : EMFILE;
    child->end = child->status == 0 ? CHILD_RUNNING : CHILD_MISSING;
    child->pipes[0] = out[0];
    child->pipes[1] = err[0];
    close_if_open(&out[1]);
    close_if_open(&err[1]);
}

/* Of a long output the start and the end are kept: pmap's total follows a line for each mapping. */
static void drain(struct child *child, size_t stream)
{
    struct buffer *const text = &child->streams[stream];
    if (text->length > LARGEST_OUTPUT) {
        memmove(text->bytes + READ_BYTES, text->bytes + text->length - READ_BYTES, READ_BYTES);
        child->discarded += text->length - (size_t)2 * READ_BYTES;
        text->length = (size_t)2 * READ_BYTES;
    }
    const ssize_t length = read(child->pipes[stream], buffer_reserve(text, READ_BYTES), READ_BYTES);
    if (length > 0)
        text->length += (size_t)length;
    else if (length == 0 || errno != EINTR)
        close_if_open(&child->pipes[stream]);
}

static bool has_exited(const struct child *child)
{
    /* Left unreaped, so that its group's number stays taken until the group has been killed. */
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
}

static void update(struct child *child, int64_t elapsed)
{
    if (child->discarded > MOST_DISCARDED)
        child->end = CHILD_FLOODED;
    else if (child->pipes[0] < 0 && child->pipes[1] < 0 && has_exited(child))
        child->end = CHILD_EXITED;
    else if (elapsed >= child->time_allowed)
        child->end = CHILD_TIMED_OUT;
    if (child->end != CHILD_RUNNING)
        kill(-child->pid, SIGKILL);
}

/* Returns whether any child is still running. */
static bool wait_once(struct child *children, size_t count, int64_t started)
{
    struct pollfd polls[2 * MOST_TOOLS];
    int pause_ms = 50;
    for (size_t i = 0; i < 2 * count; i++) {
        const struct child *const child = &children[i / 2];
        const bool running = child->end == CHILD_RUNNING;
        polls[i] = (struct pollfd){.fd = running ? child->pipes[i % 2] : -1, .events = POLLIN};
        if (running && child->pipes[0] < 0 && child->pipes[1] < 0)
            pause_ms = 1;
    }
    poll(polls, (nfds_t)(2 * count), pause_ms);
    bool any_running = false;
    for (size_t i = 0; i < count; i++) {
        for (size_t stream = 0; stream < 2; stream++)
            if (polls[2 * i + stream].revents != 0)
                drain(&children[i], stream);
        if (children[i].end == CHILD_RUNNING)
            update(&children[i], clock_monotonic() - started);
        any_running |= children[i].end == CHILD_RUNNING;
    }
    return any_running;
}

static void reap(struct child *child)
{
    close_if_open(&child->pipes[0]);
    close_if_open(&child->pipes[1]);
    if (child->end == CHILD_MISSING)
        return;
    /* One that is stuck in the kernel may not die even now, and is not waited for. */
    int status = 0;
    for (int tries = 0; tries < 100 && waitpid(child->pid, &status, WNOHANG) == 0; tries++)
        clock_sleep_until(clock_monotonic() + MILLISECOND);
    child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void run_children(struct child *children, size_t count)
{
    struct sigaction earlier[COUNT_OF(ending_signals)];
    struct sigaction ending = {.sa_handler = end_children_and_die};
    sigemptyset(&ending.sa_mask);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        sigaddset(&ending.sa_mask, ending_signals[i]);
        sigaction(ending_signals[i], NULL, &earlier[i]);
        if (earlier[i].sa_handler != SIG_IGN)
            sigaction(ending_signals[i], &ending, NULL);
    }
    sigset_t earlier_mask;
    pthread_sigmask(SIG_BLOCK, &ending.sa_mask, &earlier_mask);
    for (size_t i = 0; i < count; i++) {
        start(&children[i]);
        running_groups[i] = children[i].end == CHILD_RUNNING ? children[i].pid : 0;
    }
    pthread_sigmask(SIG_SETMASK, &earlier_mask, NULL);

    const int64_t started = clock_monotonic();
    while (wait_once(children, count, started))
        continue;
    for (size_t i = 0; i < count; i++) {
        running_groups[i] = 0;
        reap(&children[i]);
    }
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaction(ending_signals[i], &earlier[i], NULL);
}
