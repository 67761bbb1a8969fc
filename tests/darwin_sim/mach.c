/* Name ports, task_info and the time base (xnu bsd/kern/kern_proc.c, osfmk/kern/task.c).
 * task_for_pid is left out on purpose: a backend that uses it must not link. */
#include "sim.h"

#include <mach/mach.h>
#include <mach/mach_time.h>

enum { FIRST_PORT = 0x1003, PORT_STEP = 0x100 };

mach_port_t mach_task_self_ = 0x203;

/* Asking twice for one task gives the same name with one more reference. */
static uint32_t references[MAX_PROCS];

static mach_port_name_t port_of(const struct process *p)
{
    return FIRST_PORT + p->task * PORT_STEP;
}

static uint32_t *held(mach_port_name_t name)
{
    const uint32_t task = (name - FIRST_PORT) / PORT_STEP;
    const bool valid = (name - FIRST_PORT) % PORT_STEP == 0 && task < MAX_PROCS;
    return valid && references[task] ? &references[task] : NULL;
}

void sim_check_ports(void)
{
    uint32_t leaked = 0;
    sim_host_lock();
    for (size_t i = 0; i < MAX_PROCS; i++)
        leaked += references[i];
    sim_host_unlock();
    if (leaked)
        sim_host_abort("%u task port reference(s) leaked", leaked);
}

kern_return_t task_name_for_pid(mach_port_name_t self, int pid, mach_port_name_t *name)
{
    sim_enter();
    const struct process *const p = sim_find(pid, false);
    const bool granted = self == mach_task_self_ && p && sim_may_inspect(p) && sim.name_ports;
    *name = granted ? port_of(p) : MACH_PORT_NULL;
    if (granted)
        references[p->task]++;
    sim_leave(0);
    return granted ? KERN_SUCCESS : KERN_FAILURE;
}

kern_return_t mach_port_deallocate(ipc_space_t space, mach_port_name_t name)
{
    kern_return_t result = KERN_SUCCESS;
    sim_enter();
    uint32_t *const count = held(name);
    if (space != mach_task_self_)
        result = MACH_SEND_INVALID_DEST;
    else if (count)
        --*count;
    else if (MACH_PORT_VALID(name))
        result = KERN_INVALID_NAME;
    sim_leave(0);
    return result;
}

static time_value_t time_value(uint64_t ticks)
{
    const uint64_t us = sim_ticks_to_us(ticks);
    return (time_value_t){(integer_t)(us / 1000000), (integer_t)(us % 1000000)};
}

static kern_return_t basic_info(const struct process *p, void *out, mach_msg_type_number_t *count)
{
    const struct mach_task_basic_info info = {
        .virtual_size = p->n[N_VIRTUAL],
        .resident_size = p->n[N_RESIDENT],
        .resident_size_max = p->n[N_RESIDENT_PEAK],
        .user_time = time_value(sim_exited_ticks(p, N_USER)),
        .system_time = time_value(sim_exited_ticks(p, N_SYSTEM)),
        .policy = p->pid == 0 ? POLICY_RR : POLICY_TIMESHARE,
        .suspend_count = p->status == SSTOP,
    };
    if (*count < MACH_TASK_BASIC_INFO_COUNT)
        return KERN_INVALID_ARGUMENT;
    *count = MACH_TASK_BASIC_INFO_COUNT;
    memcpy(out, &info, sizeof info);
    return KERN_SUCCESS;
}

static kern_return_t vm_info(const struct process *p, void *out, mach_msg_type_number_t *count)
{
    static const struct {
        mach_msg_type_number_t count;
        enum macos since;
    } revisions[] = {
        {TASK_VM_INFO_REV7_COUNT, OS_15},    {TASK_VM_INFO_REV6_COUNT, OS_12},
        {TASK_VM_INFO_REV5_COUNT, OS_10_15}, {TASK_VM_INFO_REV4_COUNT, OS_10_15},
        {TASK_VM_INFO_REV3_COUNT, OS_10_15}, {TASK_VM_INFO_REV2_COUNT, OS_10_12},
        {TASK_VM_INFO_REV1_COUNT, OS_10_12}, {TASK_VM_INFO_REV0_COUNT, OS_10_12},
    };
    const uint64_t *const n = p->n;
    const struct task_vm_info info = {
        .virtual_size = n[N_VIRTUAL],
        .region_count = sim_region_count,
        .page_size = (integer_t)sim_page_size(sim_translated(p)),
        .resident_size = n[N_RESIDENT],
        .resident_size_peak = n[N_RESIDENT_PEAK],
        .internal = n[N_INTERNAL],
        .internal_peak = n[N_INTERNAL] + n[N_INTERNAL] / 8,
        .external = n[N_EXTERNAL],
        .external_peak = n[N_EXTERNAL] + n[N_EXTERNAL] / 8,
        .reusable = n[N_REUSABLE],
        .reusable_peak = n[N_REUSABLE] + n[N_REUSABLE] / 8,
        .compressed = n[N_COMPRESSED],
        .compressed_peak = n[N_COMPRESSED_PEAK],
        .compressed_lifetime = n[N_COMPRESSED_LIFETIME],
        .phys_footprint = n[N_FOOTPRINT],
        .min_address = 0x100000000,
        .max_address = 0x7ffffe000000,
        .ledger_phys_footprint_peak = (int64_t)n[N_FOOTPRINT_PEAK],
        .ledger_purgeable_nonvolatile = (int64_t)n[N_PURGEABLE],
        .ledger_tag_graphics_footprint = (int64_t)n[N_GRAPHICS],
        .decompressions = (integer_t)MIN(n[N_DECOMPRESSIONS], INT32_MAX),
        .ledger_swapins = (int64_t)n[N_SWAPINS],
    };
    /* The newest revision that both sides know. Whatever lies past it is left untouched. */
    for (size_t i = 0; i < LENGTH(revisions); i++) {
        if (*count >= revisions[i].count && sim.macos >= revisions[i].since) {
            *count = revisions[i].count;
            memcpy(out, &info, *count * sizeof(integer_t));
            return KERN_SUCCESS;
        }
    }
    return KERN_INVALID_ARGUMENT;
}

/* A port dies with its task, at an exec too, and a message to it is never delivered. */
static const struct process *target_of(mach_port_name_t name)
{
    const struct process *list[MAX_PROCS];
    const size_t count = held(name) ? sim_list(list) : 0;
    for (size_t i = 0; i < count; i++) {
        if (port_of(list[i]) == name && !has_left(list[i]))
            return list[i];
    }
    return NULL;
}

kern_return_t task_info(task_name_t name, task_flavor_t flavor, task_info_t out,
                        mach_msg_type_number_t *count)
{
    kern_return_t result = MACH_SEND_INVALID_DEST;
    if (name == mach_task_self_ || (flavor != TASK_VM_INFO && flavor != MACH_TASK_BASIC_INFO))
        sim_host_abort("task_info flavour %u on port %#x is not modelled", flavor, name);
    sim_enter();
    const struct process *const p = target_of(name);
    if (p)
        result = flavor == TASK_VM_INFO ? vm_info(p, out, count) : basic_info(p, out, count);
    sim_leave(0);
    return result;
}

/* A translated caller is told 1/1, although the kernel's counters still tick at 24 MHz. */
kern_return_t mach_timebase_info(mach_timebase_info_t info)
{
    sim_enter();
    const bool native_arm = sim.machine == APPLE || sim.machine == VIRTUAL_MACHINE;
    info->numer = native_arm ? 125 : 1;
    info->denom = native_arm ? 3 : 1;
    sim_leave(0);
    return KERN_SUCCESS;
}
