/* proc_pid_rusage (xnu bsd/kern/kern_resource.c). Unlike its neighbours it fails with -1. */
#include "sim.h"

static void fill(const struct process *p, struct rusage_info_v6 *ri)
{
    const uint64_t *const n = p->n;
    const uint64_t cpu = n[N_USER] + n[N_SYSTEM];
    const uint64_t start = (uint64_t)(p->start.tv_sec - BOOT_TIME) * 24000000;
    const bool zombie = has_left(p);

    *ri = (struct rusage_info_v6){
        .ri_user_time = n[N_USER],
        .ri_system_time = n[N_SYSTEM],
        .ri_pkg_idle_wkups = n[N_IDLE_WAKEUPS],
        .ri_interrupt_wkups = n[N_INTERRUPT_WAKEUPS],
        .ri_pageins = n[N_PAGEINS],
        .ri_wired_size = n[N_WIRED],
        .ri_resident_size = n[N_RESIDENT], /* stale in a zombie */
        .ri_phys_footprint = zombie ? 0 : n[N_FOOTPRINT],
        .ri_proc_start_abstime = start,
        .ri_proc_exit_abstime = zombie ? start + 2 * cpu : 0,
        .ri_child_user_time = n[N_CHILD_USER],
        .ri_child_system_time = n[N_CHILD_SYSTEM],
        .ri_child_pkg_idle_wkups = n[N_CHILD_IDLE_WAKEUPS],
        .ri_child_interrupt_wkups = n[N_CHILD_INTERRUPT_WAKEUPS],
        .ri_child_pageins = n[N_CHILD_PAGEINS],
        .ri_child_elapsed_abstime = n[N_CHILD_ELAPSED],
        .ri_diskio_bytesread = n[N_DISK_READ],
        .ri_diskio_byteswritten = n[N_DISK_WRITTEN],
        .ri_cpu_time_qos_default = cpu / 100 * 40,
        .ri_cpu_time_qos_maintenance = cpu / 100,
        .ri_cpu_time_qos_background = cpu / 100 * 4,
        .ri_cpu_time_qos_utility = cpu / 100 * 8,
        .ri_cpu_time_qos_legacy = cpu / 100 * 12,
        .ri_cpu_time_qos_user_initiated = cpu / 100 * 15,
        .ri_cpu_time_qos_user_interactive = cpu / 100 * 20,
        .ri_billed_system_time = n[N_BILLED],
        .ri_serviced_system_time = n[N_SERVICED],
        .ri_logical_writes = n[N_LOGICAL_WRITES],
        .ri_lifetime_max_phys_footprint = n[N_FOOTPRINT_PEAK],
    };
    sim_uuid(p, ri->ri_uuid);

    /* A version can be older than some of its fields, which then read as zero. */
    if (sim.macos >= OS_10_14)
        ri->ri_interval_max_phys_footprint = n[N_FOOTPRINT_INTERVAL_PEAK];
    if (sim.macos >= OS_10_15)
        ri->ri_runnable_time = n[N_RUNNABLE];
    if (sim.machine != VIRTUAL_MACHINE) {
        ri->ri_instructions = n[N_INSTRUCTIONS];
        ri->ri_cycles = n[N_CYCLES];
    }
    if (sim.machine == INTEL) /* with one kind of core, nothing counts as a performance core */
        return;
    ri->ri_user_ptime = n[N_USER_P];
    ri->ri_system_ptime = n[N_SYSTEM_P];
    if (sim.machine == VIRTUAL_MACHINE)
        return;
    ri->ri_pinstructions = n[N_INSTRUCTIONS_P];
    ri->ri_pcycles = n[N_CYCLES_P];
    ri->ri_energy_nj = n[N_ENERGY];
    ri->ri_penergy_nj = n[N_ENERGY_P];
    ri->ri_billed_energy = n[N_BILLED_ENERGY];
    ri->ri_serviced_energy = n[N_SERVICED_ENERGY];
    if (sim.macos >= OS_15) {
        ri->ri_neural_footprint = n[N_NEURAL];
        ri->ri_lifetime_max_neural_footprint = n[N_NEURAL_PEAK];
        ri->ri_interval_max_neural_footprint = (n[N_NEURAL] + n[N_NEURAL_PEAK]) / 2;
    }
}

static int pid_rusage(int pid, int version, void *buffer)
{
    static const struct {
        size_t size;
        enum macos since;
    } versions[] = {
        {sizeof(struct rusage_info_v0), OS_10_12}, {sizeof(struct rusage_info_v1), OS_10_12},
        {sizeof(struct rusage_info_v2), OS_10_12}, {sizeof(struct rusage_info_v3), OS_10_12},
        {sizeof(struct rusage_info_v4), OS_10_13}, {sizeof(struct rusage_info_v5), OS_11},
        {sizeof(struct rusage_info_v6), OS_13},
    };
    const struct process *const p = sim_find(pid, true);
    if (!p)
        return ESRCH;
    if (!sim_may_inspect(p))
        return EPERM;
    if ((size_t)version >= LENGTH(versions) || sim.macos < versions[version].since)
        return EINVAL;
    if (!buffer)
        return EFAULT;

    struct rusage_info_v6 ri;
    fill(p, &ri);
    memcpy(buffer, &ri, versions[version].size);
    return 0;
}

int proc_pid_rusage(int pid, int flavor, rusage_info_t *buffer)
{
    sim_enter();
    return sim_leave(pid_rusage(pid, flavor, buffer)) ? -1 : 0;
}
