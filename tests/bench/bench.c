/*
 * usage: bench PSTAT STATIC_PSTAT [PART OF A TITLE]
 * Prints a Markdown table of pstat beside its peers, all on processes that it starts itself.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "targets.h"
#include "timing.h"

#define SAVED "build/bench-saved.json"
#define READS "build/bench-reads"
#define PS_SUMMARY "ps -q {} -o pid,ppid,stat,time,rss,vsz,nlwp,user,args"
#define SAME_FIELDS \
    "-o process.pid,process.ppid,process.state,cpu.total_seconds,memory.rss_bytes," \
    "memory.virtual_bytes,process.threads,process.user,process.args"
#define SAME_READS "the same reads alone"
#define PS_THREADS "ps -L -q {} -o tid,stat,time,pri,wchan,comm"
#define PS_CHILDREN "ps --ppid {} -o pid,ppid,stat,time,rss,pss,comm"
#define TABLE(option) "pstat " option " {}", "pstat -j " option " {}", "static " option " {}"

/* The first command is the peer that the others are measured against. {} is the PID or PIDs. */
static const struct scenario {
    const char *title;
    arrangement *arrange;
    long size, processes;
    const char *commands[MOST_COMMANDS];
} scenarios[] = {
    {"small process",
     be_idle,
     0,
     1,
     {"prtstat {}", "pidstat -urdw -p {}", SAME_READS, "static {}", "static -j {}",
      "static " SAME_FIELDS " {}", "static --since " SAVED " {}"}},
    {"small process, beside ps",
     be_idle,
     0,
     1,
     {PS_SUMMARY, "pstat {}", "pstat -j {}", "pstat " SAME_FIELDS " {}", "pstat -a {}"}},
    {"small process, threads", be_idle, 0, 1, {PS_THREADS, TABLE("-t")}},
    {"small process, files", be_idle, 0, 1, {"lsof -nP -p {}", TABLE("-f")}},
    {"small process, mappings", be_idle, 0, 1, {"pmap -x {}", TABLE("-m")}},
    {"4 GiB resident", hold_mebibytes, 4096, 1, {PS_SUMMARY, "pstat {}", "static {}"}},
    {"4 GiB resident, PSS", hold_mebibytes, 4096, 1, {"ps -q {} -o pss", "pstat -a {}"}},
    {"19,000 files, summary", hold_files, 19000, 1, {PS_SUMMARY, "pstat {}", "static {}"}},
    {"50 threads, summary", hold_threads, 50, 1, {PS_SUMMARY, "pstat {}", "static {}"}},
    {"500 threads", hold_threads, 500, 1, {PS_THREADS, TABLE("-t")}},
    {"5,000 threads", hold_threads, 5000, 1, {PS_THREADS, TABLE("-t"), "pstat {}"}},
    {"25,000 threads", hold_threads, 25000, 1, {PS_THREADS, TABLE("-t")}},
    {"1,900 files", hold_files, 1900, 1, {"lsof -nP -p {}", TABLE("-f")}},
    {"19,000 files", hold_files, 19000, 1, {"lsof -nP -p {}", TABLE("-f"), "pstat -a {}"}},
    {"19,000 mixed descriptors", hold_mixed_descriptors, 19000, 1, {"lsof -nP -p {}", TABLE("-f")}},
    {"6,000 mappings", hold_mappings, 6000, 1, {"pmap -x {}", TABLE("-m")}},
    {"60,000 mappings", hold_mappings, 60000, 1, {"pmap -x {}", TABLE("-m"), "cat /proc/{}/smaps"}},
    {"50 children", hold_children, 50, 1, {PS_CHILDREN, TABLE("--tree")}},
    {"500 children", hold_children, 500, 1, {PS_CHILDREN, TABLE("--tree")}},
    {"5,000 children", hold_children, 5000, 1, {PS_CHILDREN, TABLE("--tree")}},
    {"1,000 PIDs",
     be_idle,
     0,
     1000,
     {"ps -p {} -o pid,ppid,stat,time,rss,vsz,nlwp,user,args", "pstat " SAME_FIELDS " {}",
      "static " SAME_FIELDS " {}", "pstat {}", "pstat -j {}", "pstat --since " SAVED " {}"}},
    {"comparison", be_idle, 0, 1, {"top -b -n1 -w512 -p {}", "pstat -c {}"}},
};

static const char *dynamic_program, *static_program;

