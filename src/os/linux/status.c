/* status, and the other files of a process that are lists of keys. */
#include "os/linux/status.h"

#include "os/store.h"
#include "units.h"

enum { OVERFLOW_ID = 65534 };

static const char *const signal_names[] = {
    "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGBUS",  "SIGFPE",
    "SIGKILL", "SIGUSR1",   "SIGSEGV", "SIGUSR2",  "SIGPIPE", "SIGALRM", "SIGTERM", "SIGSTKFLT",
    "SIGCHLD", "SIGCONT",   "SIGSTOP", "SIGTSTP",  "SIGTTIN", "SIGTTOU", "SIGURG",  "SIGXCPU",
    "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO",   "SIGPWR",  "SIGSYS",
};
static const struct bit_names signals = {signal_names, COUNT_OF(signal_names), "SIG", 1};

static const char *const capability_names[] = {"cap_chown",
                                               "cap_dac_override",
                                               "cap_dac_read_search",
                                               "cap_fowner",
                                               "cap_fsetid",
                                               "cap_kill",
                                               "cap_setgid",
                                               "cap_setuid",
                                               "cap_setpcap",
                                               "cap_linux_immutable",
                                               "cap_net_bind_service",
                                               "cap_net_broadcast",
                                               "cap_net_admin",
                                               "cap_net_raw",
                                               "cap_ipc_lock",
                                               "cap_ipc_owner",
                                               "cap_sys_module",
                                               "cap_sys_rawio",
                                               "cap_sys_chroot",
                                               "cap_sys_ptrace",
                                               "cap_sys_pacct",
                                               "cap_sys_admin",
                                               "cap_sys_boot",
                                               "cap_sys_nice",
                                               "cap_sys_resource",
                                               "cap_sys_time",
                                               "cap_sys_tty_config",
                                               "cap_mknod",
                                               "cap_lease",
                                               "cap_audit_write",
                                               "cap_audit_control",
                                               "cap_setfcap",
                                               "cap_mac_override",
                                               "cap_mac_admin",
                                               "cap_syslog",
                                               "cap_wake_alarm",
                                               "cap_block_suspend",
                                               "cap_audit_read",
                                               "cap_perfmon",
                                               "cap_bpf",
                                               "cap_checkpoint_restore"};
static const struct bit_names capabilities = {capability_names, COUNT_OF(capability_names), "cap_",
                                              0};

static const struct keyed_field memory_lines[] = {
    {"VmPeak:", MEMORY_VIRTUAL_PEAK, KIB},
    {"VmSize:", MEMORY_VIRTUAL, KIB},
    {"VmLck:", MEMORY_LOCKED, KIB},
    {"VmHWM:", MEMORY_RSS_PEAK, KIB},
    {"VmRSS:", MEMORY_RSS, KIB},
    {"RssAnon:", MEMORY_ANON, KIB},
    {"RssFile:", MEMORY_FILE, KIB},
    {"RssShmem:", MEMORY_SHARED, KIB},
    {"VmData:", MEMORY_DATA, KIB},
    {"VmStk:", MEMORY_STACK, KIB},
    {"VmPTE:", MEMORY_PAGE_TABLES, KIB},
    {"VmSwap:", MEMORY_SWAP, KIB},
    {"HugetlbPages:", MEMORY_HUGETLB, KIB},
};

struct value status_name(struct snapshot *snapshot, struct span escaped)
{
    span_take_prefix(&escaped, "\t");
    char *const name = arena_allocate(&snapshot->arena, escaped.length + 1);
    for (char *end = name; escaped.length > 0; end++) {
        if (span_take_prefix(&escaped, "\\n")) {
            *end = '\n';
            continue;
        }
        *end = escaped.at[0];
        escaped = span_after(escaped, span_starts(escaped, "\\\\") ? 2 : 1);
    }
    return text_value(name);
}

static void store_memory(const struct os_process *process, struct snapshot *snapshot,
                         struct span text)
{
    struct value *const values = snapshot->values;
    for (size_t i = 0; i < COUNT_OF(memory_lines); i++)
        values[memory_lines[i].id] = absent(has_memory(process) ? UNSUPPORTED : NONE);
    if (has_memory(process))
        store_keyed(snapshot, text, memory_lines, COUNT_OF(memory_lines), span_number);
    for (size_t i = 0; process->imitated && i < COUNT_OF(memory_lines); i++)
        if (integer_or(values[memory_lines[i].id], 1) == 0)
            values[memory_lines[i].id] = absent(UNSUPPORTED);
    /* A kernel built without hugetlb has no such line, and no such pages. */
    values[MEMORY_FOOTPRINT] =
        sum_of(sum_of(sum_of(values[MEMORY_ANON], values[MEMORY_SHARED]),
                      sum_of(values[MEMORY_SWAP], values[MEMORY_PAGE_TABLES])),
               integer_value(integer_or(values[MEMORY_HUGETLB], 0)));
}

