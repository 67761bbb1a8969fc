/* soak PSTAT GHOST SNAPSHOTS: runs pstat in every mode and hardship until it has that many. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "soak/soak.h"
#include "support/terminal.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { HANG_SECONDS = 120, MOST_PIDS = 400, MOST_FAULTS = 10, MEMORY_STEP = 1 << 18 };

enum form { JSON, LINES, SCREENS, UNMARKED_SCREENS };

static const struct mode {
    const char *options;
    enum form form;
    int pids;
} modes[] = {
    {"-j", JSON, MOST_PIDS},
    {"-j --since saved", JSON, 100},
    {"", SCREENS, MOST_PIDS},
    {"-o process.name,process.exe,process.cwd,process.args", LINES, MOST_PIDS},
    {"-ja", JSON, 200},
    {"-jt", JSON, 100},
    {"-jfm", JSON, 100},
    {"-atm", SCREENS, 40},
    {"-j --tree", JSON, 100},
    {"-f --tree=session", UNMARKED_SCREENS, 10},
    {"-jatfm --tree=cgroup -i 0.002", JSON, 10},
    {"-j -i 0.002", JSON, 100},
    {"-a -i 0.002", SCREENS, 20},
    {"-j --procfs /proc", JSON, 200},
    {"-jc", JSON, 2},
};

enum hardship { NO_HARDSHIP, FEW_DESCRIPTORS, LITTLE_MEMORY, NO_THREADS, CLOSED_OUTPUT, HARDSHIPS };

static const char *const hardship_names[] = {"no hardship", "few descriptors", "little memory",
                                             "no threads", "closed output"};

struct call {
    const struct mode *mode;
    enum hardship hardship;
    /* Chooses the hardship's degree or kind. */
    unsigned degree;
    int status;
    char *out, *err;
};

static int program;
/* The address space in which pstat can just start; 0 if a sanitizer needs all of it. */
static rlim_t least_memory;
static struct {
    long calls, snapshots, missed;
} tallies[HARDSHIPS];
static int faults;

static void set_limit(int resource, rlim_t limit)
{
    need(setrlimit(resource, &(struct rlimit){limit, limit}) == 0, "set a limit");
}

/* RLIMIT_NPROC does not bind root. */
static void refuse_threads(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAGAIN),
    };
    need(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
               &(struct sock_fprog){COUNT_OF(filter), filter}) == 0,
         "refuse threads");
}

