#include "linux/stalled_mount.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "linux/isolation.h"

enum {
    STALLED = SHARED_NUMBERS - 2,
    FILE_NODE = 2,
    OLD_INIT_BYTES = 24,
    LONGEST_STALL_SECONDS = 60
};

static int device;

static void reply(const struct fuse_in_header *request, int error, void *body, size_t length)
{
    struct fuse_out_header header = {(uint32_t)(sizeof header + length), -error, request->unique};
    target_needs(writev(device, (struct iovec[]){{&header, sizeof header}, {body, length}}, 2) > 0);
}

static struct fuse_attr attributes_of(uint64_t node)
{
    const uint32_t type = node == FILE_NODE ? S_IFREG : S_IFDIR;
    return (struct fuse_attr){.ino = node, .size = MIB, .mode = type | 0777, .nlink = 1};
}

#define REPLY(request, type, ...) reply(request, 0, &(type){__VA_ARGS__}, sizeof(type))

static void answer(const struct fuse_in_header *request)
{
    const struct fuse_open_in *const opening = (const void *)(request + 1);
    switch (request->opcode) {
    case FUSE_INIT:
        reply(request, 0,
              &(struct fuse_init_out){7, 22, 64 * KIB, FUSE_ASYNC_READ, .max_write = 4096},
              OLD_INIT_BYTES);
        break;
    case FUSE_LOOKUP:
        REPLY(request, struct fuse_entry_out, FILE_NODE, .attr = attributes_of(FILE_NODE));
        break;
    case FUSE_GETATTR:
        REPLY(request, struct fuse_attr_out, .attr = attributes_of(request->nodeid));
        break;
    case FUSE_OPEN:
        REPLY(request, struct fuse_open_out,
              .open_flags = opening->flags & O_RDWR ? FOPEN_DIRECT_IO : 0);
        break;
    case FUSE_READ:
    case FUSE_FORGET:
    case FUSE_BATCH_FORGET:
    case FUSE_INTERRUPT:
        break;
    default:
        reply(request, ENOSYS, NULL, 0);
    }
}

static void serve(void)
{
    const char *const point = format("%s/fuse", scratch_dir());
    device = open("/dev/fuse", O_RDWR);
    target_skips_unless(device >= 0 && mkdir(point, 0755) == 0 && unshare_mounts() &&
                        mount("stall", point, "fuse", 0,
                              format("fd=%d,rootmode=40000,user_id=0,group_id=0", device)) == 0);
    /* A stuck process hangs every ps on the host, so the server must never outlast the test. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(LONGEST_STALL_SECONDS);
    target_ready();
    static uint64_t request[8 * KIB];
    while (read(device, request, sizeof request) > 0)
        if (!shared_numbers[STALLED])
            answer((const void *)request);
}

const char *start_stalling_mount(void)
{
    /* LeakSanitizer waits to stop every thread, even one that is stuck in the kernel. */
    setenv("ASAN_OPTIONS", "exitcode=99:detect_leaks=0", 1);
    return format("/proc/%d/root%s/fuse", start_target(serve), scratch_dir());
}

void stall_the_mount(void)
{
    shared_numbers[STALLED] = true;
}
