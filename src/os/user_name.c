/* The name of the process's user, from the C library. */
#include <errno.h>
#include <pwd.h>
#include <stdlib.h>

#include "os/store.h"
#include "work.h"

enum { USUAL_ENTRY_BYTES = 2048, LARGEST_ENTRY_BYTES = 1 << 20, HEADROOM_BYTES = 64 * 1024 };

static enum state look_up(uid_t uid, const char **name)
{
    struct passwd entry;
    struct passwd *found = NULL;
    int error = ERANGE;
    for (size_t size = USUAL_ENTRY_BYTES; error == ERANGE && size < LARGEST_ENTRY_BYTES;
         size *= 4) {
        char *const strings = buffer_reserve(work_buffer(), size);
        work_enter_call();
        error = getpwuid_r(uid, &entry, strings, size, &found);
        work_leave_call();
    }
    *name = found != NULL ? found->pw_name : "";
    return found != NULL || error == 0 || error == ENOENT ? PRESENT : FAILED;
}

enum state store_user_name(struct snapshot *snapshot)
{
    if (!os_is_live())
        return UNSUPPORTED;
#ifdef __GLIBC__ /* whose look-up crashes if memory runs out inside it; so it runs out here */
    void *volatile const headroom = reallocate(NULL, HEADROOM_BYTES);
    free(headroom);
#endif
    const char *name = NULL;
    if (look_up((uid_t)snapshot->values[PROCESS_UID].integer, &name) != PRESENT)
        return FAILED;
    if (*name == '\0')
        return NONE;
    snapshot->values[PROCESS_USER] = snapshot_text(snapshot, span_of(name));
    return PRESENT;
}
