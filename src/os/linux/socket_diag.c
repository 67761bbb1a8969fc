/* Socket facts from sock_diag, which alone tells a listener's backlog and a Unix socket's peer. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/linux/sockets.h"
#include "work.h"

enum {
    REPLY_BYTES = 32 * 1024,
    /* These have no descriptor, and a busy host has very many of them. */
    OWNERLESS_STATES = 1 << 6 /* time_wait */ | 1 << 12 /* half-open requests */,
    TCP_STATE_ONLY_BOUND = 13, /* listed since Linux 6.8 */
};

struct entry {
    int namespace, netlink;
};

static int open_here(void)
{
    return socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
}

/* On a thread of its own, which ends there: coming back may not be permitted. */
static void *open_inside(void *argument)
{
    struct entry *const entry = argument;
    if (setns(entry->namespace, CLONE_NEWNET) == 0)
        entry->netlink = open_here();
    return NULL;
}

int open_socket_diag(const struct os_process *process)
{
    struct stat theirs;
    struct stat ours;
    if (!procfs.live || fstatat(process->live_dir, "ns/net", &theirs, 0) != 0)
        return -1;
    if (fstatat(procfs.dir, "self/ns/net", &ours, 0) == 0 && ours.st_ino == theirs.st_ino)
        return open_here();
    struct entry entry = {openat(process->live_dir, "ns/net", O_RDONLY | O_CLOEXEC), -1};
    if (entry.namespace < 0)
        return -1;
    pthread_t thread;
    if (pthread_create(&thread, NULL, open_inside, &entry) == 0)
        pthread_join(thread, NULL);
    close(entry.namespace);
    return entry.netlink;
}

static bool send_request(int netlink, const struct socket_list *list)
{
    struct {
        struct nlmsghdr header;
        union {
            struct inet_diag_req_v2 internet;
            struct unix_diag_req local;
        };
    } request = {.header = {.nlmsg_len = sizeof request,
                            .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                            .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP}};
    if (list->protocol == PROTOCOL_UNIX)
        request.local = (struct unix_diag_req){.sdiag_family = AF_UNIX,
                                               .udiag_states = UINT32_MAX,
                                               .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER |
                                                             UDIAG_SHOW_RQLEN};
    else
        request.internet = (struct inet_diag_req_v2){
            .sdiag_family = list->version_6 ? AF_INET6 : AF_INET,
            .sdiag_protocol = list->protocol == PROTOCOL_TCP ? IPPROTO_TCP : IPPROTO_UDP,
            .idiag_states =
                list->listeners_only ? 1U << TCP_STATE_LISTEN : ~(uint32_t)OWNERLESS_STATES};
    work_enter_call();
    const ssize_t sent = send(netlink, &request, sizeof request, 0);
    work_leave_call();
    return sent == sizeof request;
}

/* Copies the start of `bytes`, which need not be aligned, if there are enough of them. */
static bool take_struct(struct span *bytes, void *copy, size_t size)
{
    if (bytes->length < size)
        return false;
    memcpy(copy, bytes->at, size);
    *bytes = span_after(*bytes, size);
    return true;
}

/* The payload of a record of `length` bytes whose header has been taken; skips its padding. */
static struct span take_payload(struct span *bytes, size_t length, size_t header_size)
{
    const size_t claimed = length > header_size ? length - header_size : 0;
    const struct span payload = {bytes->at, claimed < bytes->length ? claimed : bytes->length};
    *bytes = span_after(*bytes, (payload.length + 3) & ~(size_t)3);
    return payload;
}

static void visit_internet(struct socket_search *search, struct span payload)
{
    struct inet_diag_msg message;
    if (!take_struct(&payload, &message, sizeof message))
        return;
    struct socket_facts facts = {
        .inode = message.idiag_inode,
        .state =
            message.idiag_state == TCP_STATE_ONLY_BOUND ? TCP_STATE_CLOSED : message.idiag_state,
        .local_port = ntohs(message.id.idiag_sport),
        .remote_port = ntohs(message.id.idiag_dport),
        .receive_queue = integer_value(message.idiag_rqueue),
        .send_queue = integer_value(message.idiag_wqueue),
    };
    memcpy(facts.local, message.id.idiag_src, sizeof facts.local);
    memcpy(facts.remote, message.id.idiag_dst, sizeof facts.remote);
    socket_found(search, &facts);
}

static void visit_unix(struct socket_search *search, struct span payload)
{
    struct unix_diag_msg message;
    if (!take_struct(&payload, &message, sizeof message))
        return;
    struct socket_facts facts = {.inode = message.udiag_ino, .state = message.udiag_state};
    for (struct nlattr header; take_struct(&payload, &header, sizeof header);) {
        struct span attribute = take_payload(&payload, header.nla_len, sizeof header);
        struct unix_diag_rqlen queues;
        uint32_t peer = 0;
        if (header.nla_type == UNIX_DIAG_NAME) {
            facts.path = attribute;
        } else if (header.nla_type == UNIX_DIAG_PEER &&
                   take_struct(&attribute, &peer, sizeof peer) && peer != 0) {
            facts.peer_inode = integer_value(peer);
        } else if (header.nla_type == UNIX_DIAG_RQLEN &&
                   take_struct(&attribute, &queues, sizeof queues)) {
            facts.receive_queue = integer_value(queues.udiag_rqueue);
            facts.send_queue = integer_value(queues.udiag_wqueue);
        }
    }
    socket_found(search, &facts);
}

enum state visit_diag_reply(struct socket_search *search, struct span reply)
{
    for (struct nlmsghdr header; take_struct(&reply, &header, sizeof header);) {
        struct span payload = take_payload(&reply, header.nlmsg_len, sizeof header);
        int32_t error = 0;
        if (header.nlmsg_type == NLMSG_DONE || header.nlmsg_type == NLMSG_ERROR)
            return take_struct(&payload, &error, sizeof error) && error != 0 ? UNSUPPORTED
                                                                             : PRESENT;
        if (search->list->protocol == PROTOCOL_UNIX)
            visit_unix(search, payload);
        else
            visit_internet(search, payload);
    }
    return UNREAD;
}

enum state ask_socket_diag(int netlink, struct socket_search *search)
{
    enum state state = send_request(netlink, search->list) ? UNREAD : FAILED;
    while (state == UNREAD) {
        char *const reply = buffer_reserve(work_buffer(), REPLY_BYTES);
        work_enter_call();
        const ssize_t length = recv(netlink, reply, REPLY_BYTES, 0);
        work_leave_call();
        state =
            length > 0 ? visit_diag_reply(search, (struct span){reply, (size_t)length}) : FAILED;
    }
    return state;
}
