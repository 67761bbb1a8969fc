#include "work.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "clock.h"
#include "os/os.h"
#include "units.h"

enum {
    MOST_THREADS = 4,
    STACK_BYTES = 256 * 1024,
    /* Counting looks, not time, keeps a suspended pstat from finding a stall when it resumes. */
    LOOKS_PER_TIMEOUT = 8,
    /* Stalls come in herds, as on a dead mount: wait for them side by side, and then give up. */
    THREADS_PER_STALL = 4,
    MOST_STALLS = 256,
};

#define ABANDONED UINT64_MAX
#define NO_ITEM SIZE_MAX

struct worker {
    struct crew *crew;
    struct worker *next;
    pthread_t thread;
    size_t item;
    _Atomic uint64_t calls; /* odd while inside one */
    uint64_t calls_last_seen;
    unsigned quiet_looks;
    struct buffer buffer;
};

struct crew {
    const struct work *work;
    atomic_size_t next_item;
    pthread_mutex_t lock;
    pthread_cond_t all_done;
    struct worker *workers;
    size_t running, stalls;
};

static int64_t timeout = SECOND;
static _Thread_local struct worker *self;
static struct worker unguarded;
/* Joining costs a wake-up and an unmapping, so it waits until the next crew has finished. */
static struct crew *_Atomic last_crew;

void work_set_timeout(int64_t nanoseconds)
{
    timeout = nanoseconds;
}

bool work_is_guarded(void)
{
    return self != NULL;
}

struct buffer *work_buffer(void)
{
    struct buffer *const buffer = self != NULL ? &self->buffer : &unguarded.buffer;
    buffer->length = 0;
    return buffer;
}

void work_enter_call(void)
{
    if (self != NULL)
        atomic_fetch_add(&self->calls, 1);
}

void work_leave_call(void)
{
    if (self == NULL)
        return;
    uint64_t calls = atomic_load(&self->calls);
    if (calls == ABANDONED || !atomic_compare_exchange_strong(&self->calls, &calls, calls + 1))
        for (;;)
            pause();
}

static size_t take_item(struct crew *crew)
{
    const size_t item = atomic_fetch_add(&crew->next_item, 1);
    return item < crew->work->count ? item : NO_ITEM;
}

static void *run_worker(void *argument)
{
    self = argument;
    struct crew *const crew = self->crew;
    if (self->item == NO_ITEM)
        self->item = take_item(crew);
    for (; self->item != NO_ITEM; self->item = take_item(crew))
        crew->work->run(crew->work->context, self->item);

    pthread_mutex_lock(&crew->lock);
    const bool last = --crew->running == 0;
    pthread_mutex_unlock(&crew->lock);
    if (last)
        pthread_cond_signal(&crew->all_done);
    return NULL;
}

/* The caller holds the crew's lock. */
static bool start_worker(struct crew *crew, size_t first_item)
{
    struct worker *const worker = allocate_zeroed(1, sizeof *worker);
    worker->crew = crew;
    worker->item = first_item;

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    const bool started = pthread_create(&worker->thread, &attributes, run_worker, worker) == 0;
    pthread_attr_destroy(&attributes);
    if (!started) {
        free(worker);
        return false;
    }
    worker->next = crew->workers;
    crew->workers = worker;
    crew->running++;
    return true;
}

static bool report_stall(const struct work *work, size_t item)
{
    return work->stalled != NULL && work->stalled(work->context, item);
}

static void give_up(const struct work *work, size_t item)
{
    while (report_stall(work, item))
        continue;
}

static void replace_worker(struct crew *crew, size_t item)
{
    crew->running--;
    const bool again = report_stall(crew->work, item);
    const bool may_start = ++crew->stalls < MOST_STALLS;
    if (again && !(may_start && start_worker(crew, item)))
        give_up(crew->work, item);
    for (int i = 0; may_start && i < THREADS_PER_STALL; i++)
        if (atomic_load(&crew->next_item) < crew->work->count && crew->running < MOST_STALLS)
            start_worker(crew, NO_ITEM);
}

static void look_for_stalls(struct crew *crew, bool progress)
{
    for (struct worker *worker = crew->workers; worker != NULL; worker = worker->next) {
        uint64_t calls = atomic_load(&worker->calls);
        if (calls == ABANDONED)
            continue;
        const bool quiet = !progress && calls % 2 == 1 && calls == worker->calls_last_seen;
        worker->quiet_looks = quiet ? worker->quiet_looks + 1 : 0;
        worker->calls_last_seen = calls;
        if (worker->quiet_looks >= LOOKS_PER_TIMEOUT &&
            atomic_compare_exchange_strong(&worker->calls, &calls, ABANDONED))
            replace_worker(crew, worker->item);
    }
}

static int64_t cpu_time_of_other_threads(void)
{
    return clock_read(CLOCK_PROCESS_CPUTIME_ID) - clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static void supervise(struct crew *crew)
{
    const int64_t share = timeout / LOOKS_PER_TIMEOUT;
    const int64_t period = share > MILLISECOND ? share : MILLISECOND;
    /* One read of a huge process takes seconds, but it burns CPU time meanwhile. */
    const int64_t least_progress = period / 50 + 100 * MICROSECOND;
    int64_t cpu_time = 0;
    while (crew->running > 0) {
        const struct timespec next_look = timespec_of(clock_wall() + period);
        if (pthread_cond_timedwait(&crew->all_done, &crew->lock, &next_look) != ETIMEDOUT)
            continue;
        const int64_t earlier_cpu_time = cpu_time;
        cpu_time = cpu_time_of_other_threads();
        look_for_stalls(crew, cpu_time - earlier_cpu_time > least_progress);
    }
}

static void dismiss(struct crew *crew)
{
    for (struct worker *worker = crew->workers, *next; worker != NULL; worker = next) {
        next = worker->next;
        if (atomic_load(&worker->calls) == ABANDONED)
            continue;
        pthread_join(worker->thread, NULL);
        buffer_free(&worker->buffer);
        free(worker);
    }
    pthread_cond_destroy(&crew->all_done);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}

static size_t threads_for(const struct work *work)
{
    const size_t worth = work->count / work->items_per_thread;
    if (worth <= 1)
        return 1;
    const size_t room = os_room_for_workers();
    const size_t most = room < MOST_THREADS ? room : MOST_THREADS;
    return worth < most ? worth : most;
}

/* Returns the first item that no worker took. */
static size_t run_crew(const struct work *work, size_t threads)
{
    struct crew *const crew = reallocate(NULL, sizeof *crew);
    *crew = (struct crew){
        .work = work, .lock = PTHREAD_MUTEX_INITIALIZER, .all_done = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&crew->lock);
    for (size_t i = 0; i < threads; i++)
        start_worker(crew, NO_ITEM);
    supervise(crew);
    pthread_mutex_unlock(&crew->lock);
    for (size_t item; crew->stalls > 0 && (item = take_item(crew)) != NO_ITEM;)
        give_up(work, item);

    const size_t taken = crew->next_item;
    struct crew *const earlier = atomic_exchange(&last_crew, crew);
    if (earlier != NULL)
        dismiss(earlier);
    return taken;
}

void work_run(const struct work *work)
{
    const size_t threads = threads_for(work);
    const bool wants_crew = work->count > 0 && (threads > 1 || !work->may_run_in_place);
    for (size_t item = wants_crew ? run_crew(work, threads) : 0; item < work->count; item++)
        work->run(work->context, item);
}
