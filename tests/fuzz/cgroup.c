/* mountinfo, /proc/PID/cgroup and the cgroups' own files, which a saved /proc does not reach. */
#include <sys/stat.h>

#include "fuzz/fuzz.h"
#include "os/linux/process.h"

/* As source, so that the mounts which it remembers can be forgotten between inputs. */
#include "os/linux/cgroup_mounts.c"

static struct span bundle;

/* The input names paths, so they are looked up in the input and never on this host. */
enum state __real_read_file(int dir, const char *name, struct span *text);
enum state __wrap_read_file(int dir, const char *name, struct span *text);
enum state __wrap_read_file(int dir, const char *name, struct span *text)
{
    if (bundle.at == NULL)
        return __real_read_file(dir, name, text);
    *text = strlen(name) < 200 ? bundled_file(bundle, name) : (struct span){0};
    return text->at != NULL ? PRESENT : UNSUPPORTED;
}

void fuzz_cgroup(struct span input)
{
    static reader *const readers[] = {read_cgroups, read_cgroup_memory, read_cgroup_cpu,
                                      read_cgroup_tasks, read_cgroup_freezer};
    const struct span mounts = bundled_file(input, "mountinfo");
    if (mounts.at == NULL)
        return;
    mkdirat(fuzz_dir_fd(), "self", 0700);
    put_file("self/mountinfo", mounts);
    procfs = (struct procfs){.dir = fuzz_dir_fd(), .live = true};
    bundle = input;

    struct os_process process = {.pid = 7};
    struct snapshot snapshot = {0};
    for (size_t i = 0; i < COUNT_OF(readers) && (i == 0 || is_present(snapshot.groups)); i++)
        readers[i](&process, &snapshot);
    check_values(fields, snapshot.values, FIELD_COUNT);

    snapshot_clear(&snapshot);
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++)
        known[hierarchy] = NULL;
    arena_free(&known_arena);
    bundle = (struct span){0};
}
