#include "os/linux/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <malloc.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/store.h"
#include "units.h"
#include "work.h"

enum {
    FIRST_READ_BYTES = PATH_MAX,
    /* No file or line in /proc comes near this; a saved copy might name /dev/zero. */
    LONGEST_TEXT_BYTES = 16 << 20,
    MOST_KEYED_FIELDS = 24,
};

struct procfs procfs;

enum state state_of_errno(int error)
{
    switch (error) {
    case EACCES:
    case EPERM:
        return DENIED;
    case ESRCH:
        return GONE;
    case ENOENT: /* if it is the process that is missing, os_verify finds out */
    case ENOSYS:
    case EOPNOTSUPP:
        return UNSUPPORTED;
    default:
        return FAILED;
    }
}

const char *id_path(char path[static ID_PATH_BYTES], int64_t id, const char *name)
{
    char digits[DECIMAL_BYTES];
    char *const end = stpcpy(path, decimal_text(id, digits));
    if (name != NULL) {
        *end = '/';
        span_copy_into(span_of(name), end + 1, ID_PATH_BYTES - DECIMAL_BYTES);
    }
    return path;
}

static enum state open_guarded(int dir, const char *name, int flags, int *fd)
{
    work_enter_call();
    /* Not openat(), which musl follows with an fcntl for kernels that predate O_CLOEXEC. */
    const long opened = syscall(SYS_openat, dir, name, flags | O_CLOEXEC | O_NOCTTY);
    work_leave_call();
    *fd = (int)opened;
    return opened >= 0 ? PRESENT : state_of_errno(errno);
}

enum state open_directory(int parent, const char *name, int *dir)
{
    return open_guarded(parent, name, O_PATH | O_DIRECTORY, dir);
}

static enum state read_more(int fd, struct buffer *buffer, size_t wanted, size_t *got)
{
    if (buffer->length > LONGEST_TEXT_BYTES)
        return FAILED;
    char *const end = buffer_reserve(buffer, wanted);
    work_enter_call();
    const ssize_t length = read(fd, end, wanted);
    work_leave_call();
    if (length < 0)
        return state_of_errno(errno);
    *got = (size_t)length;
    buffer->length += *got;
    return PRESENT;
}

enum state read_file(int dir, const char *name, struct span *text)
{
    *text = (struct span){0};
    int fd = -1;
    enum state state = open_guarded(dir, name, O_RDONLY, &fd);
    if (state != PRESENT)
        return state;
    struct buffer *const buffer = work_buffer();
    for (size_t wanted = 0, got = 0; state == PRESENT && got == wanted;) {
        wanted = FIRST_READ_BYTES + buffer->length;
        state = read_more(fd, buffer, wanted, &got);
    }
    close(fd);
    if (state == PRESENT)
        *text = buffer_span(buffer);
    return state;
}

struct value read_number(int dir, const char *name, int64_t scale)
{
    struct span text;
    const enum state state = read_file(dir, name, &text);
    return state == PRESENT ? span_number(text, scale) : absent(state);
}

enum state read_link(int dir, const char *name, struct span *target)
{
    struct buffer *const buffer = work_buffer();
    char *const bytes = buffer_reserve(buffer, PATH_MAX);
    work_enter_call();
    const ssize_t length = readlinkat(dir, name, bytes, PATH_MAX);
    work_leave_call();
    buffer->length = length > 0 ? (size_t)length : 0;
    *target = buffer_span(buffer);
    if (length < 0)
        return errno == EINVAL ? UNSUPPORTED : state_of_errno(errno);
    return length < PATH_MAX ? PRESENT : FAILED;
}

