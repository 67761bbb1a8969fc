#include "linux/isolation.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

enum { UNPREPARED = 125, OUTER_PID = SHARED_NUMBERS - 1 };

static void (*arrange_inside)(void);

bool unshare_mounts(void)
{
    return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

void continue_in_child(void)
{
    const pid_t child = fork();
    int status = 0;
    if (child == 0)
        return;
    prepare_needs(waitpid(child, &status, 0) == child);
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

static void build_container(void)
{
    target_skips_unless(unshare_mounts() && unshare(CLONE_NEWPID) == 0);
    continue_in_child();
    signal(SIGCHLD, SIG_IGN);
    if (fork() != 0)
        sleep_forever(NULL);
    signal(SIGCHLD, SIG_DFL);
    shared_numbers[OUTER_PID] = atoi(read_text("/proc/self/stat"));
    target_skips_unless(mount("proc", "/proc", "proc", 0, NULL) == 0);
    if (arrange_inside != NULL)
        arrange_inside();
}

pid_t start_contained(void (*arrange)(void))
{
    arrange_inside = arrange;
    start_target(build_container);
    return (pid_t)shared_numbers[OUTER_PID];
}

static void join(const char *kind)
{
    const int fd = open(format("/proc/%d/ns/%s", (int)shared_numbers[OUTER_PID], kind), O_RDONLY);
    prepare_needs(setns(fd, 0) == 0);
    close(fd);
}

void in_container_pids(void)
{
    join("pid");
    continue_in_child();
}

void in_container(void)
{
    in_container_pids();
    join("mnt");
}

void prepare_needs(bool condition)
{
    if (!condition)
        _exit(UNPREPARED);
}

struct result skip_if_unprepared(struct result result)
{
    if (result.status == UNPREPARED)
        cr_skip_test("this kernel or user cannot arrange the case");
    return result;
}

bool write_file(const char *path, const char *text)
{
    const int fd = open(path, O_WRONLY);
    const bool written = fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text);
    close(fd);
    return written;
}

void expect_absent(json_t *report, const char *reason, const char *keys)
{
    char *rest = strdup(keys);
    for (const char *key; (key = strsep(&rest, " ")) != NULL;)
        cr_expect_str_eq(reason_at(report, key), reason, "%s is %s", key, reason_at(report, key));
}

void expect_values(pid_t pid, const char *keys, const char *values)
{
    char *const shown = strdup(PSTAT("-o", keys, decimal(pid)).out);
    for (char *at = shown; (at = strchr(at, '\t')) != NULL;)
        *at = ' ';
    cr_expect_str_eq(shown, format("%s\n", values), "%s: %s", keys, shown);
}
