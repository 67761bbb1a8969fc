#include "output/sink.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "output/escape.h"

enum { FULL_BYTES = 48 * 1024, USUAL_COLUMNS = 80 };

static struct buffer pending;

struct buffer *sink_buffer(void)
{
    return &pending;
}

void sink_flush(void)
{
    if (pending.length > 0 && (fwrite(pending.bytes, 1, pending.length, stdout) != pending.length ||
                               fflush(stdout) != 0)) {
        /* A reader such as head that has seen enough needs no message. */
        if (errno != EPIPE)
            complain("cannot write the report: %s", strerror(errno));
        _exit(EXIT_FAILURE);
    }
    pending.length = 0;
}

void sink_flush_if_full(const struct buffer *out)
{
    if (out == &pending && pending.length >= FULL_BYTES)
        sink_flush();
}

size_t sink_columns(void)
{
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > USUAL_COLUMNS
               ? size.ws_col
               : USUAL_COLUMNS;
}
