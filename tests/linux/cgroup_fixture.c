#include "linux/cgroup_fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_CGROUPS = 16, CPU_PERIOD_MICROSECONDS = 100000 };

static struct cgroup made[MOST_CGROUPS];
static size_t made_count;
static pid_t owner;

static bool try_write(struct cgroup cgroup, const char *file, const char *text)
{
    const int fd = open(format("%s/%s", cgroup.dir, file), O_WRONLY);
    const bool written = fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text);
    close(fd);
    return written;
}

static void set(struct cgroup cgroup, const char *file, const char *text)
{
    cr_assert(try_write(cgroup, file, text), "%s/%s: %s", cgroup.dir, file, strerror(errno));
}

static void kill_members(struct cgroup cgroup)
{
    const char *next = read_text(format("%s/cgroup.procs", cgroup.dir));
    char *end = NULL;
    for (long pid; next != NULL && (pid = strtol(next, &end, 10)) > 0; next = end)
        kill((pid_t)pid, SIGKILL);
}

static void remove_cgroups(void)
{
    if (getpid() != owner)
        return;
    for (size_t i = 0; i < made_count; i++)
        try_write(made[i], "freezer.state", "THAWED");
    while (made_count > 0) {
        const struct cgroup last = made[--made_count];
        for (int tries = 0; tries < 2000 && rmdir(last.dir) != 0 && errno == EBUSY; tries++) {
            kill_members(last);
            sleep_seconds(0.005);
        }
    }
}

/* The rest of the line of /proc/self/cgroup that lists the controller; "" finds version 2's. */
static const char *own_path(const char *controller)
{
    char *lines = strdup(read_text("/proc/self/cgroup"));
    for (char *line; (line = strsep(&lines, "\n")) != NULL && strsep(&line, ":") && line;)
        if (contains(format(",%s,", strsep(&line, ":")), format(",%s,", controller)))
            return strcmp(line, "/") == 0 ? "" : line;
    return NULL;
}

static struct cgroup own_cgroup(const char *controller)
{
    if (access("/proc/self/cgroup", R_OK) != 0)
        cr_skip_test("needs cgroups");
    const bool version_2 = own_path(controller) == NULL;
    struct cgroup own = {controller, own_path(version_2 ? "" : controller), NULL, version_2};
    FILE *const mounts = setmntent("/proc/self/mounts", "r");
    for (const struct mntent *mount; own.path && !own.dir && (mount = getmntent(mounts));)
        if (strcmp(mount->mnt_type, version_2 ? "cgroup2" : "cgroup") == 0 &&
            (version_2 || hasmntopt(mount, controller) != NULL))
            own.dir = format("%s%s", mount->mnt_dir, own.path);
    endmntent(mounts);
    if (own.dir == NULL)
        cr_skip_test("needs the %s controller", controller);
    return own;
}

struct cgroup make_cgroup_below(struct cgroup parent, const char *name)
{
    const struct cgroup child = {parent.controller, format("%s/%s", parent.path, name),
                                 format("%s/%s", parent.dir, name), parent.version_2};
    const bool needs_enabling = parent.version_2 && strcmp(parent.controller, "freezer") != 0;
    if ((needs_enabling &&
         !try_write(parent, "cgroup.subtree_control", format("+%s", parent.controller))) ||
        mkdir(child.dir, 0755) != 0)
        cr_skip_test("cannot make a %s cgroup: %s", parent.controller, strerror(errno));
    if (owner == 0)
        atexit(remove_cgroups);
    owner = getpid();
    cr_assert_lt(made_count, MOST_CGROUPS);
    return made[made_count++] = child;
}

struct cgroup make_cgroup(const char *controller)
{
    return make_cgroup_below(own_cgroup(controller),
                             format("pstat-test-%d-%zu", getpid(), made_count));
}

void move_to_cgroup(struct cgroup cgroup, pid_t pid)
{
    set(cgroup, "cgroup.procs", decimal(pid));
}

void enter_cgroup(struct cgroup cgroup)
{
    target_needs(try_write(cgroup, "cgroup.procs", "0"));
}

void limit_memory(struct cgroup cgroup, int64_t bytes)
{
    set(cgroup, cgroup.version_2 ? "memory.max" : "memory.limit_in_bytes", decimal(bytes));
    try_write(cgroup, cgroup.version_2 ? "memory.swap.max" : "memory.swappiness", "0");
}

void limit_cpu(struct cgroup cgroup, double cores)
{
    const char *const quota = decimal((int64_t)(cores * CPU_PERIOD_MICROSECONDS + 0.5));
    if (!try_write(cgroup, cgroup.version_2 ? "cpu.max" : "cpu.cfs_quota_us", quota))
        cr_skip_test("needs CPU quotas");
}

void limit_tasks(struct cgroup cgroup, int tasks)
{
    set(cgroup, "pids.max", decimal(tasks));
}

void freeze_cgroup(struct cgroup cgroup)
{
    const bool version_2 = cgroup.version_2;
    set(cgroup, version_2 ? "cgroup.freeze" : "freezer.state", version_2 ? "1" : "FROZEN");
    const char *const state =
        format("%s/%s", cgroup.dir, version_2 ? "cgroup.events" : "freezer.state");
    for (int tries = 0; !contains(read_text(state), version_2 ? "frozen 1" : "FROZEN"); tries++) {
        cr_assert_lt(tries, 6000, "%s never froze", cgroup.path);
        sleep_seconds(0.005);
    }
}
