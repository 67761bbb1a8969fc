/* Socket facts from /proc/PID/net, for a namespace that sock_diag cannot be asked about. */
#include "os/linux/sockets.h"

enum { UNIX_ACCEPTS_FLAG = 0x10000, UNIX_STATE_CONNECTED = 3, WORD_DIGITS = 8 };

/* ADDRESS:PORT in hexadecimal; the address is printed as words in the host's byte order. */
static bool parse_endpoint(struct span text, size_t length, uint8_t *address, uint16_t *port)
{
    const struct span digits = span_take_until(&text, ':');
    uint64_t number = 0;
    if (digits.length != 2 * length || !span_unsigned(text, 16, &number) || number > UINT16_MAX)
        return false;
    *port = (uint16_t)number;
    for (size_t at = 0; at < digits.length; at += WORD_DIGITS) {
        if (!span_unsigned((struct span){digits.at + at, WORD_DIGITS}, 16, &number))
            return false;
        const uint32_t word = (uint32_t)number;
        memcpy(address + at / 2, &word, sizeof word);
    }
    return true;
}

static struct value hexadecimal(struct span digits)
{
    uint64_t number = 0;
    return span_unsigned(digits, 16, &number) ? unsigned_value(number) : absent(FAILED);
}

static bool parse_internet_line(struct span line, size_t length, struct socket_facts *facts)
{
    span_take_word(&line);
    if (!parse_endpoint(span_take_word(&line), length, facts->local, &facts->local_port) ||
        !parse_endpoint(span_take_word(&line), length, facts->remote, &facts->remote_port))
        return false;
    facts->state = (unsigned)integer_or(hexadecimal(span_take_word(&line)), 0);
    struct span queues = span_take_word(&line);
    facts->send_queue = hexadecimal(span_take_until(&queues, ':'));
    facts->receive_queue = hexadecimal(queues);
    if (facts->state == TCP_STATE_LISTEN)
        facts->send_queue = absent(UNSUPPORTED);
    return span_integer(span_word(line, 4), &facts->inode);
}

static bool parse_unix_line(struct span line, struct socket_facts *facts)
{
    enum { FLAGS = 3, STATE = 5, INODE, WORDS };
    struct span words[WORDS];
    for (size_t i = 0; i < WORDS; i++)
        words[i] = span_take_word(&line);
    const struct value flags = hexadecimal(words[FLAGS]);
    const struct value state = hexadecimal(words[STATE]);
    if (!span_take_suffix(&words[0], ":") || words[FLAGS].length != WORD_DIGITS ||
        !is_present(flags) || !is_present(state) || !span_integer(words[INODE], &facts->inode))
        return false;
    facts->state = flags.integer & UNIX_ACCEPTS_FLAG       ? TCP_STATE_LISTEN
                   : state.integer == UNIX_STATE_CONNECTED ? TCP_STATE_ESTABLISHED
                                                           : TCP_STATE_CLOSED;
    facts->path = span_after(line, 1);
    facts->receive_queue = facts->send_queue = facts->peer_inode = absent(UNSUPPORTED);
    return true;
}

bool visit_socket_line(void *context, struct span line)
{
    struct socket_search *const search = context;
    const bool is_unix = search->list->protocol == PROTOCOL_UNIX;
    struct socket_facts facts = {0};
    if (is_unix ? parse_unix_line(line, &facts)
                : parse_internet_line(line, search->list->version_6 ? 16 : 4, &facts))
        socket_found(search, &facts);
    return is_unix || search->missing > 0;
}
