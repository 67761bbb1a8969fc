/* What a thread waits in, in words: from its system call, or else from its kernel function. */
#include <sys/syscall.h>

#include "os/linux/process.h"
#include "work.h"

enum { MOST_NAMED_STUCK_THREADS = 8, CALL_ARGUMENTS = 6, UNKNOWN_FD = -1 };

enum detail { PLAIN, ON_FD, WRITING_FD, FUTEX };

static const struct call_words {
    long number;
    const char *words;
    enum detail detail;
} calls[] = {
    {SYS_futex, "futex", FUTEX},
    {SYS_epoll_pwait, "epoll", PLAIN},
    {441 /* epoll_pwait2 */, "epoll", PLAIN},
    {SYS_ppoll, "poll", PLAIN},
    {SYS_pselect6, "select", PLAIN},
    {SYS_read, "read from", ON_FD},
    {SYS_readv, "read from", ON_FD},
    {SYS_pread64, "read from", ON_FD},
    {SYS_recvfrom, "receive from", ON_FD},
    {SYS_recvmsg, "receive from", ON_FD},
    {SYS_recvmmsg, "receive from", ON_FD},
    {SYS_write, "write to", WRITING_FD},
    {SYS_writev, "write to", WRITING_FD},
    {SYS_pwrite64, "write to", ON_FD},
    {SYS_sendto, "send to", ON_FD},
    {SYS_sendmsg, "send to", ON_FD},
    {SYS_sendfile, "write to", WRITING_FD},
    {SYS_accept4, "accept on", ON_FD},
    {SYS_connect, "connect on", ON_FD},
    {SYS_fsync, "fsync of", ON_FD},
    {SYS_fdatasync, "fdatasync of", ON_FD},
    {SYS_flock, "flock on", ON_FD},
    {SYS_fcntl, "fcntl on", ON_FD},
    {SYS_ioctl, "ioctl on", ON_FD},
    {SYS_openat, "open", PLAIN},
    {SYS_nanosleep, "nanosleep", PLAIN},
    {SYS_clock_nanosleep, "nanosleep", PLAIN},
    {SYS_wait4, "wait for a child", PLAIN},
    {SYS_waitid, "wait for a child", PLAIN},
    {SYS_rt_sigtimedwait, "wait for a signal", PLAIN},
    {SYS_rt_sigsuspend, "wait for a signal", PLAIN},
    {SYS_execve, "exec", PLAIN},
    {SYS_clone, "clone", PLAIN},
    {SYS_io_getevents, "wait for asynchronous I/O", PLAIN},
    {426 /* io_uring_enter */, "io_uring", PLAIN},
#ifdef SYS_accept
    {SYS_accept, "accept on", ON_FD},
#endif
#ifdef SYS_poll /* the calls that newer architectures never had */
    {SYS_epoll_wait, "epoll", PLAIN},
    {SYS_poll, "poll", PLAIN},
    {SYS_pause, "pause", PLAIN},
    {SYS_vfork, "vfork", PLAIN},
#endif
};

static const struct {
    const char *part, *words;
} functions[] = {
    {"futex_", "futex"},
    {"ep_poll", "epoll"},
    {"do_epoll_wait", "epoll"},
    {"poll_schedule_timeout", "poll"},
    {"do_sys_poll", "poll"},
    {"do_select", "select"},
    {"pipe_write", "write to a pipe"},
    {"pipe_read", "read from a pipe"},
    {"nanosleep", "nanosleep"},
    {"do_wait", "wait for a child"},
    {"sigtimedwait", "wait for a signal"},
    {"sigsuspend", "wait for a signal"},
    {"sys_pause", "pause"},
    {"inet_csk_accept", "accept"},
    {"do_freezer_trap", "the freezer"},
    {"refrigerator", "the freezer"},
};

struct wait_scan {
    const struct os_process *process;
    struct snapshot *snapshot;
    struct table rows;
};

static enum state read_thread_file(const struct os_process *process, const struct value *row,
                                   const char *name, struct span *text)
{
    char path[ID_PATH_BYTES];
    const int64_t tid = row[THREAD_TID].integer;
    return tid == process->pid ? read_file(process->dir, name, text)
                               : read_file(process->scratch_dir, id_path(path, tid, name), text);
}

/* NULL if the thread is in no call that we have words for. */
static const struct call_words *parse_call(struct span text, uint64_t arguments[CALL_ARGUMENTS + 1])
{
    int64_t number = 0;
    if (!span_integer(span_take_word(&text), &number))
        return NULL;
    for (size_t i = 0; i <= CALL_ARGUMENTS; i++)
        if (!span_unsigned(span_after(span_take_word(&text), 2), 16, &arguments[i]))
            return NULL;
    /* A low stack pointer means a 32-bit program, whose calls have other numbers. */
    if (arguments[CALL_ARGUMENTS] <= UINT32_MAX)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i].number == number)
            return &calls[i];
    return NULL;
}

