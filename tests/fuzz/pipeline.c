/* The whole program on a saved /proc: the input is either that tree or the file for --since. */
#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "options.h"
#include "os/linux/procfs.h"
#include "run.h"

#define USUAL_TREE "tests/fuzz/inputs/proc/server"

/* Only these are ever made, whatever names the input holds. */
static const char directories[] = "sys sys/kernel sys/kernel/random pressure 1 8 7 7/fd 7/fdinfo "
                                  "7/net 7/task 7/task/7 7/task/9 8/fd";
static const char files[] =
    "stat uptime meminfo loadavg pressure/cpu sys/kernel/hostname sys/kernel/random/boot_id "
    "1/stat 1/comm 8/stat 8/status 8/cgroup 8/smaps_rollup 7/stat 7/status 7/schedstat 7/io "
    "7/limits 7/cmdline 7/cgroup 7/wchan 7/oom_score 7/oom_score_adj 7/uid_map 7/smaps "
    "7/smaps_rollup 7/fdinfo/0 7/fdinfo/1 7/net/unix 7/net/tcp 7/net/tcp6 7/net/udp "
    "7/task/7/stat 7/task/7/status 7/task/7/schedstat 7/task/9/stat 7/task/9/status "
    "7/task/9/schedstat 7/task/9/wchan";
static const char links[] = "7/exe 7/cwd 7/fd/0 7/fd/1 7/fd/2 7/fd/3 7/fd/4 7/fd/5 7/fd/6 8/fd/0";

static bool take_name(struct span *names, char name[static NAME_MAX])
{
    span_copy_into(span_take_word(names), name, NAME_MAX);
    return name[0] != '\0';
}

static void plant_tree(struct span bundle)
{
    char name[NAME_MAX];
    put_file("saved", (struct span){0});
    for (struct span names = span_of(directories); take_name(&names, name);)
        mkdirat(fuzz_dir_fd(), name, 0700);
    for (struct span names = span_of(files); take_name(&names, name);)
        put_file(name, bundled_file(bundle, name));
    for (struct span names = span_of(links); take_name(&names, name);) {
        char target[PATH_MAX];
        span_copy_into(span_trim(bundled_file(bundle, name)), target, sizeof target);
        unlinkat(fuzz_dir_fd(), name, 0);
        REQUIRE(target[0] == '\0' || symlinkat(target, fuzz_dir_fd(), name) == 0);
    }
}

/* Returns the exit status. */
static int run_pstat(const char *arguments, bool reads_saved)
{
    struct arena arena = {0};
    const char *const dir = fuzz_dir();
    const char *const since = reads_saved ? arena_printf(&arena, "--since %s/saved", dir) : "";
    struct span words = span_of(arena_printf(
        &arena, "pstat --timeout 60 --color never --procfs %s %s %s 7", dir, since, arguments));
    char *argv[24] = {0};
    int argc = 0;
    for (struct span word; (word = span_take_word(&words)).length > 0;)
        argv[argc++] = arena_copy(&arena, word.at, word.length);

    const char *const printed = arena_printf(&arena, "%s/printed", dir);
    REQUIRE(freopen(printed, "w", stdout) != NULL);
    struct options options;
    optind = 0;
    REQUIRE(options_parse(&options, argc, argv));
    const int status = run_reports(&options);
    close(procfs.dir);

    struct buffer output = {0};
    load_file(printed, &output);
    check_output(buffer_span(&output), options.json);
    REQUIRE(status == (output.length > 0 ? 0 : EXIT_UNREPORTED));
    buffer_free(&output);
    arena_free(&options.arena);
    arena_free(&arena);
    return status;
}

void fuzz_proc(struct span input)
{
    plant_tree(input);
    if (run_pstat("-jatfm --tree=cgroup", false) != 0)
        return;
    REQUIRE(run_pstat("-atfm --tree", false) == 0);
    run_pstat(input.length % 2 ? "" : "-o process,cpu,sched,memory,io,files,limits,host", false);
}

void fuzz_saved(struct span input)
{
    static struct buffer tree;
    if (tree.length == 0)
        load_file(USUAL_TREE, &tree);
    if (faccessat(fuzz_dir_fd(), "saved", F_OK, 0) != 0)
        plant_tree(buffer_span(&tree));
    put_file("saved", input);
    if (run_pstat("-jatfm --tree", true) != 0)
        return;
    REQUIRE(run_pstat("-atfm --tree", true) == 0);
    REQUIRE(run_pstat("-o change.seconds,change.cpu,change.memory,cpu", true) == 0);
}