static struct value mask_names(struct snapshot *snapshot, struct span mask, struct span other_mask,
                               const struct bit_names *names)
{
    uint64_t bits = 0;
    uint64_t other_bits = 0;
    if (!span_unsigned(span_trim(mask), 16, &bits))
        return absent(mask.at == NULL ? UNSUPPORTED : FAILED);
    if (span_unsigned(span_trim(other_mask), 16, &other_bits))
        bits |= other_bits;
    return bit_list(snapshot, bits, names);
}

static struct value last_number(struct span line)
{
    struct span last = {0};
    for (struct span word; (word = span_take_word(&line)).length > 0;)
        last = word;
    return span_number(last, 1);
}

static struct value seccomp_mode(struct value mode)
{
    if (!is_present(mode))
        return mode;
    return text_value(mode.integer == 0 ? "off" : mode.integer == 1 ? "strict" : "filter");
}

enum status_line {
    NAME,
    TGID,
    PPID,
    TRACER,
    UID,
    GID,
    FD_SLOTS,
    NAMESPACE_PID,
    PENDING,
    SHARED_PENDING,
    BLOCKED,
    IGNORED,
    CAUGHT,
    CAPABILITIES,
    SECCOMP,
    CPUS,
    VOLUNTARY,
    INVOLUNTARY,
    STATUS_LINES
};

void parse_status(struct os_process *process, struct snapshot *snapshot, struct span text)
{
    static const char *const keys[STATUS_LINES] = {"Name:",
                                                   "Tgid:",
                                                   "PPid:",
                                                   "TracerPid:",
                                                   "Uid:",
                                                   "Gid:",
                                                   "FDSize:",
                                                   "NStgid:",
                                                   "SigPnd:",
                                                   "ShdPnd:",
                                                   "SigBlk:",
                                                   "SigIgn:",
                                                   "SigCgt:",
                                                   "CapEff:",
                                                   "Seccomp:",
                                                   "Cpus_allowed_list:",
                                                   "voluntary_ctxt_switches:",
                                                   "nonvoluntary_ctxt_switches:"};
    struct span lines[STATUS_LINES];
    span_find_keys(text, keys, STATUS_LINES, lines);
    struct value *const values = snapshot->values;
    const struct span no_mask = {0};

    if (!process->has_stat) { /* stuck in exec: this is the one file that still answers */
        values[PROCESS_PID] = span_number(lines[TGID], 1);
        values[PROCESS_PPID] = span_number(lines[PPID], 1);
        values[PROCESS_NAME] = status_name(snapshot, lines[NAME]);
    }
    values[PROCESS_REAL_UID] = span_number(lines[UID], 1);
    values[PROCESS_UID] = span_number(span_word(lines[UID], 1), 1);
    values[PROCESS_REAL_GID] = span_number(lines[GID], 1);
    values[PROCESS_GID] = span_number(span_word(lines[GID], 1), 1);
    values[PROCESS_NAMESPACE_PID] = last_number(lines[NAMESPACE_PID]);

    const struct value tracer = span_number(lines[TRACER], 1);
    values[PROCESS_TRACED] = is_present(tracer) ? integer_value(tracer.integer != 0) : tracer;
    values[PROCESS_TRACER_PID] = integer_or(tracer, 1) != 0 ? tracer : absent(NONE);
    values[PROCESS_SIGNALS_PENDING] =
        mask_names(snapshot, lines[PENDING], lines[SHARED_PENDING], &signals);
    values[PROCESS_SIGNALS_BLOCKED] = mask_names(snapshot, lines[BLOCKED], no_mask, &signals);
    values[PROCESS_SIGNALS_IGNORED] = mask_names(snapshot, lines[IGNORED], no_mask, &signals);
    values[PROCESS_SIGNALS_CAUGHT] = mask_names(snapshot, lines[CAUGHT], no_mask, &signals);
    values[PROCESS_CAPABILITIES] =
        mask_names(snapshot, lines[CAPABILITIES], no_mask, &capabilities);
    values[PROCESS_SECCOMP] = seccomp_mode(span_number(lines[SECCOMP], 1));
    if (lines[CPUS].at != NULL)
        values[SCHED_ALLOWED_CPUS] = snapshot_text(snapshot, span_trim(lines[CPUS]));
    if (process->imitated)
        lines[VOLUNTARY] = lines[INVOLUNTARY] = (struct span){0};
    process->voluntary_switches = span_number(lines[VOLUNTARY], 1);
    process->involuntary_switches = span_number(lines[INVOLUNTARY], 1);
    process->descriptor_slots = span_number(lines[FD_SLOTS], 1);
    store_memory(process, snapshot, text);
}

