/* The rows of --maps, from a walk over the address space. */
#include <libproc.h>
#include <mach/vm_prot.h>
#include <mach/vm_statistics.h>

#include "index.h"
#include "os/darwin/process.h"
#include "units.h"
#include "work.h"

enum { ROSETTA_PAGE_BYTES = 4096 };

static const struct tag {
    uint32_t number;
    const char *kind, *name;
} tags[] = {
    {0, "anonymous", "VM_ALLOCATE"},
    {VM_MEMORY_MALLOC, "heap", "MALLOC metadata"},
    {VM_MEMORY_MALLOC_SMALL, "heap", "MALLOC_SMALL"},
    {VM_MEMORY_MALLOC_LARGE, "heap", "MALLOC_LARGE"},
    {VM_MEMORY_MALLOC_HUGE, "heap", "MALLOC_HUGE"},
    {VM_MEMORY_REALLOC, "heap", "MALLOC_REALLOC"},
    {VM_MEMORY_MALLOC_TINY, "heap", "MALLOC_TINY"},
    {VM_MEMORY_MALLOC_LARGE_REUSABLE, "heap", "MALLOC_LARGE_REUSABLE"},
    {VM_MEMORY_MALLOC_LARGE_REUSED, "heap", "MALLOC_LARGE_REUSED"},
    {VM_MEMORY_MALLOC_NANO, "heap", "MALLOC_NANO"},
    {VM_MEMORY_MALLOC_MEDIUM, "heap", "MALLOC_MEDIUM"},
    {VM_MEMORY_MACH_MSG, "anonymous", "Mach message"},
    {VM_MEMORY_IOKIT, "anonymous", "IOKit"},
    {VM_MEMORY_STACK, "stack", "Stack"},
    {VM_MEMORY_GUARD, "anonymous", "Guard"},
    {VM_MEMORY_SHARED_PMAP, "shared", "Shared pmap"},
    {VM_MEMORY_DYLIB, "anonymous", "Library data"},
    {VM_MEMORY_UNSHARED_PMAP, "anonymous", "Shared cache data"},
    {VM_MEMORY_FOUNDATION, "anonymous", "Foundation"},
    {VM_MEMORY_COREGRAPHICS, "anonymous", "CoreGraphics"},
    {VM_MEMORY_JAVA, "anonymous", "Java"},
    {VM_MEMORY_LAYERKIT, "anonymous", "CoreAnimation"},
    {VM_MEMORY_CGIMAGE, "anonymous", "CG image"},
    {VM_MEMORY_TCMALLOC, "heap", "WebKit malloc"},
    {VM_MEMORY_DYLD, "anonymous", "dyld private memory"},
    {VM_MEMORY_SQLITE, "anonymous", "SQLite page cache"},
    {VM_MEMORY_JAVASCRIPT_CORE, "heap", "JavaScriptCore"},
    {VM_MEMORY_OS_ALLOC_ONCE, "anonymous", "Kernel Alloc Once"},
    {VM_MEMORY_LIBDISPATCH, "anonymous", "Dispatch continuations"},
    {VM_MEMORY_IOSURFACE, "anonymous", "IOSurface"},
    {VM_MEMORY_IOACCELERATOR, "anonymous", "IOAccelerator"},
};

/* `name` is left with the row's name, and the result is its kind. */
static const char *classify(const struct proc_regionwithpathinfo *region, struct buffer *name)
{
    const struct proc_regioninfo *const info = &region->prp_prinfo;
    const struct span path = SPAN_OF_ARRAY(region->prp_vip.vip_path);
    name->length = 0;
    if (info->pri_flags & PROC_REGION_SUBMAP) {
        buffer_add(name, "[shared library cache]");
        return "shared";
    }
    if (path.length > 0 || region->prp_vip.vip_vi.vi_stat.vst_ino != 0) {
        buffer_append(name, path.at, path.length);
        buffer_add(name, path.length > 0 ? "" : "[file with no path]");
        return "file";
    }
    if (info->pri_user_tag == 0 &&
        (info->pri_share_mode == SM_SHARED || info->pri_share_mode == SM_TRUESHARED ||
         info->pri_share_mode == SM_SHARED_ALIASED)) {
        buffer_add(name, "[shared]");
        return "shared";
    }
    /* Guards and reservations can be far larger than the memory beside them. */
    const char *const remark = info->pri_protection == VM_PROT_NONE ? " (no access)" : "";
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        if (tags[i].number == info->pri_user_tag) {
            buffer_printf(name, "%s%s", tags[i].name, remark);
            return tags[i].kind;
        }
    }
    buffer_printf(name, "tag %u%s", info->pri_user_tag, remark);
    return "anonymous";
}

static void add_region(struct snapshot *snapshot, struct index *rows,
                       const struct proc_regionwithpathinfo *region, int64_t page_bytes)
{
    const struct proc_regioninfo *const info = &region->prp_prinfo;
    struct buffer *const key = work_buffer();
    const char *const kind = classify(region, key);
    const struct value deleted =
        strcmp(kind, "file") == 0 ? is_unlinked(&region->prp_vip.vip_vi.vi_stat) : absent(NONE);
    buffer_repeat(key, '\0', is_positive(deleted));
    void **const slot = index_slot(rows, buffer_span(key));
    if (*slot == NULL) {
        struct value *const row = *slot = table_add_row(snapshot, TABLE_MAPS);
        row[MAP_KIND] = text_value(kind);
        row[MAP_NAME] = snapshot_text(snapshot, buffer_span(key));
        row[MAP_DELETED] = deleted;
    }
    struct value *const row = *slot;
    accumulate(&row[MAP_REGIONS], integer_value(1));
    accumulate(&row[MAP_VIRTUAL], unsigned_value(info->pri_size));
    if (info->pri_flags & PROC_REGION_SUBMAP) { /* the kernel does not look inside */
        row[MAP_RSS] = row[MAP_DIRTY] = row[MAP_SWAP] = absent(UNSUPPORTED);
        return;
    }
    accumulate(&row[MAP_RSS], scaled(info->pri_pages_resident, page_bytes));
    accumulate(&row[MAP_DIRTY], scaled(info->pri_pages_dirtied, page_bytes));
    accumulate(&row[MAP_SWAP], scaled(info->pri_pages_swapped_out, page_bytes));
}

enum state read_regions(struct os_process *process, struct snapshot *snapshot)
{
    /* Pages are counted in the smaller of our page size and the target's. */
    const struct value page = is_translated(&process->identity.info)
                                  ? integer_value(ROSETTA_PAGE_BYTES)
                                  : sysctl_number("hw.pagesize");
    if (!is_present(page))
        return page.state;
    struct index rows = {.arena = &snapshot->arena};
    struct proc_regionwithpathinfo region;
    enum state state = PRESENT;
    for (uint64_t address = 0;;) {
        state = pid_info(process->pid, PROC_PIDREGIONPATHINFO, address, &region, sizeof region);
        if (state != PRESENT)
            break;
        add_region(snapshot, &rows, &region, page.integer);
        const uint64_t next = region.prp_prinfo.pri_address + region.prp_prinfo.pri_size;
        if (next <= address)
            break;
        address = next;
    }
    /* EINVAL marks the end. */
    if (rows.entry_count == 0 || (state != PRESENT && state != UNSUPPORTED))
        return state;
    table_add_total(snapshot, TABLE_MAPS, 0)[MAP_TOTAL_NOTE] =
        text_value("The walk leaves out the pages of the shared library cache, page tables and "
                   "memory that is owned but not mapped, so the total is not the process's.");
    return PRESENT;
}
