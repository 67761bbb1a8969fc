#include "support/target.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PATIENCE_SECONDS 60.0

enum { MOST_TARGETS = 256, INHERITED_FDS = 1024 };
enum progress { ARRANGING, READY, BROKEN, IMPOSSIBLE };

volatile int64_t *shared_numbers;
static volatile int64_t *progress;
static pid_t targets[MOST_TARGETS];
static size_t target_count;
static pid_t owner;

void stop_target(pid_t pid)
{
    for (size_t i = 0; i < target_count; i++) {
        if (targets[i] != pid || pid == 0)
            continue;
        kill(-pid, SIGKILL);
        kill(pid, SIGKILL);
        /* One that a test left stuck in the kernel dies when the test has gone. */
        for (int tries = 0; tries < 2000 && waitpid(pid, NULL, WNOHANG) == 0; tries++)
            sleep_seconds(0.001);
        targets[i] = 0;
    }
}

static void stop_targets(void)
{
    for (size_t i = 0; getpid() == owner && i < target_count; i++)
        stop_target(targets[i]);
}

static void isolate(int kept_fd)
{
    setsid();
    const int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    for (int fd = STDERR_FILENO + 1; fd < INHERITED_FDS; fd++)
        if (fd != kept_fd)
            close(fd);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < 32; number++)
        signal(number, SIG_DFL);
}

static pid_t fork_target(void)
{
    if (owner == 0) {
        owner = getpid();
        shared_numbers = mmap(NULL, (SHARED_NUMBERS + 1) * sizeof(int64_t), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANON, -1, 0);
        cr_assert(shared_numbers != MAP_FAILED);
        progress = shared_numbers + SHARED_NUMBERS;
        scratch_dir(); /* so that the target sees the same one, and is stopped before it goes */
        atexit(stop_targets);
    }
    cr_assert_lt(target_count, MOST_TARGETS);
    *progress = ARRANGING;
    const pid_t pid = fork();
    cr_assert_geq(pid, 0);
    targets[target_count++] = pid;
    return pid;
}

pid_t start_target(void (*arrange)(void))
{
    const pid_t pid = fork_target();
    if (pid == 0) {
        isolate(-1);
        if (arrange != NULL)
            arrange();
        target_ready();
        sleep_forever(NULL);
    }
    const double deadline = monotonic_seconds() + PATIENCE_SECONDS;
    while (*progress == ARRANGING && monotonic_seconds() < deadline)
        sleep_seconds(0.002);
    if (*progress == IMPOSSIBLE)
        cr_skip_test("this system or user cannot arrange the case");
    cr_assert_eq(*progress, READY, "the target could not be arranged");
    return pid;
}

pid_t start_program(const char *const argv[])
{
    /* The pipe closes at exec. */
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    const pid_t pid = fork_target();
    if (pid == 0) {
        fcntl(ends[1], F_SETFD, FD_CLOEXEC);
        isolate(ends[1]);
        execvp(argv[0], (char *const *)argv);
        *progress = BROKEN;
        _exit(127);
    }
    close(ends[1]);
    char byte;
    cr_assert_eq(read(ends[0], &byte, 1), 0);
    close(ends[0]);
    cr_assert_neq(*progress, BROKEN, "cannot run %s", argv[0]);
    return pid;
}

void wait_for_state(pid_t pid, char letter)
{
    const double deadline = monotonic_seconds() + PATIENCE_SECONDS;
    for (;; sleep_seconds(0.005)) {
        const char *const line = read_text(format("/proc/%d/stat", pid));
        const char *const state = line != NULL && contains(line, ")")
                                      ? strrchr(line, ')') + 1
                                      : COMMAND("ps", "-o", "state=", "-p", decimal(pid)).out;
        const char shown = state[strspn(state, " ")];
        if (shown == letter || (letter == 'S' && shown == 'I'))
            return;
        cr_assert_lt(monotonic_seconds(), deadline, "%d never reached state %c", pid, letter);
    }
}

void target_ready(void)
{
    static bool told;
    if (!told)
        *progress = READY;
    told = true;
}

void target_needs(bool condition)
{
    if (!condition) {
        *progress = BROKEN;
        _exit(1);
    }
}

void target_skips_unless(bool condition)
{
    if (!condition) {
        *progress = IMPOSSIBLE;
        _exit(1);
    }
}

void start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    target_needs(pthread_create(&thread, NULL, run, argument) == 0);
    pthread_detach(thread);
}

void *sleep_forever(void *unused)
{
    (void)unused;
    for (;;)
        pause();
}

void *spin_forever(void *unused)
{
    (void)unused;
    for (;;)
        burn_cpu(1);
}

static double thread_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

void burn_cpu(double seconds)
{
    for (const double end = thread_seconds() + seconds; thread_seconds() < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

char *touch_memory(size_t bytes)
{
    char *const memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    target_needs(memory != MAP_FAILED);
    return memset(memory, 1, bytes);
}
