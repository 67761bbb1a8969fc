/* A socket's row in --fds. */
#include "os/darwin/descriptors.h"
#include "os/store.h"

/* The port is in network order, inside an int. */
static struct value endpoint(struct snapshot *snapshot, const struct in_sockinfo *info, bool local)
{
    const uint16_t raw_port = (uint16_t)(local ? info->insi_lport : info->insi_fport);
    const uint16_t port = __builtin_bswap16(raw_port);
    /* An IPv6 socket that talks IPv4 has only the IPv4 flag. */
    if (info->insi_vflag & INI_IPV6) {
        struct in6_addr address = local ? info->insi_laddr.ina_6 : info->insi_faddr.ina_6;
        /* The kernel keeps the interface's number inside a link-local address. */
        if (IN6_IS_ADDR_LINKLOCAL(&address))
            address.s6_addr[2] = address.s6_addr[3] = 0;
        return endpoint_text(snapshot, &address, sizeof address, port);
    }
    return endpoint_text(
        snapshot, local ? &info->insi_laddr.ina_46.i46a_addr4 : &info->insi_faddr.ina_46.i46a_addr4,
        sizeof(struct in_addr), port);
}

static struct value tcp_state(int state)
{
    static const char *const names[] = {
        [TSI_S_CLOSED] = "closed",           [TSI_S_LISTEN] = "listen",
        [TSI_S_SYN_SENT] = "syn_sent",       [TSI_S_SYN_RECEIVED] = "syn_received",
        [TSI_S_ESTABLISHED] = "established", [TSI_S__CLOSE_WAIT] = "close_wait",
        [TSI_S_FIN_WAIT_1] = "fin_wait_1",   [TSI_S_CLOSING] = "closing",
        [TSI_S_LAST_ACK] = "last_ack",       [TSI_S_FIN_WAIT_2] = "fin_wait_2",
        [TSI_S_TIME_WAIT] = "time_wait",
    };
    return (size_t)state < COUNT_OF(names) ? text_value(names[state]) : absent(UNSUPPORTED);
}

static struct value unix_path(struct snapshot *snapshot, const struct sockaddr_un *address)
{
    const struct span path = SPAN_OF_ARRAY(address->sun_path);
    return path.length > 0 ? snapshot_text(snapshot, path) : absent(NONE);
}

void store_socket(struct snapshot *snapshot, struct value *row, const struct socket_info *socket)
{
    const bool listens = socket->soi_options & SO_ACCEPTCONN;
    const bool connected = socket->soi_state & SOI_S_ISCONNECTED;
    row[FD_INODE] = integer_value((int64_t)socket->soi_so);
    row[FD_STATE] = text_value(listens ? "listen" : connected ? "established" : "unconnected");
    if (socket->soi_kind == SOCKINFO_UN) {
        const struct un_sockinfo *const local = &socket->soi_proto.pri_un;
        row[FD_KIND] = text_value("unix");
        row[FD_LOCAL] = unix_path(snapshot, &local->unsi_addr.ua_sun);
        row[FD_REMOTE] = unix_path(snapshot, &local->unsi_caddr.ua_sun);
        row[FD_END] = row[FD_INODE];
        if (local->unsi_conn_so != 0)
            row[FD_OTHER_END] = integer_value((int64_t)local->unsi_conn_so);
    } else if (socket->soi_kind == SOCKINFO_TCP || socket->soi_kind == SOCKINFO_IN) {
        const bool tcp = socket->soi_kind == SOCKINFO_TCP;
        const struct in_sockinfo *const info =
            tcp ? &socket->soi_proto.pri_tcp.tcpsi_ini : &socket->soi_proto.pri_in;
        row[FD_KIND] = text_value(tcp                                   ? "tcp"
                                  : socket->soi_protocol == IPPROTO_UDP ? "udp"
                                                                        : "raw");
        row[FD_LOCAL] = endpoint(snapshot, info, true);
        row[FD_REMOTE] = endpoint(snapshot, info, false);
        if (tcp)
            row[FD_STATE] = tcp_state(socket->soi_proto.pri_tcp.tcpsi_state);
    }
    if (listens) {
        /* The queue's length includes the handshakes under way. */
        const int waiting = socket->soi_qlen - socket->soi_incqlen;
        row[FD_WAITING] = integer_value(waiting > 0 ? waiting : 0);
        row[FD_BACKLOG] = integer_value(socket->soi_qlimit);
    } else {
        row[FD_RECEIVE_QUEUE] = integer_value(socket->soi_rcv.sbi_cc);
        row[FD_SEND_QUEUE] = integer_value(socket->soi_snd.sbi_cc);
    }
}