static bool is_mapped(const char *map_name, int64_t id)
{
    struct span map;
    if (read_file(procfs.dir, map_name, &map) != PRESENT)
        return true;
    for (struct span line; span_take_line(&map, &line);) {
        const int64_t first = integer_or(span_number(line, 1), 0);
        if (id >= first && id - first < integer_or(span_number(span_word(line, 2), 1), 0))
            return true;
    }
    return false;
}

/* An id that our user namespace cannot name reads as 65534, which is not the process's id. */
static void drop_unmapped_id(struct value *id, const char *map_name)
{
    if (procfs.live && integer_or(*id, 0) == OVERFLOW_ID && !is_mapped(map_name, OVERFLOW_ID))
        *id = absent(DENIED);
}

enum state read_status(struct os_process *process, struct snapshot *snapshot)
{
    struct span text;
    enum state state = read_file(process->dir, "status", &text);
    if (state != PRESENT)
        return state;
    parse_status(process, snapshot, text);
    if (process->live_dir != process->dir) {
        if ((state = read_file(process->live_dir, "status", &text)) == PRESENT)
            store_memory(process, snapshot, text);
        process->descriptor_slots = span_number(span_find_key(text, "FDSize:"), 1);
    }
    drop_unmapped_id(&snapshot->values[PROCESS_UID], "self/uid_map");
    drop_unmapped_id(&snapshot->values[PROCESS_REAL_UID], "self/uid_map");
    drop_unmapped_id(&snapshot->values[PROCESS_GID], "self/gid_map");
    drop_unmapped_id(&snapshot->values[PROCESS_REAL_GID], "self/gid_map");
    return state;
}

enum state read_io(struct os_process *process, struct snapshot *snapshot)
{
    static const struct keyed_field lines[] = {
        {"rchar:", IO_READ, 1},
        {"wchar:", IO_WRITE, 1},
        {"syscr:", IO_READ_CALLS, 1},
        {"syscw:", IO_WRITE_CALLS, 1},
        {"read_bytes:", IO_DISK_READ, 1},
        {"write_bytes:", IO_DISK_WRITE, 1},
        {"cancelled_write_bytes:", IO_CANCELLED_WRITE, 1},
    };
    /* An exited main thread's files belong to root; /proc/TID/io has the same totals. */
    char path[ID_PATH_BYTES];
    struct span text;
    enum state state = read_file(process->dir, "io", &text);
    if (state == DENIED && process->live_dir != process->dir)
        state =
            read_file(procfs.dir, id_path(path, process->live_stat.numbers[STAT_PID], "io"), &text);
    store_keyed(snapshot, text, lines, COUNT_OF(lines), span_number);
    return state;
}

/* A limit too large to hold is as good as none. */
static struct value parse_limit(struct span text, int64_t scale)
{
    const struct span word = span_take_word(&text);
    uint64_t number = 0;
    if (!span_unsigned(word, 10, &number))
        return absent(span_is(word, "unlimited") ? UNLIMITED : FAILED);
    return number <= (uint64_t)(INT64_MAX / scale) ? scaled((int64_t)number, scale)
                                                   : absent(UNLIMITED);
}

enum state read_limits(struct os_process *process, struct snapshot *snapshot)
{
    static const struct keyed_field lines[] = {
        {"Max cpu time", LIMIT_CPU, SECOND},
        {"Max file size", LIMIT_FILE_SIZE, 1},
        {"Max data size", LIMIT_DATA, 1},
        {"Max stack size", LIMIT_STACK, 1},
        {"Max core file size", LIMIT_CORE, 1},
        {"Max processes", LIMIT_PROCESSES, 1},
        {"Max open files", FILES_LIMIT, 1},
        {"Max locked memory", LIMIT_LOCKED, 1},
        {"Max address space", LIMIT_ADDRESS_SPACE, 1},
        {"Max pending signals", LIMIT_QUEUED_SIGNALS, 1},
        {"Max msgqueue size", LIMIT_MESSAGE_QUEUES, 1},
        {"Max nice priority", LIMIT_NICE, 1},
        {"Max realtime priority", LIMIT_REALTIME_PRIORITY, 1},
        {"Max realtime timeout", LIMIT_REALTIME, MICROSECOND},
    };
    struct span text;
    const enum state state = read_file(process->dir, "limits", &text);
    store_keyed(snapshot, text, lines, COUNT_OF(lines), parse_limit);
    const struct span hard = span_word(span_find_key(text, "Max open files"), 1);
    if (hard.length > 0)
        snapshot->values[FILES_HARD_LIMIT] = parse_limit(hard, 1);
    return state;
}

enum state read_oom_score(struct os_process *process, struct snapshot *snapshot)
{
    snapshot->values[MEMORY_OOM_SCORE] = read_number(process->live_dir, "oom_score", 1);
    return PRESENT;
}

enum state read_oom_adjustment(struct os_process *process, struct snapshot *snapshot)
{
    snapshot->values[MEMORY_OOM_ADJUSTMENT] = read_number(process->live_dir, "oom_score_adj", 1);
    return PRESENT;
}
