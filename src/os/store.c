#include "os/store.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "index.h"
#include "units.h"
#include "work.h"

void id_list_add(struct id_list *list, struct arena *arena, int32_t id)
{
    if (list->count == list->capacity) {
        list->capacity = list->capacity > 0 ? 4 * list->capacity : 32;
        int32_t *const ids = arena_allocate(arena, list->capacity * sizeof *ids);
        if (list->count > 0)
            memcpy(ids, list->ids, list->count * sizeof *ids);
        list->ids = ids;
    }
    list->ids[list->count++] = id;
}

static int by_id(const void *left, const void *right)
{
    const int32_t left_id = *(const int32_t *)left;
    const int32_t right_id = *(const int32_t *)right;
    return (left_id > right_id) - (left_id < right_id);
}

void sort_ids(struct id_list *list)
{
    if (list->count > 0)
        qsort(list->ids, list->count, sizeof *list->ids, by_id);
}

void store_thread_states(struct snapshot *snapshot)
{
    /* The first state that any thread is in is the process's. */
    static const struct {
        const char *state;
        enum field_id count;
    } states[] = {
        {STATE_RUNNING, PROCESS_THREADS_RUNNING},
        {STATE_UNINTERRUPTIBLE, PROCESS_THREADS_UNINTERRUPTIBLE},
        {STATE_SLEEPING, PROCESS_THREADS_SLEEPING},
        {STATE_STOPPED, PROCESS_THREADS_STOPPED},
    };
    const char *process_state = NULL;
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        int64_t count = 0;
        EACH_ROW (row, &snapshot->tables[TABLE_THREADS])
            count += is_text(row[THREAD_STATE], states[i].state);
        snapshot->values[states[i].count] = integer_value(count);
        if (count > 0 && process_state == NULL)
            process_state = states[i].state;
    }
    snapshot->values[PROCESS_STATE] = text_value(process_state ? process_state : STATE_ZOMBIE);
}

int64_t thread_set_token(const struct table *threads, size_t count)
{
    uint32_t digest = 0;
    for (size_t i = 0; i < count && i < threads->count; i++)
        digest += (uint32_t)hash_bytes(&threads->rows[i][THREAD_TID].integer, sizeof(int64_t));
    return (int64_t)((uint64_t)count << 32 | digest);
}

size_t thread_set_count(int64_t token)
{
    return (size_t)((uint64_t)token >> 32);
}

static enum field_id count_of_kind(const char *kind)
{
    static const struct {
        const char *kind;
        enum field_id count;
    } kinds[] = {
        {"file", FILES_REGULAR}, {"dir", FILES_DIRECTORIES}, {"device", FILES_DEVICES},
        {"pipe", FILES_PIPES},   {"tcp", FILES_TCP},         {"udp", FILES_UDP},
        {"unix", FILES_UNIX},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kind, kinds[i].kind) == 0)
            return kinds[i].count;
    return FILES_OTHER;
}

static bool is_new(struct index *seen, const void *key, size_t length)
{
    void **const slot = index_slot(seen, (struct span){key, length});
    const bool first = *slot == NULL;
    *slot = seen;
    return first;
}

/* Each open file counts once, however many descriptors share it. */
static void store_shared_totals(struct snapshot *snapshot)
{
    const struct table *const fds = &snapshot->tables[TABLE_FDS];
    struct arena scratch = {0};
    struct index seen = {.arena = &scratch};
    struct value deleted = integer_value(0);
    struct value waiting = integer_value(0);
    size_t listeners = 0;
    EACH_ROW (row, fds)
        listeners += is_text(row[FD_STATE], "listen");
    struct list *const addresses = snapshot_list(snapshot, listeners);
    EACH_ROW (row, fds) {
        const bool listens = is_text(row[FD_STATE], "listen");
        const int64_t file[] = {integer_or(row[FD_DEVICE], 0), integer_or(row[FD_INODE], 0)};
        if ((!listens && row[FD_HELD].state == UNREAD) || !is_new(&seen, file, sizeof file))
            continue;
        if (!listens) {
            deleted = sum_of(deleted, row[FD_HELD]);
            continue;
        }
        waiting = sum_of(waiting, row[FD_WAITING]);
        const struct value local = row[FD_LOCAL];
        if (is_present(local) && is_new(&seen, local.text, strlen(local.text)))
            addresses->items[addresses->count++] = local.text;
    }
    arena_free(&scratch);
    snapshot->values[FILES_DELETED] = deleted;
    snapshot->values[FILES_WAITING_CONNECTIONS] = waiting;
    snapshot->values[FILES_LISTENING] = list_value(addresses);
}

