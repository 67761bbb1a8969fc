/* The machine around the process. */
#include "os/darwin/process.h"

enum { PRESSURE_WARNING = 2, PRESSURE_CRITICAL = 4 };

static bool sysctl_struct(const char *name, void *answer, size_t size)
{
    size_t written = size;
    return sysctlbyname(name, answer, &written, NULL, 0) == 0 && written == size;
}

static struct value sysctl_text(struct snapshot *snapshot, const char *name)
{
    char text[MAXHOSTNAMELEN] = "";
    size_t size = sizeof text;
    return sysctlbyname(name, text, &size, NULL, 0) == 0
               ? snapshot_text(snapshot, SPAN_OF_ARRAY(text))
               : absent(UNSUPPORTED);
}

static struct value pressure_level(struct value level)
{
    if (!is_present(level))
        return level;
    return text_value(level.integer >= PRESSURE_CRITICAL  ? "critical"
                      : level.integer >= PRESSURE_WARNING ? "warning"
                                                          : "normal");
}

enum state read_host(struct os_process *process, struct snapshot *snapshot)
{
    (void)process;
    struct value *const values = snapshot->values;
    values[HOST_OS] = text_value("macos");
    values[ORIGIN_HOST] = sysctl_text(snapshot, "kern.hostname");
    values[ORIGIN_BOOT] = sysctl_text(snapshot, "kern.bootsessionuuid");
    values[HOST_CPUS] = sysctl_number("hw.logicalcpu");
    /* Not hw.pagesize, which is 4 KiB for a caller under Rosetta. */
    values[HOST_PAGE] = sysctl_number("vm.pagesize");
    values[HOST_MEMORY] = sysctl_number("hw.memsize");
    values[HOST_MEMORY_LEVEL] =
        pressure_level(sysctl_number("kern.memorystatus_vm_pressure_level"));
    if (machine.ticks_per_second > 0)
        values[HOST_TIMEBASE] = unsigned_value(machine.ticks_per_second);
    if (machine.has_efficiency_cores) {
        values[HOST_PERFORMANCE_CPUS] = sysctl_number("hw.perflevel0.logicalcpu");
        values[HOST_EFFICIENCY_CPUS] = sysctl_number("hw.perflevel1.logicalcpu");
    }
    struct loadavg load;
    if (sysctl_struct("vm.loadavg", &load, sizeof load) && load.fscale > 0)
        for (size_t i = 0; i < COUNT_OF(load.ldavg); i++)
            values[HOST_LOAD_1 + i] = real_value((double)load.ldavg[i] / (double)load.fscale);
    struct xsw_usage swap;
    if (sysctl_struct("vm.swapusage", &swap, sizeof swap))
        values[HOST_SWAP_USED] = unsigned_value(swap.xsu_used);
    return PRESENT;
}
