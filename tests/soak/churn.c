/* The private namespace, and the processes that come and go in it. */
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "soak/soak.h"

void need(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "soak: cannot %s: %m\n", what);
    exit(EXIT_FAILURE);
}

static void write_setting(const char *path, const char *pattern, unsigned number)
{
    char text[32];
    const int length = snprintf(text, sizeof text, "%s%.0u%s", pattern, number, number ? " 1" : "");
    const int fd = open(path, O_WRONLY);
    need(write(fd, text, (size_t)length) == length, "set up the namespace");
    close(fd);
}

void enter_namespace(void)
{
    const uid_t uid = geteuid();
    const gid_t gid = getegid();
    need(unshare(CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET | (uid != 0 ? CLONE_NEWUSER : 0)) == 0,
         "make a namespace");
    if (uid != 0) {
        write_setting("/proc/self/setgroups", "deny", 0);
        write_setting("/proc/self/uid_map", "0 ", uid);
        write_setting("/proc/self/gid_map", "0 ", gid);
    }
    int status = 0;
    const pid_t first = fork();
    if (first != 0) {
        need(first > 0 && waitpid(first, &status, 0) == first, "start the namespace");
        exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    need(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
             mount("proc", "/proc", "proc", 0, NULL) == 0 &&
             mount("soak", "/tmp", "tmpfs", 0, NULL) == 0 && chdir("/tmp") == 0,
         "mount /proc and /tmp");
    /* The kernel hands out no PID below 300 again, so those are ours to choose. */
    write_setting("/proc/sys/kernel/ns_last_pid", "300", 0);
}

static const char *numbered(char name[static 32], const char *prefix, int number)
{
    snprintf(name, 32, "%s%d", prefix, number);
    return name;
}

/* Starts one process after another with this PID. They last longer the higher it is. */
static void keep_reusing(pid_t pid)
{
    char pace[32], life[32], path[32];
    numbered(pace, "", 500 << (pid - FIRST_PID));
    for (int count = 0;; count = (count + 1) % LIVES) {
        const rlim_t limit = FIRST_FILE_LIMIT + (rlim_t)count;
        need(chdir(numbered(path, "/tmp/life-", count)) == 0 &&
                 setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, FIRST_FILE_LIMIT + LIVES}) == 0,
             "mark a process");
        struct clone_args how = {
            .exit_signal = SIGCHLD, .set_tid = (uintptr_t)&pid, .set_tid_size = 1};
        const long child = syscall(SYS_clone3, &how, sizeof how);
        if (child == 0) {
            numbered(path, "../ghost-", count * 3 % GHOSTS);
            execl(path, path, numbered(life, "life-", count), pace, NULL);
            _exit(EXIT_FAILURE);
        }
        need(child > 0 || errno == EEXIST, "choose a PID");
        waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
        usleep(count % 2 ? 0 : 500); /* as a zombie */
        waitpid(pid, NULL, 0);
    }
}

void start_churn(int ghost)
{
    char name[32];
    for (int i = 0; i < LIVES; i++)
        need(mkdir(numbered(name, "life-", i), 0755) == 0, "make a directory");
    for (int i = 0; i < GHOSTS; i++) {
        const int copy = creat(numbered(name, "ghost-", i), 0755);
        need(sendfile(copy, ghost, &(off_t){0}, INT32_MAX) > 0, "copy the ghost");
        close(copy);
    }
    if (fork() != 0)
        return;
    /* The orphans of the ghosts come here. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setsid();
    for (pid_t pid = FIRST_PID; pid < FIRST_PID + PIDS; pid++)
        if (fork() == 0)
            keep_reusing(pid);
    for (;;)
        need(wait(NULL) > 0, "keep the ghosts going");
}
