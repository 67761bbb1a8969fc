/* Rules about descriptors, pipes and listeners. */
#include "findings/rule.h"
#include "units.h"

#define MUCH_DELETED (64 * MIB)
#define FEW_FREE_PERCENT 10
#define FULL_BACKLOG_PERCENT 75

bool check_fds_near_limit(struct inquiry *inquiry)
{
    const struct value *const values = inquiry->values;
    const int64_t limit = values[FILES_LIMIT].integer;
    const int64_t unused =
        integer_or(values[FILES_FREE],
                   integer_or(difference_of(values[FILES_LIMIT], values[FILES_OPEN]), limit));
    if (100 * (double)unused > FEW_FREE_PERCENT * (double)limit)
        return false;
    say(inquiry, unused > 0 ? "Few free descriptors ({})" : "No free descriptors", UNIT_NUMBER,
        integer_value(unused));
    say_field(inquiry, ": {} open,", FILES_OPEN);
    say_field(inquiry, " limit {}.", FILES_LIMIT);
    return suggest_pstat(inquiry, "--fds");
}

static bool is_same_file(const struct value *left, const struct value *right)
{
    return left[FD_INODE].integer == right[FD_INODE].integer &&
           left[FD_DEVICE].integer == right[FD_DEVICE].integer;
}

static const struct value *largest_deleted(const struct table *fds,
                                           const struct value *const *named, size_t named_count)
{
    const struct value *largest = NULL;
    EACH_ROW (row, fds) {
        bool is_new = is_positive(row[FD_HELD]);
        for (size_t i = 0; i < named_count && is_new; i++)
            is_new = !is_same_file(row, named[i]);
        if (is_new && (largest == NULL || row[FD_HELD].integer > largest[FD_HELD].integer))
            largest = row;
    }
    return largest;
}

bool check_deleted_files(struct inquiry *inquiry)
{
    if (inquiry->values[FILES_DELETED].integer < MUCH_DELETED)
        return false;
    say_field(inquiry, "Deleted files that it keeps open hold {}. Largest: ", FILES_DELETED);
    const struct value *named[MOST_NAMED];
    for (size_t i = 0; i < MOST_NAMED; i++) {
        if ((named[i] = largest_deleted(table_of(inquiry, TABLE_FDS), named, i)) == NULL)
            break;
        say_item(inquiry, i);
        say(inquiry, "fd {}", UNIT_NUMBER, named[i][FD_NUMBER]);
        say(inquiry, " with {}", UNIT_BYTES, named[i][FD_HELD]);
        say(inquiry, " in {}", UNIT_TEXT, named[i][FD_PATH]);
    }
    say_words(inquiry, ".");
    return suggest_pstat(inquiry, "--fds");
}

/* Returns the reader's PID, if it is known. */
static struct value say_pipe(struct inquiry *inquiry, int64_t fd)
{
    say(inquiry, fd >= 0 ? "fd {}" : "a pipe", UNIT_NUMBER, integer_value(fd));
    EACH_ROW (row, table_of(inquiry, TABLE_FDS)) {
        if (row[FD_NUMBER].integer != fd)
            continue;
        say_words(inquiry, is_present(row[FD_PEER_PID]) ? ", which should be read by "
                                                        : ", whose reader is not visible");
        say_who(inquiry, row[FD_PEER_NAME], row[FD_PEER_PID]);
        return row[FD_PEER_PID];
    }
    return absent(NONE);
}

bool check_blocked_on_pipe(struct inquiry *inquiry)
{
    struct value reader = absent(NONE);
    size_t count = 0;
    EACH_ROW (thread, table_of(inquiry, TABLE_THREADS)) {
        if (!is_present(thread[THREAD_PIPE_FD]) || !is_held(inquiry, thread) ||
            !say_item(inquiry, count++))
            continue;
        say_words(inquiry, count == 1 ? "Blocked on a full pipe: " : "");
        say_thread(inquiry, thread);
        say_words(inquiry, " is writing to ");
        reader = say_pipe(inquiry, thread[THREAD_PIPE_FD].integer);
    }
    /* macOS shows the pipe, but not who waits on it. */
    EACH_ROW (row, table_of(inquiry, TABLE_FDS)) {
        if (!is_positive(row[FD_PIPE_FULL]) ||
            !persists(inquiry, TABLE_FDS, row, FD_SEND_QUEUE, FD_INODE) ||
            !say_item(inquiry, count++))
            continue;
        say_words(inquiry, count == 1 ? "A pipe that it writes to is full: " : "");
        reader = say_pipe(inquiry, row[FD_NUMBER].integer);
    }
    say_rest(inquiry, count);
    return count > 0 && (is_present(reader) ? suggest_pstat_on(inquiry, "--threads", reader)
                                            : suggest_pstat(inquiry, "--fds"));
}

bool check_listen_backlog(struct inquiry *inquiry)
{
    size_t count = 0;
    say_words(inquiry, "Connections are waiting to be accepted: ");
    EACH_ROW (row, table_of(inquiry, TABLE_FDS)) {
        if (!is_positive(row[FD_WAITING]) || !is_present(row[FD_BACKLOG]) ||
            100 * row[FD_WAITING].integer < FULL_BACKLOG_PERCENT * row[FD_BACKLOG].integer ||
            !say_item(inquiry, count++))
            continue;
        say(inquiry, "{}", UNIT_NUMBER, row[FD_WAITING]);
        say(inquiry, " against a backlog of {}", UNIT_NUMBER, row[FD_BACKLOG]);
        say(inquiry, " on {}", UNIT_TEXT, row[FD_LOCAL]);
        say(inquiry, " (fd {})", UNIT_NUMBER, row[FD_NUMBER]);
    }
    say_rest(inquiry, count);
    return count > 0 && suggest_pstat(inquiry, "--threads -i 1");
}
