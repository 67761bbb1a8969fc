/* CPU, memory and I/O figures of the task. */
#include <errno.h>
#include <libproc.h>
#include <mach/mach.h>

#include "os/darwin/process.h"
#include "units.h"
#include "work.h"

static struct value time_of(uint64_t ticks)
{
    return ticks_to_nanoseconds(ticks, machine.ticks_per_second);
}

/* The kernel writes the whole of the version asked for, so the room is always the newest's. */
static enum state newest_rusage(int32_t pid, struct rusage_info_v6 *usage, int *version)
{
    for (*version = RUSAGE_INFO_V6;; --*version) {
        work_enter_call();
        const int result = proc_pid_rusage(pid, *version, (rusage_info_t *)usage);
        work_leave_call();
        if (result == 0)
            return PRESENT;
        if (errno != EINVAL || *version == RUSAGE_INFO_V0)
            return state_of_errno(errno);
    }
}

/* In all of these, 0 is what a kernel or a virtual machine says when it does not count. */
static void store_optional_counters(const struct rusage_info_v6 *usage, struct value *values)
{
    if (usage->ri_cycles > 0) {
        values[CPU_CYCLES] = unsigned_value(usage->ri_cycles);
        values[CPU_INSTRUCTIONS] = unsigned_value(usage->ri_instructions);
    }
    if (usage->ri_energy_nj > 0)
        values[CPU_ENERGY] = real_value((double)usage->ri_energy_nj / 1e9);
    if (usage->ri_lifetime_max_phys_footprint > 0)
        values[MEMORY_FOOTPRINT_PEAK] = unsigned_value(usage->ri_lifetime_max_phys_footprint);
    if (usage->ri_runnable_time > 0) {
        /* It includes the time running, and is brought up to date less often. */
        const struct value wait =
            difference_of(time_of(usage->ri_runnable_time), values[CPU_TOTAL]);
        values[CPU_WAIT] = integer_or(wait, 0) >= 0 ? wait : integer_value(0);
    }
}

enum state read_rusage(struct os_process *process, struct snapshot *snapshot)
{
    struct rusage_info_v6 usage = {0};
    int version = 0;
    const enum state state = newest_rusage(process->pid, &usage, &version);
    if (state != PRESENT)
        return state;
    struct value *const values = snapshot->values;
    values[CPU_USER] = time_of(usage.ri_user_time);
    values[CPU_SYSTEM] = time_of(usage.ri_system_time);
    values[CPU_TOTAL] = sum_of(values[CPU_USER], values[CPU_SYSTEM]);
    values[CPU_WAKEUPS] = unsigned_value(usage.ri_interrupt_wkups);
    values[CPU_IDLE_WAKEUPS] = unsigned_value(usage.ri_pkg_idle_wkups);
    values[MEMORY_FOOTPRINT] = unsigned_value(usage.ri_phys_footprint);
    values[MEMORY_RSS] = unsigned_value(usage.ri_resident_size);
    values[MEMORY_WIRED] = unsigned_value(usage.ri_wired_size);
    values[MEMORY_MAJOR_FAULTS] = unsigned_value(usage.ri_pageins);
    if (version >= RUSAGE_INFO_V1)
        values[CPU_CHILDREN] =
            sum_of(time_of(usage.ri_child_user_time), time_of(usage.ri_child_system_time));
    if (version >= RUSAGE_INFO_V2) {
        values[IO_DISK_READ] = unsigned_value(usage.ri_diskio_bytesread);
        values[IO_DISK_WRITE] = unsigned_value(usage.ri_diskio_byteswritten);
    }
    if (version >= RUSAGE_INFO_V4)
        values[IO_LOGICAL_WRITE] = unsigned_value(usage.ri_logical_writes);
    if (version >= RUSAGE_INFO_V6 && machine.has_efficiency_cores)
        values[CPU_PERFORMANCE] =
            sum_of(time_of(usage.ri_user_ptime), time_of(usage.ri_system_ptime));
    store_optional_counters(&usage, values);
    /* From the start of exit on, the sizes are those of its last moment. */
    if (usage.ri_proc_exit_abstime != 0)
        values[MEMORY_FOOTPRINT] = values[MEMORY_FOOTPRINT_PEAK] = values[MEMORY_RSS] =
            values[MEMORY_WIRED] = absent(NONE);
    return PRESENT;
}

