#include "os/peers.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "index.h"
#include "os/os.h"
#include "work.h"

enum role { READER, WRITER, ROLES };

struct wanted_end {
    bool wanted[ROLES], held_by_target[ROLES];
    _Atomic int32_t holder[ROLES];
};

struct peer_search {
    struct index ends;
    struct id_list processes;
    int32_t target;
    atomic_size_t missing;
    _Atomic enum state blind_spot;
};

bool has_blocked_pipe(const struct snapshot *snapshot)
{
    EACH_ROW (row, &snapshot->tables[TABLE_THREADS])
        if (is_present(row[THREAD_PIPE_FD]))
            return true;
    EACH_ROW (row, &snapshot->tables[TABLE_FDS])
        if (is_positive(row[FD_PIPE_FULL]))
            return true;
    return false;
}

static bool plays(struct value mode, enum role role)
{
    return is_text(mode, "rw") || is_text(mode, role == READER ? "r" : "w");
}

static enum role role_opposite(const struct value *row)
{
    return is_text(row[FD_MODE], "r") ? WRITER : READER;
}

static struct wanted_end *find_end(const struct peer_search *search, struct value end)
{
    return is_present(end) ? index_find(&search->ends, integer_key(&end.integer)) : NULL;
}

bool peer_search_is_over(const struct peer_search *search)
{
    return atomic_load(&search->missing) == 0;
}

bool peer_search_wants(const struct peer_search *search, int64_t end)
{
    return find_end(search, integer_value(end)) != NULL;
}

void peer_search_offer(struct peer_search *search, int32_t pid, int64_t end, struct value mode)
{
    struct wanted_end *const found = find_end(search, integer_value(end));
    for (enum role role = 0; found != NULL && role < ROLES; role++) {
        int32_t nobody = 0;
        if (found->wanted[role] && plays(mode, role) &&
            atomic_compare_exchange_strong(&found->holder[role], &nobody, pid))
            atomic_fetch_sub(&search->missing, 1);
    }
}

static struct wanted_end *add_end(struct peer_search *search, int64_t end)
{
    void **const slot = index_slot(&search->ends, integer_key(&end));
    if (*slot == NULL)
        *slot = arena_allocate(search->ends.arena, sizeof(struct wanted_end));
    return *slot;
}

static void list_wanted_ends(struct peer_search *search, const struct table *fds)
{
    EACH_ROW (row, fds) {
        if (!is_present(row[FD_OTHER_END]))
            continue;
        /* A FIFO's path tells a backend which of a process's files deserve a closer look. */
        if (is_present(row[FD_PATH]))
            add_end(search, (int64_t)hash_bytes(row[FD_PATH].text, strlen(row[FD_PATH].text)));
        bool *const wanted =
            &add_end(search, row[FD_OTHER_END].integer)->wanted[role_opposite(row)];
        search->missing += !*wanted;
        *wanted = true;
    }
    EACH_ROW (row, fds) {
        struct wanted_end *const end = find_end(search, row[FD_END]);
        for (enum role role = 0; end != NULL && role < ROLES; role++)
            end->held_by_target[role] |= plays(row[FD_MODE], role);
    }
}

/* The other end is most often held by a process that started at about the same time. */
static void order_by_nearness(struct id_list *list, int32_t target, struct arena *arena)
{
    int32_t *const ordered = arena_allocate(arena, list->count * sizeof *ordered);
    size_t above = 0;
    while (above < list->count && list->ids[above] < target)
        above++;
    for (size_t below = above, i = 0; i < list->count; i++) {
        const bool take_above = above < list->count && (below == 0 || i % 2 == 0);
        ordered[i] = take_above ? list->ids[above++] : list->ids[--below];
    }
    list->ids = ordered;
}

static void search_process(void *context, size_t item)
{
    struct peer_search *const search = context;
    const int32_t pid = search->processes.ids[item];
    if (pid == search->target || pid == os_own_pid() || peer_search_is_over(search))
        return;
    const enum state state = os_offer_ends(pid, search);
    if (state == DENIED || state == FAILED)
        search->blind_spot = state;
}

static bool note_stall(void *context, size_t item)
{
    (void)item;
    ((struct peer_search *)context)->blind_spot = TIMEOUT;
    return false;
}

static struct value name_of(int64_t pid, struct index *names, struct snapshot *snapshot)
{
    void **const slot = index_slot(names, integer_key(&pid));
    if (*slot == NULL) {
        struct glance glance = {.pid = (int32_t)pid};
        const enum state state = os_glance(&glance, NULL);
        struct value *const name = *slot = arena_allocate(names->arena, sizeof *name);
        *name = state == PRESENT ? snapshot_text(snapshot, span_of(glance.name)) : absent(state);
    }
    return *(const struct value *)*slot;
}

static void store_peers(const struct peer_search *search, struct snapshot *snapshot)
{
    struct index names = {.arena = search->ends.arena};
    EACH_ROW (row, &snapshot->tables[TABLE_FDS]) {
        const struct wanted_end *const end = find_end(search, row[FD_OTHER_END]);
        if (end == NULL)
            continue;
        const enum role role = role_opposite(row);
        const int32_t holder = end->holder[role];
        if (holder == 0 && !end->held_by_target[role]) {
            row[FD_PEER_PID] = absent(search->blind_spot);
            continue;
        }
        row[FD_PEER_PID] = integer_value(holder != 0 ? holder : search->target);
        row[FD_PEER_NAME] = name_of(row[FD_PEER_PID].integer, &names, snapshot);
    }
}

void find_peers(struct snapshot *snapshot)
{
    /* In the snapshot's arena, so that nothing leaks if this worker is abandoned. */
    struct peer_search search = {
        .ends = {.arena = &snapshot->arena}, .target = snapshot->pid, .blind_spot = NONE};
    list_wanted_ends(&search, &snapshot->tables[TABLE_FDS]);
    if (peer_search_is_over(&search))
        return;
    const enum state listed = os_list_processes(&snapshot->arena, &search.processes);
    if (listed != PRESENT)
        search.blind_spot = listed;
    order_by_nearness(&search.processes, snapshot->pid, &snapshot->arena);
    work_run(&(struct work){.count = search.processes.count,
                            .items_per_thread = 16,
                            .context = &search,
                            .run = search_process,
                            .stalled = note_stall});
    store_peers(&search, snapshot);
}
