/* The guard against hangs, on calls that stall or crawl to order. */
#include <criterion/criterion.h>
#include <stdatomic.h>
#include <unistd.h>

#include "clock.h"
#include "units.h"
#include "work.h"

#define SHORT_TIMEOUT (40 * MILLISECOND)
#define LONG_TIMEOUT (400 * MILLISECOND)

enum { ITEMS = 600, STUCK_ITEM = 3 };

TestSuite(work, .timeout = 60);

static atomic_int started[ITEMS], finished[ITEMS], stalls[ITEMS];
static atomic_bool released, woke;

static void finish(void *context, size_t item)
{
    (void)context;
    finished[item]++;
}

static void stall(void)
{
    work_enter_call();
    while (!released)
        usleep(200000);
    woke = true;
    work_leave_call();
}

static void stall_once(void *context, size_t item)
{
    if (started[item]++ == 0 && item == STUCK_ITEM)
        stall();
    finish(context, item);
}

/* `context` says whether to try again. */
static bool note_stall(void *context, size_t item)
{
    stalls[item]++;
    return *(const bool *)context;
}

static void run(size_t count, void (*run_item)(void *, size_t), bool again, int64_t timeout)
{
    work_set_timeout(timeout);
    work_run(&(struct work){.count = count,
                            .items_per_thread = 100,
                            .context = &again,
                            .run = run_item,
                            .stalled = note_stall});
}

static void expect_all_but(size_t unfinished, size_t stalled, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cr_assert_eq(finished[i], i != unfinished, "item %zu", i);
        cr_assert_eq(stalls[i], i == stalled, "item %zu", i);
    }
}

Test(work, each_item_runs_once)
{
    run(ITEMS, finish, false, SECOND);
    expect_all_but(ITEMS, ITEMS, ITEMS);
}

Test(work, a_stalled_item_is_abandoned_for_good_and_the_rest_run)
{
    const int64_t start = clock_monotonic();
    run(10, stall_once, false, SHORT_TIMEOUT);
    cr_assert_geq(clock_monotonic() - start, SHORT_TIMEOUT);
    released = true;
    while (!woke)
        usleep(1000);
    usleep(50000); /* time for it to go on, which it must not */
    expect_all_but(STUCK_ITEM, STUCK_ITEM, 10);
}

Test(work, a_stalled_item_resumes_on_another_thread)
{
    run(ITEMS, stall_once, true, SHORT_TIMEOUT);
    expect_all_but(ITEMS, STUCK_ITEM, ITEMS);
}

static void stall_always(void *context, size_t item)
{
    (void)context, (void)item;
    work_enter_call();
    for (;;)
        pause();
}

Test(work, a_herd_of_stalls_ends_with_each_item_accounted_for)
{
    run(ITEMS, stall_always, false, SHORT_TIMEOUT);
    for (size_t i = 0; i < ITEMS; i++)
        cr_assert_eq(stalls[i], 1, "item %zu", i);
}

static void crawl(void *context, size_t item)
{
    for (const int64_t end = clock_monotonic() + 2 * LONG_TIMEOUT; clock_monotonic() < end;) {
        work_enter_call();
        usleep(20000);
        work_leave_call();
    }
    finish(context, item);
}

Test(work, many_slow_calls_are_no_stall)
{
    run(1, crawl, false, LONG_TIMEOUT);
    expect_all_but(ITEMS, ITEMS, 1);
}

static void toil(void *context, size_t item)
{
    work_enter_call();
    for (const int64_t end = clock_monotonic() + 2 * LONG_TIMEOUT; clock_monotonic() < end;)
        continue;
    work_leave_call();
    finish(context, item);
}

Test(work, one_long_call_that_uses_the_cpu_is_no_stall)
{
    run(1, toil, false, LONG_TIMEOUT);
    expect_all_but(ITEMS, ITEMS, 1);
}

static void run_inner_work(void *context, size_t item)
{
    (void)context, (void)item;
    run(10, stall_once, false, SHORT_TIMEOUT);
}

Test(work, a_stall_in_inner_work_is_not_blamed_on_the_outer_item)
{
    run(1, run_inner_work, false, SHORT_TIMEOUT);
    expect_all_but(STUCK_ITEM, STUCK_ITEM, 10);
}
