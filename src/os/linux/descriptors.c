/* Open descriptors: their number, and the rows of --fds. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/linux/files.h"
#include "os/linux/sockets.h"
#include "os/peers.h"
#include "os/store.h"
#include "units.h"

enum { DOT_ENTRIES = 2, MOST_RECOUNTED = 128, FDS_PER_THREAD = 48 };

/* A thread that waits in accept or open has reserved a number, which is not yet a descriptor. */
static bool may_hold_reserved_numbers(const struct snapshot *snapshot)
{
    const struct value wait = snapshot->values[PROCESS_WAITS_ON];
    const struct span words = span_of(is_present(wait) ? wait.text : "");
    return integer_or(snapshot->values[PROCESS_THREADS], 1) > 1 || wait.state == UNREAD ||
           span_starts(words, "accept") || span_starts(words, "open");
}

enum state read_descriptor_count(struct os_process *process, struct snapshot *snapshot)
{
    /* Since Linux 6.2 the directory's size counts the numbers in use, and anyone may ask for it. */
    struct stat about;
    const bool sized =
        procfs.live && fstatat(process->live_dir, "fd", &about, 0) == 0 && about.st_size > 0;
    if (sized) {
        snapshot->values[FILES_OPEN] = integer_value(about.st_size);
        if (about.st_size > MOST_RECOUNTED || !may_hold_reserved_numbers(snapshot))
            return PRESENT;
    }
    struct id_list fds;
    const enum state state = list_ids(process->live_dir, "fd", 0, &snapshot->arena, &fds);
    if (state == PRESENT)
        snapshot->values[FILES_OPEN] = unsigned_value(fds.count);
    return sized ? PRESENT : state;
}

enum state read_free_descriptors(struct os_process *process, struct snapshot *snapshot)
{
    const struct value limit = snapshot->values[FILES_LIMIT];
    struct value unused = difference_of(limit, snapshot->values[FILES_OPEN]);
    if (!is_present(unused))
        return unused.state != UNREAD ? unused.state : procfs.live ? DENIED : UNSUPPORTED;
    /* Descriptors opened before the limit was lowered may lie above it, and use up no number. */
    if (integer_or(process->descriptor_slots, INT64_MAX) > limit.integer) {
        struct id_list fds;
        const enum state state =
            list_ids(process->live_dir, "fd", procfs.live ? limit.integer + DOT_ENTRIES : 0,
                     &snapshot->arena, &fds);
        if (state != PRESENT)
            return state;
        for (size_t i = 0; i < fds.count; i++)
            unused.integer += fds.ids[i] >= limit.integer;
    }
    snapshot->values[FILES_FREE] = integer_value(unused.integer > 0 ? unused.integer : 0);
    return PRESENT;
}

