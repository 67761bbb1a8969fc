#include "os/linux/cgroup_mounts.h"

#include <linux/magic.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "os/linux/procfs.h"

/* The last mount found for each hierarchy serves most other processes too. */
static const struct cgroup_mount *_Atomic known[HIERARCHIES];
static struct arena known_arena;

struct search {
    const struct cgroups *cgroups;
    bool missing[HIERARCHIES];
    const struct cgroup_mount *found[HIERARCHIES];
};

/* A path that climbs with .. lies outside our cgroup namespace, and outside the mount. */
static bool holds(const struct cgroup_mount *mount, struct span rest)
{
    return mount != NULL && span_take_prefix(&rest, mount->root) &&
           (rest.length == 0 || rest.at[0] == '/') && !span_starts(rest, "/../") &&
           !span_is(rest, "/..");
}

static const char *unescape(struct span word)
{
    span_take_suffix(&word, "/");
    char *const text = arena_allocate(&known_arena, word.length + 1);
    for (char *end = text; word.length > 0; end++) {
        uint64_t byte = 0;
        const bool escaped = word.length >= 4 && word.at[0] == '\\' &&
                             span_unsigned((struct span){word.at + 1, 3}, 8, &byte);
        *end = (char)(escaped ? (char)byte : word.at[0]);
        word = span_after(word, escaped ? 4 : 1);
    }
    return text;
}

static bool try_mount(void *context, struct span line)
{
    struct search *const search = context;
    const char *const dash = memmem(line.at, line.length, " - cgroup", strlen(" - cgroup"));
    if (dash == NULL)
        return true;
    const struct span tail = span_after(line, (size_t)(dash - line.at));
    const uint64_t mounted =
        span_is(span_word(tail, 1), "cgroup2") ? BIT(UNIFIED) : hierarchies_of(span_word(tail, 3));
    bool any_missing = false;
    for (enum hierarchy hierarchy = 0; hierarchy < HIERARCHIES; hierarchy++) {
        if (search->missing[hierarchy] && (mounted & BIT(hierarchy))) {
            struct cgroup_mount *const mount = arena_allocate(&known_arena, sizeof *mount);
            *mount =
                (struct cgroup_mount){unescape(span_word(line, 3)), unescape(span_word(line, 4))};
            if (holds(mount, search->cgroups->paths[hierarchy])) {
                known[hierarchy] = search->found[hierarchy] = mount;
                search->missing[hierarchy] = false;
            }
        }
        any_missing |= search->missing[hierarchy];
    }
    return any_missing;
}

bool paths_start_at_host_root(void)
{
    static _Atomic enum { NOT_ASKED, YES, NO } answer;
    struct span link;
    if (answer == NOT_ASKED) /* the first namespace has this number on every kernel */
        answer = procfs.live && read_link(procfs.dir, "self/ns/cgroup", &link) == PRESENT &&
                         span_is(link, "cgroup:[4026531835]")
                     ? YES
                     : NO;
    return answer == YES;
}

/* Spares most hosts the reading of mountinfo, which is the slowest file of a plain report. */
static const struct cgroup_mount *usual_mount(const struct cgroups *cgroups,
                                              enum hierarchy hierarchy)
{
    enum { ROOT_CGROUP_INODE = 1 };
    static const struct cgroup_mount alone = {"", "/sys/fs/cgroup"};
    static const struct cgroup_mount side_by_side[HIERARCHIES] = {
        [BY_MEMORY] = {"", "/sys/fs/cgroup/memory"},   [UNIFIED] = {"", "/sys/fs/cgroup/unified"},
        [BY_CPU] = {"", "/sys/fs/cgroup/cpu"},         [BY_PIDS] = {"", "/sys/fs/cgroup/pids"},
        [BY_FREEZER] = {"", "/sys/fs/cgroup/freezer"},
    };
    const struct cgroup_mount *const mount =
        cgroups->has_version_1 ? &side_by_side[hierarchy] : &alone;
    struct stat about;
    struct statfs file_system;
    const bool is_whole_hierarchy =
        paths_start_at_host_root() && stat(mount->point, &about) == 0 &&
        about.st_ino == ROOT_CGROUP_INODE && statfs(mount->point, &file_system) == 0 &&
        file_system.f_type == (hierarchy == UNIFIED ? CGROUP2_SUPER_MAGIC : CGROUP_SUPER_MAGIC);
    return is_whole_hierarchy ? mount : NULL;
}

const struct cgroup_mount *find_cgroup_mount(const struct cgroups *cgroups,
                                             enum hierarchy hierarchy)
{
    const struct span cgroup = cgroups->paths[hierarchy];
    if (cgroup.length == 0 || !procfs.live)
        return NULL;
    const struct cgroup_mount *mount = known[hierarchy];
    if (holds(mount, cgroup))
        return mount;
    mount = usual_mount(cgroups, hierarchy);
    if (holds(mount, cgroup)) {
        known[hierarchy] = mount;
        return mount;
    }
    struct search search = {.cgroups = cgroups};
    for (enum hierarchy other = 0; other < HIERARCHIES; other++)
        search.missing[other] = other == hierarchy || (cgroups->paths[other].length > 0 &&
                                                       !holds(known[other], cgroups->paths[other]));
    if (read_lines(procfs.dir, "self/mountinfo", try_mount, &search) != PRESENT)
        read_lines(procfs.dir, "/proc/self/mountinfo", try_mount, &search);
    return search.found[hierarchy];
}