enum state read_lines(int dir, const char *name, bool (*visit)(void *context, struct span line),
                      void *context)
{
    int fd = -1;
    enum state state = open_guarded(dir, name, O_RDONLY, &fd);
    if (state != PRESENT)
        return state;
    struct buffer *const buffer = work_buffer();
    /* The kernel makes only the lines that are asked for, so a reader that stops early saves. */
    size_t wanted = 1500;
    bool more = true;
    for (size_t got = 0; more && (state = read_more(fd, buffer, wanted, &got)) == PRESENT;) {
        struct span rest = buffer_span(buffer);
        for (const char *end; more && (end = memchr(rest.at, '\n', rest.length)) != NULL;) {
            const size_t length = (size_t)(end - rest.at);
            more = visit(context, (struct span){rest.at, length});
            rest = (struct span){end + 1, rest.length - length - 1};
        }
        if (more && got == 0 && rest.length > 0)
            visit(context, rest);
        more = more && got > 0;
        memmove(buffer->bytes, rest.at, rest.length);
        buffer->length = rest.length;
        wanted = (wanted < 32 * KIB ? 2 * wanted : 64 * KIB) + rest.length;
    }
    close(fd);
    return state;
}

enum state list_ids(int parent, const char *name, int64_t first, struct arena *arena,
                    struct id_list *list)
{
    *list = (struct id_list){0};
    int fd = -1;
    const enum state state = open_guarded(parent, name, O_RDONLY | O_DIRECTORY, &fd);
    if (state != PRESENT)
        return state;
    DIR *const dir = first == 0 || lseek(fd, first, SEEK_SET) >= 0 ? fdopendir(fd) : NULL;
    if (dir == NULL) {
        const enum state refusal = state_of_errno(errno);
        close(fd);
        return refusal;
    }
    for (;;) {
        errno = 0;
        work_enter_call();
        const struct dirent *const entry = readdir(dir);
        work_leave_call();
        if (entry == NULL)
            break;
        uint64_t id = 0;
        if (span_unsigned(span_of(entry->d_name), 10, &id) && id <= INT32_MAX)
            id_list_add(list, arena, (int32_t)id);
    }
    const int error = errno;
    closedir(dir);
    if (!procfs.live)
        sort_ids(list);
    return error == 0 ? PRESENT : state_of_errno(error);
}

void store_keyed(struct snapshot *snapshot, struct span text, const struct keyed_field *keyed,
                 size_t count, struct value (*parse)(struct span text, int64_t scale))
{
    const char *keys[MOST_KEYED_FIELDS] = {0};
    struct span found[MOST_KEYED_FIELDS];
    for (size_t i = 0; i < count; i++)
        keys[i] = keyed[i].key;
    span_find_keys(text, keys, count, found);
    for (size_t i = 0; i < count; i++) {
        if (found[i].at != NULL)
            snapshot->values[keyed[i].id] = parse(found[i], keyed[i].scale);
    }
}

bool os_is_live(void)
{
    return procfs.live;
}

int32_t os_own_pid(void)
{
    return procfs.own_pid > 0 ? procfs.own_pid : -1;
}

enum state os_start(const char *root)
{
#ifdef __GLIBC__ /* which would map a heap for each worker: slow, and of no use here */
    mallopt(M_ARENA_MAX, 1);
#endif
    const enum state state = open_directory(AT_FDCWD, root != NULL ? root : "/proc", &procfs.dir);
    if (state != PRESENT)
        return state == UNSUPPORTED ? NONE : state;
    struct statfs file_system;
    work_enter_call();
    const int result = fstatfs(procfs.dir, &file_system);
    work_leave_call();
    procfs.live = result == 0 && file_system.f_type == PROC_SUPER_MAGIC;
    if (!procfs.live)
        return root != NULL || faccessat(procfs.dir, "stat", F_OK, 0) == 0 ? PRESENT : NONE;

    char self[DECIMAL_BYTES];
    const ssize_t length = readlinkat(procfs.dir, "self", self, sizeof self);
    int64_t pid = 0;
    if (length > 0 && span_integer((struct span){self, (size_t)length}, &pid))
        procfs.own_pid = (int32_t)pid;
    procfs.shares_our_pids = root == NULL && procfs.own_pid == getpid();
    return PRESENT;
}

enum state os_list_processes(struct arena *arena, struct id_list *list)
{
    return list_ids(procfs.dir, ".", 0, arena, list);
}
