#include "targets.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MEBIBYTE = 1 << 20 };

static void *sleep_forever(void *unused)
{
    (void)unused;
    for (;;)
        pause();
    return NULL;
}

bool be_idle(long size)
{
    (void)size;
    return true;
}

bool hold_mebibytes(long size)
{
    const size_t bytes = (size_t)size * MEBIBYTE;
    void *const memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return memory != MAP_FAILED && memset(memory, 1, bytes) != NULL;
}

bool hold_threads(long size)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, MEBIBYTE / 8);
    pthread_attr_setguardsize(&attributes, 0);
    pthread_t thread;
    while (--size > 0 && pthread_create(&thread, &attributes, sleep_forever, NULL) == 0)
        continue;
    return size == 0;
}

static int open_file(void)
{
    static const char *const paths[] = {"/etc/passwd", "/etc/group", "/bin/sh", "/etc/hosts"};
    static size_t next;
    return open(paths[next++ % 4], O_RDONLY);
}

bool hold_files(long size)
{
    while (size > 0 && open_file() >= 0)
        size--;
    return size == 0;
}

/* Of each ten: four files, a loopback TCP connection, a Unix pair and a pipe. */
bool hold_mixed_descriptors(long size)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    bool good = bind(listener, (struct sockaddr *)&address, length) == 0 &&
                listen(listener, 16) == 0 &&
                getsockname(listener, (struct sockaddr *)&address, &length) == 0;
    for (int ends[2]; good && size >= 10; size -= 10)
        good = hold_files(4) &&
               connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address, length) == 0 &&
               accept(listener, NULL, NULL) >= 0 &&
               socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && pipe(ends) == 0;
    return good;
}

bool hold_mappings(long size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *const memory =
        mmap(NULL, (size_t)size * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    bool good = memory != MAP_FAILED;
    for (size_t i = 0; good && i + 1 < (size_t)size; i += 2) {
        memory[i * page] = 1;
        good = mprotect(memory + (i + 1) * page, page, PROT_READ) == 0;
    }
    return good;
}

/* A pre-fork server: the children share the parent's memory. */
bool hold_children(long size)
{
    for (bool good = hold_mebibytes(16); good && size > 0; size--) {
        const pid_t child = fork();
        if (child == 0)
            sleep_forever(NULL);
        good = child > 0;
    }
    return size == 0;
}

void stop_target(pid_t pid)
{
    kill(-pid, SIGKILL);
    while (waitpid(-pid, NULL, 0) > 0)
        continue;
}

pid_t start_target(arrangement *arrange, long size)
{
    int ready[2];
    if (pipe(ready) != 0)
        return -1;
    const pid_t pid = fork();
    if (pid == 0) {
        setsid();
        for (int fd = 0, null = open("/dev/null", O_RDWR); fd <= STDERR_FILENO; fd++)
            dup2(null, fd);
        for (int fd = STDERR_FILENO + 1; fd < 1024; fd++)
            if (fd != ready[1])
                close(fd);
        struct rlimit files;
        getrlimit(RLIMIT_NOFILE, &files);
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
        const bool arranged = arrange(size);
        if (write(ready[1], &arranged, 1) != 1)
            _exit(1);
        close(ready[1]);
        sleep_forever(NULL);
    }
    close(ready[1]);
    bool arranged = false;
    const bool told = pid > 0 && read(ready[0], &arranged, 1) == 1;
    close(ready[0]);
    if (pid > 0 && !(told && arranged))
        stop_target(pid);
    return told && arranged ? pid : -1;
}
