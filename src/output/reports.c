/* A report in the form that the options ask for. */
#include <stdatomic.h>

#include "output/output.h"
#include "units.h"
#include "work.h"

/* Enough for a batch of ordinary reports. */
#define MOST_BYTES_AHEAD ((size_t)MIB)

struct job {
    const struct screen *screen;
    const struct options *options;
    const struct report *reports;
    struct buffer *texts;
    atomic_size_t bytes;
};

void print_report(const struct screen *screen, const struct options *options,
                  const struct report *report)
{
    if (options->json)
        print_json(screen->out, options, report);
    else if (options->column_count > 0)
        print_bare(screen, options, report);
    else
        print_text(screen, options, report);
}

static void print_one_ahead(void *context, size_t item)
{
    struct job *const job = context;
    if (job->reports[item].now->failure != NULL || job->bytes >= MOST_BYTES_AHEAD)
        return;
    struct buffer text = {0};
    struct screen screen = *job->screen;
    screen.out = &text;
    print_report(&screen, job->options, &job->reports[item]);
    job->bytes += text.length;
    job->texts[item] = text;
}

void print_ahead(const struct screen *screen, const struct options *options,
                 const struct report *reports, size_t count, struct buffer *texts)
{
    work_run(&(struct work){.count = count,
                            .items_per_thread = 8,
                            .may_run_in_place = true,
                            .context = &(struct job){screen, options, reports, texts},
                            .run = print_one_ahead});
}