/* Found here, so that the search of PATH is not timed. */
static void print_program(FILE *line, const char *name, size_t length)
{
    if (strncmp(name, "pstat ", length + 1) == 0 || strncmp(name, "static ", length + 1) == 0) {
        fputs(*name == 'p' ? dynamic_program : static_program, line);
        return;
    }
    char path[4096] = "";
    for (const char *rest = getenv("PATH"); rest != NULL && access(path, X_OK) != 0;) {
        snprintf(path, sizeof path, "%.*s/%.*s", (int)strcspn(rest, ":"), rest, (int)length, name);
        rest = strchr(rest, ':');
        rest = rest != NULL ? rest + 1 : NULL;
    }
    fputs(path, line);
}

static char *same_reads(pid_t pid)
{
    char *text = calloc(1, BUFSIZ);
    snprintf(text, BUFSIZ, "tests/bench/floor/command %s %d", static_program, pid);
    FILE *const printed = run_into(text, READS) ? fopen(READS, "r") : NULL;
    if (printed == NULL || fgets(text, BUFSIZ, printed) == NULL)
        *text = '\0';
    if (printed != NULL)
        fclose(printed);
    return text;
}

static char *expand(const char *command, const pid_t *pids, long count)
{
    if (strcmp(command, SAME_READS) == 0)
        return same_reads(pids[0]);
    char *text = NULL;
    size_t size = 0;
    FILE *const line = open_memstream(&text, &size);
    const size_t name_length = strcspn(command, " ");
    const char *const hole = strstr(command, "{}");
    print_program(line, command, name_length);
    fwrite(command + name_length, 1, (size_t)(hole - command) - name_length, line);
    for (long i = 0; i < count; i++)
        fprintf(line, "%s%d", i > 0 ? "," : "", pids[i]);
    fputs(hole + 2, line);
    fclose(line);
    return text;
}

static void print_row(const char *title, const char *command, const struct timing *timing,
                      const struct timing *peer)
{
    /* Up to the PID or the first long argument. */
    size_t length = strcspn(command, "{/");
    const char *const fields = strstr(command, "-o process");
    if (fields != NULL)
        length = (size_t)(fields - command) + strlen("-o");
    if (command[length] == '/')
        length = (size_t)((const char *)memrchr(command, ' ', length) - command);
    length -= command[length - 1] == ' ';
    printf("| %s | %.*s | ", title, (int)length, command);
    if (timing->failed)
        printf("missing or failed | | |\n");
    else if (timing == peer || peer->failed)
        printf("%.2f | | %.1f |\n", timing->median_ms, timing->peak_mib);
    else
        printf("%.2f | %.2fx | %.1f |\n", timing->median_ms, peer->median_ms / timing->median_ms,
               timing->peak_mib);
}

static void time_scenario(const struct scenario *scenario, const pid_t *pids)
{
    char *const save = expand("pstat -j {}", pids, scenario->processes);
    run_into(save, SAVED);
    free(save);
    struct timing timings[MOST_COMMANDS] = {0};
    size_t count = 0;
    for (; count < MOST_COMMANDS && scenario->commands[count] != NULL; count++)
        timings[count].line = expand(scenario->commands[count], pids, scenario->processes);
    time_in_turn(timings, count, 4);
    for (size_t i = 0; i < count; i++) {
        print_row(i == 0 ? scenario->title : "", scenario->commands[i], &timings[i], &timings[0]);
        free(timings[i].line);
    }
    unlink(SAVED);
}

static void run_scenario(const struct scenario *scenario)
{
    pid_t *const pids = calloc((size_t)scenario->processes, sizeof *pids);
    long started = 0;
    fflush(stdout);
    while (started < scenario->processes &&
           (pids[started] = start_target(scenario->arrange, scenario->size)) > 0)
        started++;
    if (started == scenario->processes)
        time_scenario(scenario, pids);
    else
        printf("| %s | skipped: beyond this machine's limits | | | |\n", scenario->title);
    while (started > 0)
        stop_target(pids[--started]);
    free(pids);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: bench PSTAT STATIC_PSTAT [PART OF A TITLE]\n", stderr);
        return 2;
    }
    dynamic_program = argv[1];
    static_program = argv[2];
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    printf("| Target | Command | Median ms | As fast as the first | Peak MiB "
           "|\n|---|---|--:|--:|--:|\n");
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (argc < 4 || strstr(scenarios[i].title, argv[3]) != NULL)
            run_scenario(&scenarios[i]);
    return 0;
}
