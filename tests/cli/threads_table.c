/* --threads, on a process whose threads did known amounts of work. */
#include <pthread.h>

#include "support/staging.h"

static void *work_then_sleep(void *tenths)
{
    burn_cpu((double)(intptr_t)tenths / 10);
    shared_numbers[(intptr_t)tenths] = 1;
    return sleep_forever(NULL);
}

static void start_workers(void)
{
    start_thread(work_then_sleep, (void *)1);
    start_thread(work_then_sleep, (void *)2);
}

Test(threads_table, busiest_first_each_with_its_own_time)
{
    const pid_t pid = start_target(start_workers);
    WAIT_UNTIL(shared_numbers[1] && shared_numbers[2]);
    json_t *report = NULL;
    WAIT_UNTIL(integer_at(report = REPORT("-t", decimal(pid)), "process.threads_sleeping") == 3);
    cr_assert_eq(count_at(report, "threads"), 3);
    cr_assert_float_eq(number_at(report, "threads.0.cpu_seconds"), 0.22, 0.03);
    cr_assert_float_eq(number_at(report, "threads.1.cpu_seconds"), 0.12, 0.03);
    cr_assert_lt(number_at(report, "threads.2.cpu_seconds"), 0.09);
    EXPECT_TEXT(report, "threads.0.state", "sleeping");
    cr_assert_null(json_at(report, "threads.0.cpu_percent"));
}

static void *return_at_once(void *argument)
{
    return argument;
}

static void churn_threads(void)
{
    for (target_ready();;) {
        pthread_t threads[8];
        for (size_t i = 0; i < 8; i++)
            target_needs(pthread_create(&threads[i], NULL, return_at_once, NULL) == 0);
        for (size_t i = 0; i < 8; i++)
            pthread_join(threads[i], NULL);
    }
}

Test(threads_table, threads_that_come_and_go_are_no_error_and_give_no_negative_rate)
{
    const char *const pid = decimal(start_target(churn_threads));
    for (int run = 0; run < 20; run++) {
        json_t *const report = REPORT("--threads", "-i", "0.005", pid);
        cr_assert_geq(count_at(report, "threads"), 1);
        cr_assert_geq(number_at(report, "cpu.percent"), 0);
        cr_assert_geq(integer_at(report, "change.sched.context_switches"), 0);
        for (size_t i = 0; i < count_at(report, "threads"); i++)
            cr_assert_geq(number_at(report, format("threads.%zu.cpu_percent", i)), 0, "%s",
                          json_text(json_at(report, "threads"), 0));
    }
}