static void close_output(unsigned kind)
{
    int ends[2];
    if (kind == 0)
        close(STDOUT_FILENO);
    else if (kind == 1)
        dup2(open("/dev/full", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    else if (pipe2(ends, O_CLOEXEC) == 0)
        dup2(ends[1], STDOUT_FILENO);
}

static void impose(enum hardship hardship, unsigned degree)
{
    /* LeakSanitizer needs descriptors and a thread of its own. */
    const bool can_see_leaks = hardship != FEW_DESCRIPTORS && hardship != NO_THREADS;
    setenv("ASAN_OPTIONS", can_see_leaks ? "exitcode=99" : "exitcode=99:detect_leaks=0", 1);
    setenv("UBSAN_OPTIONS", "exitcode=99", 1);
    if (hardship == LITTLE_MEMORY)
        set_limit(RLIMIT_AS, least_memory + degree % 24 * (rlim_t)MEMORY_STEP);
    else if (hardship == NO_THREADS)
        refuse_threads();
    else if (hardship == CLOSED_OUTPUT)
        close_output(degree % 3);
    /* Even the ample limit is far below the number of PIDs, so that a leak runs into it. */
    set_limit(RLIMIT_NOFILE, hardship == FEW_DESCRIPTORS ? 5 + degree % 8 : 40);
}

static char *read_all(const char *path)
{
    FILE *const file = fopen(path, "r");
    char *text = NULL;
    need(file != NULL, "read the output");
    if (getdelim(&text, &(size_t){0}, '\0', file) < 0) {
        free(text);
        text = strdup("");
    }
    fclose(file);
    return text;
}

static void run(struct call *call)
{
    const pid_t child = fork();
    if (child == 0) {
        static char name[] = "pstat";
        char *argv[MOST_PIDS + 16] = {name};
        char **next = argv + 1;
        for (char *words = strdup(call->mode->options); (*next = strtok(words, " ")); next++)
            words = NULL;
        for (int i = 0; i < call->mode->pids; i++)
            need(asprintf(next++, "%d", FIRST_PID + PIDS - 1 - i % PIDS) > 0, "list the PIDs");
        need(freopen("out", "w", stdout) && freopen("err", "w", stderr), "redirect the output");
        impose(call->hardship, call->degree);
        alarm(HANG_SECONDS);
        fexecve(program, argv, environ);
        _exit(127);
    }
    need(child > 0 && waitpid(child, &call->status, 0) == child, "run pstat");
    call->status = WIFEXITED(call->status) ? WEXITSTATUS(call->status) : -WTERMSIG(call->status);
    call->out = read_all("out");
    call->err = read_all("err");
}

static void find_least_memory(void)
{
    struct call call = {&(struct mode){"--version"}, LITTLE_MEMORY, .status = 1};
    while (call.status != 0 && (least_memory += MEMORY_STEP) < (rlim_t)64 * MEMORY_STEP) {
        run(&call);
        free(call.out);
        free(call.err);
    }
    least_memory = call.status == 0 ? least_memory + MEMORY_STEP : 0;
    if (least_memory == 0)
        puts("SKIPPED: little memory (this build cannot start under a limit)");
}

static void note_fault(const struct call *call, const char *fault, const char *evidence)
{
    if (fault == NULL)
        return;
    printf("FAULT: %s: pstat %s, %s (%u), status %d\n%.20000s\n", fault, call->mode->options,
           hardship_names[call->hardship], call->degree, call->status, evidence);
    faults++;
}

/* The newline that ends the first report. A screen starts with "NAME  pid N". */
static char *end_of_report(char *text, enum form form)
{
    if (form == JSON || form == LINES)
        return strchr(text, '\n');
    const char *const first = strstr(text, "  pid ");
    const char *const second = first != NULL ? strstr(first + 1, "  pid ") : NULL;
    return memrchr(text, '\n', second != NULL ? (size_t)(second - text) : strlen(text));
}

static long check_reports(const struct call *call)
{
    const enum form form = call->mode->form;
    long count = 0;
    for (char *at = call->out, *end; (end = end_of_report(at, form)); at = end + 1, count++) {
        *end = '\0';
        if (form != UNMARKED_SCREENS)
            note_fault(call, form == JSON ? fault_in_json(at) : fault_in_text(at), at);
    }
    return count;
}

/* Returns the number of messages. */
static long check_messages(const struct call *call)
{
    static const char *const due_to_churn[] = {"no such process", "exited",   "exec",
                                               "saved",           "snapshot", "every reading",
                                               "nothing could be"};
    long count = 0;
    for (char *line = strtok(call->err, "\n"); line != NULL; line = strtok(NULL, "\n"), count++) {
        bool expected = call->hardship != NO_HARDSHIP;
        for (size_t i = 0; i < COUNT_OF(due_to_churn); i++)
            expected |= strstr(line, due_to_churn[i]) != NULL;
        if (!expected || strncmp(line, "pstat: ", strlen("pstat: ")) != 0)
            note_fault(call, "an unexpected message", line);
    }
    return count;
}

static long check(const struct call *call)
{
    if (call->status != 1 && (call->status != 0 || call->hardship == CLOSED_OUTPUT)) {
        note_fault(call, call->status == -SIGALRM ? "a hang" : "a crash or wrong status",
                   call->status == 3 ? call->out : call->err);
        return 0;
    }
    if (!is_harmless(call->out, strlen(call->out), "\n\t"))
        note_fault(call, "a control character", call->out);
    const bool gave_up = call->hardship != NO_HARDSHIP && call->status == 1;
    const long reports = check_reports(call);
    const long messages = check_messages(call);
    const long missed = call->mode->pids - reports;
    if (missed < 0 || (missed > 0 && call->status == 0) ||
        (missed > messages && !gave_up && strstr(call->err, "--since") == NULL))
        note_fault(call, "a PID with neither a report nor a message", call->err);
    tallies[call->hardship].calls++;
    tallies[call->hardship].snapshots += reports;
    tallies[call->hardship].missed += missed;
    return reports;
}

int main(int argc, char **argv)
{
    errno = EINVAL;
    need(argc == 4, "run without PSTAT GHOST SNAPSHOTS");
    program = open(argv[1], O_RDONLY | O_CLOEXEC);
    const int ghost = open(argv[2], O_RDONLY | O_CLOEXEC);
    need(program >= 0 && ghost >= 0, "open the programs");
    setvbuf(stdout, NULL, _IOLBF, 0);
    enter_namespace();
    start_churn(ghost);
    find_least_memory();

    long snapshots = 0;
    for (unsigned i = 0; snapshots < atol(argv[3]) && faults < MOST_FAULTS; i++) {
        /* Every other round of the modes has a hardship. */
        const unsigned round = i / COUNT_OF(modes);
        struct call call = {&modes[i % COUNT_OF(modes)], round % 2 ? 1 + round / 2 % 4 : 0,
                            (unsigned)rand()};
        if (call.hardship == LITTLE_MEMORY && least_memory == 0)
            continue;
        run(&call);
        if (call.mode == modes && call.hardship == NO_HARDSHIP)
            need(rename("out", "saved") == 0, "save the snapshots");
        const long reports = check(&call);
        if (call.mode == modes && call.hardship == NO_HARDSHIP && reports == 0)
            note_fault(&call, "no report at all", call.err);
        snapshots += reports;
        free(call.out);
        free(call.err);
    }
    for (enum hardship hardship = 0; hardship < HARDSHIPS; hardship++)
        printf("%-16s %5ld calls %7ld snapshots %7ld PIDs not reported\n", hardship_names[hardship],
               tallies[hardship].calls, tallies[hardship].snapshots, tallies[hardship].missed);
    printf("%ld snapshots, %d faults\n", snapshots, faults);
    return faults == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
