/* The machine around the process. */
#include <fcntl.h>
#include <unistd.h>

#include "os/linux/process.h"
#include "units.h"

static struct value count_ranges(struct span ranges)
{
    struct value count = absent(UNSUPPORTED);
    for (ranges = span_trim(ranges); ranges.length > 0;) {
        struct span range = span_take_until(&ranges, ',');
        const struct value first = span_number(span_take_until(&range, '-'), 1);
        const struct value last = range.length > 0 ? span_number(range, 1) : first;
        count = sum_of(integer_value(integer_or(count, 0)),
                       sum_of(difference_of(last, first), integer_value(1)));
    }
    return count;
}

static bool count_cpu_line(void *context, struct span line)
{
    *(int64_t *)context += span_starts(line, "cpu") && !span_starts(line, "cpu ");
    return span_starts(line, "cpu");
}

/* Not sysconf, which some C libraries answer with the CPUs that pstat itself may use. */
static struct value count_cpus(void)
{
    struct span online;
    if (procfs.live && read_file(AT_FDCWD, "/sys/devices/system/cpu/online", &online) == PRESENT)
        return count_ranges(online);
    int64_t count = 0;
    const enum state state = read_lines(procfs.dir, "stat", count_cpu_line, &count);
    if (state != PRESENT)
        return absent(state);
    return count > 0 ? integer_value(count) : absent(UNSUPPORTED);
}

enum state read_host(struct os_process *process, struct snapshot *snapshot)
{
    (void)process;
    snapshot->values[HOST_OS] = text_value("linux");
    snapshot->values[HOST_CPUS] = count_cpus();
    if (procfs.live)
        snapshot->values[HOST_PAGE] = integer_value(sysconf(_SC_PAGESIZE));
    return PRESENT;
}

static struct value read_word(struct snapshot *snapshot, const char *name)
{
    struct span text;
    const enum state state = read_file(procfs.dir, name, &text);
    return state == PRESENT ? snapshot_text(snapshot, span_trim(text)) : absent(state);
}

enum state read_boot(struct os_process *process, struct snapshot *snapshot)
{
    (void)process;
    snapshot->values[ORIGIN_BOOT] = read_word(snapshot, "sys/kernel/random/boot_id");
    snapshot->values[ORIGIN_HOST] = read_word(snapshot, "sys/kernel/hostname");
    return PRESENT;
}

enum state read_meminfo(struct os_process *process, struct snapshot *snapshot)
{
    (void)process;
    static const char *const keys[] = {"MemTotal:", "MemAvailable:", "SwapTotal:", "SwapFree:"};
    struct span text;
    const enum state state = read_file(procfs.dir, "meminfo", &text);
    if (state != PRESENT)
        return state;
    struct span lines[COUNT_OF(keys)];
    span_find_keys(text, keys, COUNT_OF(keys), lines);
    snapshot->values[HOST_MEMORY] = span_number(lines[0], KIB);
    snapshot->values[HOST_MEMORY_AVAILABLE] = span_number(lines[1], KIB);
    snapshot->values[HOST_SWAP_USED] =
        difference_of(span_number(lines[2], KIB), span_number(lines[3], KIB));
    return PRESENT;
}

static struct value real_in(struct span word)
{
    double real = 0;
    return span_real(word, &real) ? real_value(real) : absent(FAILED);
}

enum state read_load(struct os_process *process, struct snapshot *snapshot)
{
    (void)process;
    struct span text;
    const enum state state = read_file(procfs.dir, "loadavg", &text);
    for (enum field_id id = HOST_LOAD_1; state == PRESENT && id <= HOST_LOAD_15; id++)
        snapshot->values[id] = real_in(span_take_word(&text));
    return state;
}

static struct value read_stall_share(const char *name)
{
    struct span text;
    const enum state state = read_file(procfs.dir, name, &text);
    return state == PRESENT ? real_in(span_word(span_find_key(text, "some avg10="), 0))
                            : absent(state);
}

enum state read_pressure(struct os_process *process, struct snapshot *snapshot)
{
    (void)process;
    snapshot->values[HOST_CPU_PRESSURE] = read_stall_share("pressure/cpu");
    snapshot->values[HOST_MEMORY_PRESSURE] = read_stall_share("pressure/memory");
    snapshot->values[HOST_IO_PRESSURE] = read_stall_share("pressure/io");
    return PRESENT;
}