/* For a link that is no path, such as pipe:[7] or anon_inode:[eventfd]. */
static const char *kind_of_link(struct span link)
{
    static const struct {
        const char *part, *kind;
    } kinds[] = {
        {"socket:", "socket"},    {"pipe:", "pipe"},        {"eventpoll", "epoll"},
        {"eventfd", "eventfd"},   {"timerfd", "timerfd"},   {"signalfd", "signalfd"},
        {"inotify", "inotify"},   {"fanotify", "fanotify"}, {"pidfd", "pidfd"},
        {"io_uring", "io_uring"}, {"bpf", "bpf"},           {"perf_event", "perf"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (span_contains(link, kinds[i].part))
            return kinds[i].kind;
    return "other";
}

/* A descriptor's entry can be missing from a saved copy, but in /proc only once it is closed. */
static enum state gone_if_missing(enum state state)
{
    return state == UNSUPPORTED && procfs.live ? GONE : state;
}

static const char *fd_path(char path[static ID_PATH_BYTES], const char *dir, int64_t fd)
{
    char digits[DECIMAL_BYTES];
    stpcpy(stpcpy(path, dir), decimal_text(fd, digits));
    return path;
}

const char *descriptor_kind(const struct os_process *process, int64_t fd)
{
    char path[ID_PATH_BYTES];
    struct span link;
    struct file_facts facts;
    if (read_link(process->live_dir, fd_path(path, "fd/", fd), &link) != PRESENT)
        return NULL;
    if (!span_starts(link, "/"))
        return kind_of_link(link);
    return cached_facts(process->live_dir, path, &facts) == PRESENT ? kind_of_mode(facts.mode)
                                                                    : NULL;
}

/* The link's own permissions tell how the file was opened, for a third of fdinfo's cost. */
static struct value mode_of_link(int dir, const char *link)
{
    struct stat about;
    if (!procfs.live)
        return absent(UNSUPPORTED);
    if (fstatat(dir, link, &about, AT_SYMLINK_NOFOLLOW) != 0)
        return absent(errno == ENOENT ? GONE : state_of_errno(errno));
    return access_mode(about.st_mode & S_IRUSR, about.st_mode & S_IWUSR);
}

static void read_fdinfo(const struct os_process *process, struct value *row, bool has_offset)
{
    static const char *const keys[] = {"pos:", "flags:"};
    char path[ID_PATH_BYTES];
    struct span text;
    enum state state =
        read_file(process->live_dir, fd_path(path, "fdinfo/", row[FD_NUMBER].integer), &text);
    struct span lines[COUNT_OF(keys)];
    span_find_keys(text, keys, COUNT_OF(keys), lines);
    uint64_t flags = 0;
    if (state == PRESENT && !span_unsigned(span_trim(lines[1]), 8, &flags))
        state = FAILED;
    const uint64_t access = flags & (O_WRONLY | O_RDWR);
    const bool opened = !(flags & O_PATH);
    row[FD_MODE] = state != PRESENT
                       ? absent(state)
                       : access_mode(opened && access != O_WRONLY, opened && access != O_RDONLY);
    if (has_offset)
        row[FD_OFFSET] = state == PRESENT ? span_number(lines[0], 1) : absent(state);
}

/* Not by its path: another FIFO may have had that, or may have it in another container. */
static struct value fifo_token(const struct file_facts *facts)
{
    const uint64_t file[] = {facts->device, facts->inode};
    return integer_value((int64_t)hash_bytes(file, sizeof file));
}

static void store_file(const struct descriptor_scan *scan, struct value *row, const char *name,
                       struct span link)
{
    struct file_facts facts = {0};
    const enum state state = cached_facts(scan->process->scratch_dir, name, &facts);
    const bool deleted = take_deleted_mark(scan->process, &link, state == PRESENT ? &facts : NULL);
    const bool in_memory = deleted && span_starts(link, "/memfd:");
    row[FD_PATH] = snapshot_text(scan->snapshot, link);
    row[FD_DELETED] = integer_value(deleted && !in_memory);
    if (state == PRESENT) {
        row[FD_KIND] = text_value(in_memory ? "memfd" : kind_of_mode(facts.mode));
        row[FD_INODE] = integer_value((int64_t)facts.inode);
        row[FD_DEVICE] = integer_value((int64_t)facts.device);
    } else {
        row[FD_KIND] = row[FD_SIZE] = absent(gone_if_missing(state));
    }
    if (S_ISFIFO(facts.mode))
        row[FD_END] = row[FD_OTHER_END] = fifo_token(&facts);
    if (S_ISREG(facts.mode))
        row[FD_SIZE] = unsigned_value(facts.size);
    /* With another name left, closing it would free nothing. */
    if (S_ISREG(facts.mode) && deleted && !in_memory && facts.links == 0)
        row[FD_HELD] = unsigned_value(facts.allocated < facts.size ? facts.allocated : facts.size);
    if (state != PRESENT || S_ISREG(facts.mode) || S_ISBLK(facts.mode))
        read_fdinfo(scan->process, row, true);
}

static void store_pathless(const struct descriptor_scan *scan, struct value *row, struct span link)
{
    const char *const kind = kind_of_link(link);
    const bool is_pipe = strcmp(kind, "pipe") == 0;
    row[FD_KIND] = text_value(kind);
    if (strcmp(kind, "other") == 0)
        row[FD_PATH] = snapshot_text(scan->snapshot, link);
    if (!is_pipe && strcmp(kind, "socket") != 0)
        return;
    row[FD_END] = end_token(link);
    span_take_until(&link, '[');
    row[FD_INODE] = span_number(span_take_until(&link, ']'), 1);
    if (is_pipe)
        row[FD_OTHER_END] = row[FD_END];
    else
        row[FD_MODE] = access_mode(true, true);
}

static void read_descriptor(void *context, size_t item)
{
    const struct descriptor_scan *const scan = context;
    const int dir = scan->process->scratch_dir;
    struct value *const row = scan->snapshot->tables[TABLE_FDS].rows[item];
    char name[ID_PATH_BYTES];
    struct span link;
    const enum state state = read_link(dir, id_path(name, row[FD_NUMBER].integer, NULL), &link);
    if (state != PRESENT)
        store_unreadable_descriptor(row, gone_if_missing(state));
    else if (span_starts(link, "/"))
        store_file(scan, row, name, link);
    else
        store_pathless(scan, row, link);
    if (row[FD_MODE].state == UNREAD && procfs.live)
        row[FD_MODE] = mode_of_link(dir, name);
    else if (row[FD_MODE].state == UNREAD)
        read_fdinfo(scan->process, row, false);
    if (row[FD_KIND].state == GONE) /* closed since the listing */
        row[FD_NUMBER] = absent(GONE);
}

enum state read_descriptors(struct os_process *process, struct snapshot *snapshot)
{
    struct id_list fds;
    enum state state = list_ids(process->live_dir, "fd", 0, &snapshot->arena, &fds);
    if (state != PRESENT || (state = open_scratch_dir(process, process->live_dir, "fd")) != PRESENT)
        return state;
    for (size_t i = 0; i < fds.count; i++)
        table_add_row(snapshot, TABLE_FDS)[FD_NUMBER] = integer_value(fds.ids[i]);
    scan_descriptors((struct descriptor_scan){process, snapshot}, FDS_PER_THREAD, read_descriptor);
    const enum state sockets = read_sockets(process, snapshot);
    store_descriptor_summary(snapshot);
    if (sockets != PRESENT)
        withdraw_socket_totals(snapshot, sockets);
    if ((process->wanted & BIT(L_FD_PEERS)) || has_blocked_pipe(snapshot))
        find_peers(snapshot);
    return PRESENT;
}

static void offer_end(struct peer_search *search, int32_t pid, int dir, const char *name,
                      struct span link)
{
    struct span unmarked = link;
    int64_t end = end_token(link).integer;
    if (!peer_search_wants(search, end) &&
        !(span_take_suffix(&unmarked, " (deleted)") &&
          peer_search_wants(search, end_token(unmarked).integer)))
        return;
    if (span_starts(link, "/")) {
        struct file_facts facts;
        if (cached_facts(dir, name, &facts) != PRESENT)
            return;
        end = fifo_token(&facts).integer;
    }
    peer_search_offer(search, pid, end, mode_of_link(dir, name));
}

enum state os_offer_ends(int32_t pid, struct peer_search *search)
{
    char path[ID_PATH_BYTES];
    struct arena scratch = {0};
    struct id_list fds;
    int dir = -1;
    enum state state = list_ids(procfs.dir, id_path(path, pid, "fd"), 0, &scratch, &fds);
    if (state == PRESENT && fds.count > 0)
        state = open_directory(procfs.dir, path, &dir);
    for (size_t i = 0; state == PRESENT && i < fds.count && !peer_search_is_over(search); i++) {
        struct span link;
        const enum state linked = read_link(dir, id_path(path, fds.ids[i], NULL), &link);
        if (linked == DENIED)
            state = DENIED;
        else if (linked == PRESENT)
            offer_end(search, pid, dir, path, link);
    }
    if (dir >= 0)
        close(dir);
    arena_free(&scratch);
    return state;
}