/* These stick at the top of their range, or before macOS 12 wrap round. */
static struct value narrow_counter(int32_t count)
{
    return count >= 0 && count < INT32_MAX ? integer_value(count) : absent(FAILED);
}

enum state read_task_info(struct os_process *process, struct snapshot *snapshot)
{
    struct proc_taskinfo task;
    const enum state state = pid_info(process->pid, PROC_PIDTASKINFO, 0, &task, sizeof task);
    if (state != PRESENT)
        return state;
    struct value *const values = snapshot->values;
    values[PROCESS_THREADS] = integer_value(task.pti_threadnum);
    values[MEMORY_VIRTUAL] = unsigned_value(task.pti_virtual_size);
    const struct value minor =
        difference_of(narrow_counter(task.pti_faults), narrow_counter(task.pti_pageins));
    values[MEMORY_MINOR_FAULTS] = integer_or(minor, 0) >= 0 ? minor : absent(FAILED);
    values[SCHED_SWITCHES] = narrow_counter(task.pti_csw);
    values[SCHED_MACH_PRIORITY] = integer_value(task.pti_priority);
    values[SCHED_POLICY] = text_value(task.pti_policy == POLICY_TIMESHARE ? "timeshare" : "rr");
    values[IO_SYSTEM_CALLS] = narrow_counter(task.pti_syscalls_unix);
    values[IO_MACH_CALLS] = narrow_counter(task.pti_syscalls_mach);
    values[IO_MESSAGES_SENT] = narrow_counter(task.pti_messages_sent);
    values[IO_MESSAGES_RECEIVED] = narrow_counter(task.pti_messages_received);
    return PRESENT;
}

/* A name port is enough for this, and unlike a task port needs no entitlement and cannot hang. */
enum state read_vm_info(struct os_process *process, struct snapshot *snapshot)
{
    mach_port_t port = MACH_PORT_NULL;
    task_vm_info_data_t memory = {0};
    mach_msg_type_number_t words = TASK_VM_INFO_COUNT;
    work_enter_call();
    const bool named = task_name_for_pid(mach_task_self(), process->pid, &port) == KERN_SUCCESS;
    const bool answered =
        named && task_info(port, TASK_VM_INFO, (task_info_t)&memory, &words) == KERN_SUCCESS;
    if (named)
        mach_port_deallocate(mach_task_self(), port);
    work_leave_call();
    if (!answered && is_exiting(&process->identity.info))
        return GONE;
    if (!answered || words < TASK_VM_INFO_REV0_COUNT)
        return named ? FAILED : DENIED;
    snapshot->values[MEMORY_RSS_PEAK] = unsigned_value(memory.resident_size_peak);
    snapshot->values[MEMORY_ANON] = unsigned_value(memory.internal);
    snapshot->values[MEMORY_FILE] = unsigned_value(memory.external);
    snapshot->values[MEMORY_COMPRESSED] = unsigned_value(memory.compressed);
    return PRESENT;
}

enum state read_ports(struct os_process *process, struct snapshot *snapshot)
{
    struct {
        uint32_t size, unused;
    } table;
    const enum state state = pid_info(process->pid, FLAVOUR_PORT_TABLE, 0, &table, sizeof table);
    /* The first entry is reserved. */
    if (state == PRESENT && table.size > table.unused)
        snapshot->values[IO_MACH_PORTS] = integer_value(table.size - table.unused - 1);
    return state;
}
