/* Criterion names a skipped test only with --verbose, and a skip should never pass unseen. */
#include <criterion/criterion.h>
#include <criterion/hooks.h>
#include <stdio.h>

ReportHook(POST_ALL)(struct criterion_global_stats *stats)
{
    for (const struct criterion_suite_stats *suite = stats->suites; suite; suite = suite->next)
        for (const struct criterion_test_stats *test = suite->tests; test; test = test->next)
            if (test->test_status == CR_STATUS_SKIPPED && test->message != NULL)
                fprintf(stderr, "SKIPPED %s::%s: %s\n", suite->suite->name, test->test->name,
                        test->message);
}
