/* Run as ../ghost-N life-N MICROSECONDS: marks itself, stirs for a while, then execs or ends. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "soak/soak.h"

static char **arguments;

static unsigned below(unsigned bound)
{
    unsigned number = 0;
    return getrandom(&number, sizeof number, 0) > 0 ? number % bound : 0;
}

static void *linger(void *unused)
{
    usleep(below((unsigned)atoi(arguments[2])));
    return unused;
}

static void *move_on(void *unused)
{
    linger(unused);
    char next[sizeof "../ghost-N"];
    snprintf(next, sizeof next, "../ghost-%u", below(GHOSTS));
    if (below(3) > 0)
        execl(next, next, arguments[1], arguments[2], NULL);
    _exit(0);
}

static void stir(void)
{
    pthread_t thread;
    int ends[2];
    switch (below(4)) {
    case 0:
        pthread_create(&thread, NULL, linger, NULL);
        break;
    case 1:
        if (fork() == 0)
            _exit(linger(NULL) != NULL);
        break;
    case 2:
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
            close(ends[linger(NULL) == NULL]);
        break;
    default:
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
}

int main(int argc, char **argv)
{
    arguments = argv;
    if (argc != 3 || open(argv[0], O_RDONLY | O_CLOEXEC) < 0)
        return EXIT_FAILURE;
    const int64_t number = argv[0][strlen(argv[0]) - 1] - '0';
    (void)mmap(NULL, (size_t)((number + 1) * GHOST_BYTES), PROT_NONE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    for (unsigned steps = below(5); steps > 0; steps--)
        stir();

    /* Another thread may call exec, with the main one alive or not. */
    pthread_t thread;
    if (below(2) == 0 || pthread_create(&thread, NULL, move_on, NULL) != 0)
        move_on(NULL);
    if (below(2) == 0)
        syscall(SYS_exit, 0);
    pthread_join(thread, NULL);
}
