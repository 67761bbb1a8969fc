/* What the sockets among a process's descriptors are, in its own network namespace. */
#pragma once

#include "index.h"
#include "os/linux/process.h"

/* Completes the rows of kind "socket". Returns PRESENT if the kernel's lists could be read. */
enum state read_sockets(const struct os_process *process, struct snapshot *snapshot);
/* Names an end of a pipe or socket by the text of the link to it. */
struct value end_token(struct span link);

/* The rest is for the two sources of socket facts. */

enum { TCP_STATE_ESTABLISHED = 1, TCP_STATE_CLOSED = 7, TCP_STATE_LISTEN = 10 };

enum protocol { PROTOCOL_UNIX, PROTOCOL_UDP, PROTOCOL_TCP };

struct socket_list {
    enum protocol protocol;
    bool version_6;
    /* Listeners have a table of their own, which is far cheaper to walk than all connections. */
    bool listeners_only;
    const char *file;
};

struct socket_facts {
    int64_t inode;
    unsigned state;
    uint8_t local[16], remote[16];
    uint16_t local_port, remote_port;
    /* For a listener: the connections that wait, and the backlog. */
    struct value receive_queue, send_queue;
    struct span path;
    struct value peer_inode;
};

struct socket_search {
    struct snapshot *snapshot;
    const struct socket_list *list;
    /* From an inode to the first row that has it, and to the path of any Unix socket. */
    struct index rows, paths;
    size_t missing;
};

void socket_found(struct socket_search *search, const struct socket_facts *facts);

/* -1 if the process's namespace cannot be asked. */
int open_socket_diag(const struct os_process *process);
enum state ask_socket_diag(int netlink, struct socket_search *search);
/* Returns UNREAD while more replies are to come. */
enum state visit_diag_reply(struct socket_search *search, struct span reply);
/* A line of /proc/PID/net/tcp and its kin. */
bool visit_socket_line(void *context, struct span line);
