/* The main figures of a process that arranged them, against whichever kernel runs the test. */
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/target.h"

static void burn_in_a_child_and_itself(void)
{
    const pid_t child = fork();
    burn_cpu(child == 0 ? 0.3 : 0.2);
    if (child == 0)
        _exit(0);
    target_needs(waitpid(child, NULL, 0) == child);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    shared_numbers[0] = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 +
                        usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
}

Test(figures, cpu_time_is_the_process_own_and_children_are_apart)
{
    const pid_t pid = start_target(burn_in_a_child_and_itself);
    wait_for_state(pid, 'S');
    json_t *const report = REPORT(decimal(pid));
    const double total = number_at(report, "cpu.total_seconds");
    cr_assert_float_eq(total, (double)shared_numbers[0] / 1e6, 0.008);
    cr_assert_float_eq(number_at(report, "cpu.user_seconds") +
                           number_at(report, "cpu.system_seconds"),
                       total, 0.021);
    cr_assert_float_eq(number_at(report, "cpu.children_seconds"), 0.3, 0.05);
    cr_assert_str_eq(text_at(report, "process.state"), "sleeping");
}

static void hold_memory(void)
{
    touch_memory(96 * MIB);
}

Test(figures, touched_memory_shows_in_each_size)
{
    json_t *const lean = REPORT(decimal(start_target(NULL)));
    json_t *const fat = REPORT(decimal(start_target(hold_memory)));
    const char *const keys[] = {"memory.rss_bytes", "memory.footprint_bytes", "memory.anon_bytes"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        cr_assert_float_eq((double)(integer_at(fat, keys[i]) - integer_at(lean, keys[i])),
                           96.0 * MIB, 3.0 * MIB, "%s", keys[i]);
}

static void settle_in(void)
{
    target_needs(chdir(scratch_dir()) == 0 && setpriority(PRIO_PROCESS, 0, 19) == 0);
    for (int i = 0; i < 7; i++)
        target_needs(open("/dev/null", O_RDONLY) >= 0);
    for (int i = 0; i < 4; i++)
        start_thread(sleep_forever, NULL);
}

Test(figures, identity_threads_and_descriptors)
{
    const double before = monotonic_seconds();
    const pid_t pid = start_target(settle_in);
    json_t *const report = REPORT(decimal(pid));
    cr_assert_eq(integer_at(report, "process.pid"), pid);
    cr_assert_eq(integer_at(report, "process.ppid"), getpid());
    cr_assert_eq(integer_at(report, "process.pgid"), pid);
    cr_assert_eq(integer_at(report, "process.sid"), pid);
    cr_assert_eq(integer_at(report, "process.uid"), geteuid());
    cr_assert_str_eq(text_at(report, "process.cwd"), scratch_dir());
    cr_assert_str_eq(reason_at(report, "process.tty"), "none");
    cr_assert_eq(integer_at(report, "process.threads"), 5);
    cr_assert_eq(integer_at(report, "files.open"), 10);
    cr_assert_eq(integer_at(report, "sched.nice"), 19);
    cr_assert_leq(number_at(report, "process.elapsed_seconds"),
                  monotonic_seconds() - before + 0.02);
    cr_assert_eq(integer_at(report, "host.page_bytes"), sysconf(_SC_PAGESIZE));
}
