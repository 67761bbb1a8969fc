/* The address space (xnu osfmk/vm/bsd_vm.c). Every process has the same entries. */
#include "sim.h"

#include <mach/vm_inherit.h>
#include <mach/vm_prot.h>
#include <mach/vm_statistics.h>

enum { R = VM_PROT_READ, RW = R | VM_PROT_WRITE, RX = R | VM_PROT_EXECUTE };

/* Resident, dirty and swapped are clion's bytes; other processes have their fraction. */
struct region {
    uint64_t address, size;
    uint32_t protection, tag, share_mode;
    uint64_t resident, dirty, swapped, offset;
    const char *path; /* "" stands for the executable */
};

static const struct region regions[] = {
    {0x100000000, 2 * MIB, RX, 0, SM_COW, MIB, 0, 0, 0, ""},
    {0x100200000, 256 * KIB, RW, 0, SM_COW, 128 * KIB, 64 * KIB, 0, 2 * MIB, ""},
    {0x104000000, 16 * MIB, RX, 0, SM_COW, 12 * MIB, 0, 0, 0, "/usr/local/lib/libjvm.dylib"},
    {0x110000000, 128 * MIB, R, 0, SM_SHARED, 96 * MIB, 0, 0, 0, "/Users/dev/index.db"},
    {0x120000000, 64 * MIB, RW, VM_MEMORY_MALLOC_TINY, SM_PRIVATE, 32 * MIB, 30 * MIB, 8 * MIB, 0,
     NULL},
    {0x128000000, 128 * MIB, RW, VM_MEMORY_MALLOC_SMALL, SM_PRIVATE, 64 * MIB, 60 * MIB, 16 * MIB,
     0, NULL},
    {0x130000000, 256 * MIB, RW, VM_MEMORY_MALLOC_LARGE, SM_PRIVATE, 200 * MIB, 200 * MIB, 56 * MIB,
     0, NULL},
    {0x16b000000, 56 * MIB, VM_PROT_NONE, VM_MEMORY_STACK, SM_EMPTY, 0, 0, 0, 0, NULL},
    {0x16e800000, 8 * MIB, RW, VM_MEMORY_STACK, SM_PRIVATE, 2 * MIB, 2 * MIB, 0, 0, NULL},
    /* The shared cache is a submap, whose pages the kernel does not count. */
    {0x180000000, 4 * GIB, R, VM_MEMORY_SHARED_PMAP, SM_EMPTY, 0, 0, 0, 0, NULL},
    {0x700000000, 2 * GIB, RW, 0, SM_PRIVATE, 800 * MIB, 800 * MIB, 500 * MIB, 0, NULL},
};

const int32_t sim_region_count = LENGTH(regions);

static void count_pages(const struct process *p, const struct region *region,
                        struct proc_regioninfo *info)
{
    /* The smaller of the caller's and the target's page. */
    const uint64_t page = sim_page_size(sim.machine == ROSETTA || sim_translated(p));
    info->pri_pages_resident = (uint32_t)(region->resident / p->divisor / page);
    info->pri_pages_dirtied = (uint32_t)(region->dirty / p->divisor / page);
    info->pri_pages_swapped_out = (uint32_t)(region->swapped / p->divisor / page);
    info->pri_private_pages_resident =
        region->path ? info->pri_pages_dirtied : info->pri_pages_resident;
    info->pri_shared_pages_resident = info->pri_pages_resident - info->pri_private_pages_resident;
    info->pri_share_mode = region->share_mode;
    info->pri_ref_count = region->share_mode != SM_EMPTY;
}

int sim_region(const struct process *p, uint64_t address, bool files_only,
               struct proc_regionwithpathinfo *out)
{
    if (sim.stall == STALL_MAP)
        sim_stall();
    for (const struct region *r = regions; r < regions + LENGTH(regions); r++) {
        if (address >= r->address + r->size || (files_only && !r->path))
            continue;
        out->prp_prinfo = (struct proc_regioninfo){
            .pri_address = r->address,
            .pri_size = r->size,
            .pri_offset = r->offset,
            .pri_protection = r->protection,
            .pri_max_protection = VM_PROT_ALL,
            .pri_inheritance = r->share_mode == SM_SHARED ? VM_INHERIT_SHARE : VM_INHERIT_COPY,
            .pri_user_tag = r->tag,
            .pri_flags = r->tag == VM_MEMORY_SHARED_PMAP ? PROC_REGION_SUBMAP
                         : r->share_mode == SM_SHARED    ? PROC_REGION_SHARED
                                                         : 0,
        };
        if (!files_only) /* that walk is quick because it looks at no pages */
            count_pages(p, r, &out->prp_prinfo);
        if (r->path) {
            sim_vnode(*r->path ? r->path : p->path, S_IFREG, (off_t)(128 * MIB),
                      !*r->path && (p->path_deleted || p->path_replaced), &out->prp_vip);
            /* A stat that fails is ignored. */
            if (*r->path && strcmp(sim_name(p), "dead-mount") == 0)
                out->prp_vip.vip_vi = (struct vnode_info){0};
        }
        return 0;
    }
    return EINVAL;
}
