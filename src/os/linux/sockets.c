#include "os/linux/sockets.h"

#include <stdio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "os/store.h"
#include "work.h"

/* Cheapest first: the search ends when no socket is missing. */
static const struct socket_list lists[] = {
    {PROTOCOL_UNIX, false, false, "net/unix"}, {PROTOCOL_TCP, false, true, NULL},
    {PROTOCOL_TCP, true, true, NULL},          {PROTOCOL_UDP, false, false, "net/udp"},
    {PROTOCOL_UDP, true, false, "net/udp6"},   {PROTOCOL_TCP, false, false, "net/tcp"},
    {PROTOCOL_TCP, true, false, "net/tcp6"},
};

struct value end_token(struct span link)
{
    return integer_value((int64_t)hash_bytes(link.at, link.length));
}

static struct value state_name(enum protocol protocol, unsigned state)
{
    static const char *const names[] = {
        NULL,        "established", "syn_sent",   "syn_received", "fin_wait_1", "fin_wait_2",
        "time_wait", "closed",      "close_wait", "last_ack",     "listen",     "closing",
    };
    if (protocol != PROTOCOL_TCP && state == TCP_STATE_CLOSED)
        return text_value("unconnected");
    return state > 0 && state < COUNT_OF(names) ? text_value(names[state]) : absent(UNSUPPORTED);
}

/* An abstract name starts with a NUL and may hold more; each is shown as @. */
static const char *unix_path(struct snapshot *snapshot, struct span path)
{
    if (path.at[0] != '\0')
        return snapshot_text(snapshot, path).text;
    char *const name = arena_copy(&snapshot->arena, path.at, path.length);
    for (size_t i = 0; i < path.length; i++)
        if (name[i] == '\0')
            name[i] = '@';
    return name;
}

static void store_addresses(struct socket_search *search, const struct socket_facts *facts,
                            struct value *row)
{
    struct snapshot *const snapshot = search->snapshot;
    if (search->list->protocol != PROTOCOL_UNIX) {
        const size_t length = search->list->version_6 ? 16 : 4;
        row[FD_LOCAL] = endpoint_text(snapshot, facts->local, length, facts->local_port);
        row[FD_REMOTE] = endpoint_text(snapshot, facts->remote, length, facts->remote_port);
        return;
    }
    const char *const path = index_find(&search->paths, integer_key(&facts->inode));
    row[FD_LOCAL] = path != NULL ? text_value(path) : absent(NONE);
    /* The peer's inode stands here until the whole list has been seen. */
    row[FD_OTHER_END] = facts->peer_inode;
    if (facts->peer_inode.state == UNSUPPORTED && facts->state == TCP_STATE_ESTABLISHED)
        row[FD_PEER_PID] = facts->peer_inode;
}

void socket_found(struct socket_search *search, const struct socket_facts *facts)
{
    static const char *const kinds[] = {"unix", "udp", "tcp"};
    const enum protocol protocol = search->list->protocol;
    if (facts->path.length > 0) {
        const char *const path = unix_path(search->snapshot, facts->path);
        memcpy(index_slot(&search->paths, integer_key(&facts->inode)), &path, sizeof path);
    }
    struct value *const row = index_find(&search->rows, integer_key(&facts->inode));
    if (row == NULL)
        return;
    if (!is_text(row[FD_KIND], "socket")) {
        /* A name with a newline can forge a line of net/unix, and one of the two is forged. */
        if (protocol == PROTOCOL_UNIX && facts->peer_inode.state == UNSUPPORTED)
            row[FD_LOCAL] = row[FD_STATE] = absent(FAILED);
        return;
    }
    search->missing--;
    row[FD_KIND] = text_value(kinds[protocol]);
    row[FD_STATE] = state_name(protocol, facts->state);
    store_addresses(search, facts, row);
    const bool listens = facts->state == TCP_STATE_LISTEN;
    row[listens ? FD_WAITING : FD_RECEIVE_QUEUE] = facts->receive_queue;
    /* A Unix socket's send queue is counted in kernel buffers, not in bytes of data. */
    if (listens || protocol != PROTOCOL_UNIX)
        row[listens ? FD_BACKLOG : FD_SEND_QUEUE] = facts->send_queue;
}