static const char *describe_call(const struct wait_scan *scan, struct value *row, struct span text)
{
    uint64_t arguments[CALL_ARGUMENTS + 1];
    const struct call_words *const call = parse_call(text, arguments);
    struct arena *const arena = &scan->snapshot->arena;
    if (call == NULL || call->detail == PLAIN)
        return call != NULL ? call->words : NULL;
    if (call->detail == FUTEX)
        return arena_printf(arena, "futex %#llx, %s", (unsigned long long)arguments[0],
                            arguments[3] == 0 ? "no timeout" : "with a timeout");
    const int fd = (int)arguments[0];
    const char *const kind = descriptor_kind(scan->process, fd);
    if (kind == NULL)
        return arena_printf(arena, "%s fd %d", call->words, fd);
    if (call->detail == WRITING_FD && strcmp(kind, "pipe") == 0)
        row[THREAD_PIPE_FD] = integer_value(fd);
    return arena_printf(arena, "%s fd %d (%s)", call->words, fd, kind);
}

static struct value describe_function(const struct wait_scan *scan, struct value *row)
{
    struct span name;
    const enum state state = read_thread_file(scan->process, row, "wchan", &name);
    name = span_trim(name);
    if (state != PRESENT)
        return absent(state);
    if (name.length == 0 || span_is(name, "0"))
        return absent(is_masked(scan->process) ? DENIED : UNSUPPORTED);
    if (span_contains(name, "pipe_write") && row[THREAD_PIPE_FD].state == UNREAD)
        row[THREAD_PIPE_FD] = integer_value(UNKNOWN_FD);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (span_contains(name, functions[i].part))
            return text_value(functions[i].words);
    return snapshot_text(scan->snapshot, span_take_until(&name, '.'));
}

static void read_wait(void *context, size_t item)
{
    const struct wait_scan *const scan = context;
    struct value *const row = scan->rows.rows[item];
    const bool stuck = is_text(row[THREAD_STATE], STATE_UNINTERRUPTIBLE);
    row[THREAD_WAITS_ON] = absent(NONE);
    if (!stuck && !is_text(row[THREAD_STATE], STATE_SLEEPING))
        return;
    row[THREAD_WAITS_ON] = absent(TIMEOUT); /* stays if a read below stalls */

    /* A saved copy may come from an architecture with other numbers. */
    struct span text = {0};
    const enum state state = procfs.live && scan->process->has_stat
                                 ? read_thread_file(scan->process, row, "syscall", &text)
                                 : UNSUPPORTED;
    if (span_starts(text, "running")) {
        row[THREAD_WAITS_ON] = absent(NONE);
        return;
    }
    const char *const call = describe_call(scan, row, text);
    struct value words = call == NULL || stuck ? describe_function(scan, row) : absent(NONE);
    if (call != NULL && is_present(words) && strcmp(call, words.text) != 0)
        words.text = arena_printf(&scan->snapshot->arena, "%s, in %s", call, words.text);
    else if (call != NULL)
        words = text_value(call);
    row[THREAD_WAITS_ON] = !is_present(words) && state == DENIED ? absent(DENIED) : words;
}

/* The first uninterruptible thread, or else the first live one. */
static struct value *telling_thread(const struct table *threads)
{
    struct value *live = NULL;
    EACH_ROW (row, threads) {
        if (is_text(row[THREAD_STATE], STATE_UNINTERRUPTIBLE))
            return row;
        if (live == NULL && !is_text(row[THREAD_STATE], STATE_ZOMBIE))
            live = row;
    }
    return live;
}

enum state read_waits(struct os_process *process, struct snapshot *snapshot)
{
    const struct table *const threads = &snapshot->tables[TABLE_THREADS];
    const struct value state = snapshot->values[PROCESS_STATE];
    const struct value *const telling = telling_thread(threads);
    if (telling == NULL || !is_present(state))
        return is_present(state) ? NONE : procfs.live ? FAILED : UNSUPPORTED;

    struct wait_scan scan = {.process = process, .snapshot = snapshot};
    EACH_ROW (row, threads)
        if (row == telling || (process->wanted & BIT(L_TASK_WAITS)) ||
            (is_text(row[THREAD_STATE], STATE_UNINTERRUPTIBLE) &&
             scan.rows.count < MOST_NAMED_STUCK_THREADS))
            table_append(&scan.rows, &snapshot->arena, row);
    work_run(&(struct work){.count = scan.rows.count,
                            .items_per_thread = 24,
                            .may_run_in_place = true,
                            .context = &scan,
                            .run = read_wait});
    const bool waits = is_text(state, STATE_SLEEPING) || is_text(state, STATE_UNINTERRUPTIBLE);
    snapshot->values[PROCESS_WAITS_ON] = waits ? telling[THREAD_WAITS_ON] : absent(NONE);
    return PRESENT;
}