void store_descriptor_summary(struct snapshot *snapshot)
{
    enum state unreadable = PRESENT;
    for (enum field_id id = FILES_REGULAR; id <= FILES_OTHER; id++)
        snapshot->values[id] = integer_value(0);
    EACH_ROW (row, &snapshot->tables[TABLE_FDS]) {
        if (is_present(row[FD_KIND]))
            snapshot->values[count_of_kind(row[FD_KIND].text)].integer++;
        else
            unreadable = row[FD_KIND].state;
    }
    store_shared_totals(snapshot);
    /* A count that lacks some descriptors would be a guess. */
    if (unreadable != PRESENT)
        for (enum field_id id = FILES_REGULAR; id <= FILES_WAITING_CONNECTIONS; id++)
            snapshot->values[id] = absent(unreadable);
}

void withdraw_socket_totals(struct snapshot *snapshot, enum state reason)
{
    struct value *const values = snapshot->values;
    values[FILES_LISTENING] = values[FILES_WAITING_CONNECTIONS] = absent(reason);
    EACH_ROW (row, &snapshot->tables[TABLE_FDS])
        if (is_text(row[FD_KIND], "socket"))
            values[FILES_TCP] = values[FILES_UDP] = values[FILES_UNIX] = values[FILES_OTHER] =
                absent(reason);
}

void store_unreadable_descriptor(struct value *row, enum state reason)
{
    static const size_t columns[] = {FD_KIND, FD_MODE, FD_PATH};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (row[columns[i]].state == UNREAD)
            row[columns[i]] = absent(reason);
}

static bool mark_stalled(void *context, size_t item)
{
    const struct descriptor_scan *const scan = context;
    store_unreadable_descriptor(scan->snapshot->tables[TABLE_FDS].rows[item], TIMEOUT);
    return false;
}

void scan_descriptors(struct descriptor_scan scan, size_t rows_per_thread,
                      void (*read)(void *scan, size_t row))
{
    struct table *const fds = &scan.snapshot->tables[TABLE_FDS];
    work_run(&(struct work){.count = fds->count,
                            .items_per_thread = rows_per_thread,
                            .context = &scan,
                            .run = read,
                            .stalled = mark_stalled});
    table_drop_vanished(fds);
}

const char *kind_of_mode(uint32_t mode)
{
    if (S_ISCHR(mode) || S_ISBLK(mode))
        return "device";
    return S_ISREG(mode) ? "file" : S_ISDIR(mode) ? "dir" : S_ISFIFO(mode) ? "pipe" : "other";
}

struct value access_mode(bool readable, bool writable)
{
    if (!readable && !writable)
        return absent(NONE);
    return text_value(!writable ? "r" : readable ? "rw" : "w");
}

struct value endpoint_text(struct snapshot *snapshot, const void *address, size_t length,
                           uint16_t port)
{
    static const uint8_t unspecified[16];
    if (port == 0 && memcmp(address, unspecified, length) == 0)
        return absent(NONE);
    const bool version_6 = length == sizeof unspecified;
    char host[INET6_ADDRSTRLEN];
    inet_ntop(version_6 ? AF_INET6 : AF_INET, address, host, sizeof host);
    return text_value(arena_printf(&snapshot->arena, version_6 ? "[%s]:%u" : "%s:%u", host, port));
}

struct value bit_list(struct snapshot *snapshot, uint64_t bits, const struct bit_names *names)
{
    struct list *const list = snapshot_list(snapshot, (size_t)__builtin_popcountll(bits));
    for (; bits != 0; bits &= bits - 1) {
        const int bit = __builtin_ctzll(bits);
        list->items[list->count++] =
            (size_t)bit < names->count
                ? names->names[bit]
                : arena_printf(&snapshot->arena, "%s%d", names->unnamed, bit + names->first_number);
    }
    return list_value(list);
}

void store_exit_status(struct snapshot *snapshot, struct value wait_status)
{
    struct value code = wait_status;
    struct value signal = wait_status;
    if (is_present(wait_status)) {
        const int64_t number = wait_status.integer & 0x7f;
        code = number == 0 ? integer_value(wait_status.integer >> 8 & 0xff) : absent(NONE);
        signal = number != 0 ? integer_value(number) : absent(NONE);
    }
    snapshot->values[PROCESS_EXIT_CODE] = code;
    snapshot->values[PROCESS_EXIT_SIGNAL] = signal;
}