static enum state search_lists(const struct os_process *process, struct socket_search *search)
{
    const int netlink = open_socket_diag(process);
    enum state worst = PRESENT;
    for (size_t i = 0; i < COUNT_OF(lists) && search->missing > 0; i++) {
        search->list = &lists[i];
        if ((netlink >= 0 && ask_socket_diag(netlink, search) == PRESENT) || lists[i].file == NULL)
            continue;
        const enum state state =
            read_lines(process->live_dir, lists[i].file, visit_socket_line, search);
        /* A host without IPv6 has no such lists. */
        if (state != PRESENT && (state != UNSUPPORTED || !lists[i].version_6))
            worst = state;
    }
    if (netlink >= 0)
        close(netlink);
    return search->missing > 0 ? worst : PRESENT;
}

/* A socket that is neither bound nor connected is in no list, but knows its protocol. */
static void store_protocol(const struct os_process *process, struct value *row)
{
    static const struct {
        const char *prefix, *kind;
    } protocols[] = {{"TCP", "tcp"},         {"UDP", "udp"},       {"UNIX", "unix"}, {"RAW", "raw"},
                     {"NETLINK", "netlink"}, {"PACKET", "packet"}, {"PING", "icmp"}};
    char path[2 * ID_PATH_BYTES];
    char name[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d/%d", process->scratch_dir,
             (int)row[FD_NUMBER].integer);
    work_enter_call();
    const ssize_t length = getxattr(path, "system.sockprotoname", name, sizeof name);
    work_leave_call();
    for (size_t i = 0; length > 0 && i < COUNT_OF(protocols); i++)
        if (span_starts((struct span){name, (size_t)length}, protocols[i].prefix))
            row[FD_KIND] = text_value(protocols[i].kind);
}

/* It may be unbound, but may as well be at work in a namespace that the process is not in. */
static void store_unlisted(const struct os_process *process, struct value *row, enum state outcome)
{
    if (procfs.live)
        store_protocol(process, row);
    row[FD_STATE] = row[FD_LOCAL] = row[FD_REMOTE] =
        absent(outcome == PRESENT ? UNSUPPORTED : outcome);
}

static void store_unix_peer(const struct socket_search *search, struct value *row)
{
    const int64_t inode = row[FD_OTHER_END].integer;
    const char *const path = index_find(&search->paths, integer_key(&inode));
    char link[ID_PATH_BYTES];
    snprintf(link, sizeof link, "socket:[%lld]", (long long)inode);
    row[FD_OTHER_END] = end_token(span_of(link));
    if (path != NULL)
        row[FD_REMOTE] = text_value(path);
}

static void complete_rows(const struct os_process *process, const struct socket_search *search,
                          enum state outcome)
{
    EACH_ROW (row, &search->snapshot->tables[TABLE_FDS]) {
        const bool is_socket = is_text(row[FD_KIND], "socket") || is_text(row[FD_KIND], "unix");
        const struct value *const first =
            is_socket ? index_find(&search->rows, integer_key(&row[FD_INODE].integer)) : NULL;
        if (first != NULL && first != row)
            memcpy(row + FD_NUMBER + 1, first + FD_NUMBER + 1, (FD_COLUMNS - 1) * sizeof *row);
        else if (first != NULL && is_present(row[FD_OTHER_END]))
            store_unix_peer(search, row);
        else if (is_text(row[FD_KIND], "socket"))
            store_unlisted(process, row, outcome);
    }
}

enum state read_sockets(const struct os_process *process, struct snapshot *snapshot)
{
    struct socket_search search = {.snapshot = snapshot,
                                   .rows = {.arena = &snapshot->arena},
                                   .paths = {.arena = &snapshot->arena}};
    EACH_ROW (row, &snapshot->tables[TABLE_FDS]) {
        if (!is_text(row[FD_KIND], "socket") || !is_present(row[FD_INODE]))
            continue;
        void **const slot = index_slot(&search.rows, integer_key(&row[FD_INODE].integer));
        if (*slot == NULL) {
            *slot = row;
            search.missing++;
        }
    }
    if (search.missing == 0)
        return PRESENT;
    const enum state state = search_lists(process, &search);
    complete_rows(process, &search, state);
    return state;
}
