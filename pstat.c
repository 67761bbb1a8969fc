/* pstat: a one-shot diagnostic snapshot of a process. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "options.h"
#include "output/json_memory.h"
#include "output/output.h"
#include "output/sink.h"
#include "run.h"

static int describe_program(enum action action)
{
    struct buffer *const out = sink_buffer();
    if (action == ACTION_HELP)
        print_help(out);
    else if (action == ACTION_LIST_FIELDS)
        print_field_list(out);
    else if (action == ACTION_SCHEMA)
        print_schema(out);
    else
        buffer_add(out, "pstat " PSTAT_VERSION "\n");
    sink_flush();
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    /* A closed pipe or a size limit is a failed write like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* If the caller ignores it, no child's exit status could be read. */
    signal(SIGCHLD, SIG_DFL);
    json_start();

    struct options options;
    int status = EXIT_USAGE;
    if (options_parse(&options, argc, argv))
        status = options.action == ACTION_REPORT ? run_reports(&options)
                                                 : describe_program(options.action);
    arena_free(&options.arena);
    /* A worker stuck in the kernel would keep it open, and a pipeline waiting. */
    close(STDOUT_FILENO);
    return status;
}
