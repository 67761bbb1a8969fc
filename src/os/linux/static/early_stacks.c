/*
 * For the static binaries alone, which are linked with --wrap for pthread_create. Mapping and
 * unmapping a stack is much of a thread's cost, so a plain report's two come with the program.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    STACKS = 2,
    STACK_BYTES = 256 * 1024,
    LARGEST_PAGE_BYTES = 64 * 1024,
    /* Linux 6.13 and later make a guard without splitting the mapping. */
    ADVICE_GUARD_INSTALL = 102,
};

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument);

static char room[STACKS * (STACK_BYTES + 2 * LARGEST_PAGE_BYTES)];
static atomic_size_t taken;

/* Returns the lowest address of a stack with a guard page below it, or NULL. */
static char *take_stack(void)
{
    const size_t index = taken++;
    if (index >= STACKS)
        return NULL;
    const size_t page = (size_t)getpagesize();
    char *const start = room + index * (sizeof room / STACKS);
    char *const guard = start + (page - (uintptr_t)start % page);
    const bool guarded =
        madvise(guard, page, ADVICE_GUARD_INSTALL) == 0 || mprotect(guard, page, PROT_NONE) == 0;
    return guarded ? guard + page : NULL;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    if (attributes == NULL)
        return __real_pthread_create(thread, NULL, run, argument);
    pthread_attr_t placed = *attributes;
    size_t size = 0;
    pthread_attr_getstacksize(attributes, &size);
    char *const stack = size <= STACK_BYTES ? take_stack() : NULL;
    if (stack != NULL)
        pthread_attr_setstack(&placed, stack, STACK_BYTES);
    return __real_pthread_create(thread, &placed, run, argument);
}
