/* getsid, devname_r, and dlsym with the two private calls that it finds. */
#include "sim.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

enum { GET_PRIORITY_LIST = 1, MAX_LIST_BYTES = 65536 };

struct priority_entry {
    pid_t pid;
    int32_t priority;
    uint64_t user_data;
    int32_t limit_mb;
    uint32_t state;
};

int memorystatus_control(uint32_t command, int32_t pid, uint32_t flags, void *buffer, size_t size);

/* Anyone may ask, but not about a zombie. PID 0 is the caller, which runs in the shell. */
pid_t getsid(pid_t pid)
{
    sim_enter();
    const struct process *const p = sim_find(pid == 0 ? SHELL : pid, false);
    const pid_t sid = p ? p->sid : -1;
    sim_leave(p ? 0 : ESRCH);
    return sid;
}

char *devname_r(dev_t dev, mode_t type, char *buffer, int size)
{
    const char *const name = dev == DEV_TTYS003 ? "ttys003" : dev == DEV_NULL ? "null" : NULL;
    sim_enter();
    sim_leave(0);
    if (!name || type != S_IFCHR || size <= (int)strlen(name))
        return NULL;
    return memcpy(buffer, name, strlen(name) + 1);
}

/* The bands were multiplied by ten in macOS 13. A limit of -1 is no limit. */
static void put_priority(const struct process *p, char *buffer)
{
    const int32_t band = p->pid == CLION ? 10 : 18;
    const struct priority_entry entry = {
        .pid = p->pid,
        .priority = sim.macos >= OS_13 ? band * 10 : band,
        .limit_mb = -1,
    };
    memcpy(buffer, &entry, sizeof entry);
}

/* xnu bsd/kern/kern_memorystatus.c */
static int priority_list(pid_t pid, char *buffer, size_t size, size_t *written)
{
    const size_t entry = sizeof(struct priority_entry);
    if (sim.uid != 0)
        return EPERM;
    if (size > MAX_LIST_BYTES)
        return EINVAL;

    if (pid != 0 && sim.macos >= OS_10_13) { /* before that, the PID is ignored */
        *written = entry;
        if (!buffer)
            return 0;
        if (size != entry)
            return EINVAL;
        const struct process *const p = sim_find(pid, true);
        if (!p)
            return ESRCH;
        put_priority(p, buffer);
        return 0;
    }

    const struct process *list[MAX_PROCS];
    size_t count = sim_list(list);
    while (list[count - 1]->status == SZOMB || list[count - 1]->pid == 0)
        count--;
    *written = count * entry;
    if (buffer && size < *written)
        return EINVAL;
    for (size_t i = 0; buffer && i < count; i++)
        put_priority(list[i], buffer + i * entry);
    return 0;
}

int memorystatus_control(uint32_t command, int32_t pid, uint32_t flags, void *buffer, size_t size)
{
    size_t written = 0;
    if (command != GET_PRIORITY_LIST || flags != 0)
        sim_host_abort("memorystatus_control command %u is not modelled", command);
    sim_enter();
    return sim_leave(priority_list(pid, buffer, size, &written)) ? -1 : (int)written;
}

/* The real one is closed source, so its rules here are a guess: anyone, and no zombies. */
static pid_t responsible_pid(pid_t pid)
{
    sim_enter();
    const struct process *const p = sim_find(pid, false);
    const pid_t leader = p ? p->leader : -1;
    sim_leave(p ? 0 : ESRCH);
    return leader;
}

void *dlsym(void *handle, const char *symbol)
{
    /* ISO C has no cast from a function pointer to an object pointer. */
    union {
        void (*function)(void);
        void *object;
    } found = {NULL};
    (void)handle;
    sim_enter();
    if (sim.private_calls && strcmp(symbol, "responsibility_get_pid_responsible_for_pid") == 0)
        found.function = (void (*)(void))responsible_pid;
    if (sim.private_calls && strcmp(symbol, "memorystatus_control") == 0)
        found.function = (void (*)(void))memorystatus_control;
    sim_leave(0);
    return found.object;
}
