/* The kernel's own cost: reads each file or link that is named, and does nothing else. */
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char bytes[4096];
    int unread = 0;
    for (int i = 1; i < argc; i++) {
        const int fd = open(argv[i], O_RDONLY | O_NOFOLLOW);
        unread +=
            (fd >= 0 ? read(fd, bytes, sizeof bytes) : readlink(argv[i], bytes, sizeof bytes)) < 0;
        if (fd >= 0)
            close(fd);
    }
    return unread == argc - 1;
}
