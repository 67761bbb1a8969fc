/* Rules about whether the process can run at all. */
#include "findings/rule.h"
#include "os/os.h"

static void say_pending_signals(struct inquiry *inquiry)
{
    const struct value pending = inquiry->values[PROCESS_SIGNALS_PENDING];
    if (is_present(pending) && pending.list->count > 0)
        say_field(inquiry, " Signals pending until it runs: {}.", PROCESS_SIGNALS_PENDING);
}

static void say_parent(struct inquiry *inquiry)
{
    say_who(inquiry, inquiry->values[PROCESS_PARENT_NAME], inquiry->values[PROCESS_PPID]);
}

bool check_stopped(struct inquiry *inquiry)
{
    const struct value tracer = inquiry->values[PROCESS_TRACER_PID];
    const struct table *const threads = table_of(inquiry, TABLE_THREADS);
    if (!is_text(inquiry->values[PROCESS_STATE], STATE_STOPPED))
        return false;
    /* Under strace a process stops at every system call, for a moment. */
    if (is_present(tracer) && threads->count > 0 && !is_held(inquiry, threads->rows[0]))
        return false;
    if (is_present(tracer))
        say(inquiry, "Stopped under the debugger with pid {}.", UNIT_NUMBER, tracer);
    else
        say_words(inquiry, "Stopped by a signal; SIGCONT would resume it.");
    say_pending_signals(inquiry);
    return suggest_pstat_on(inquiry, "--tree",
                            is_present(tracer) ? tracer : inquiry->values[PROCESS_PID]);
}

bool check_frozen(struct inquiry *inquiry)
{
    if (!is_positive(inquiry->values[CGROUP_FROZEN]))
        return false;
    say_words(inquiry, "Frozen by the cgroup freezer: it does not run until its cgroup is thawed.");
    say_pending_signals(inquiry);
    return suggest_pstat(inquiry, "--tree=cgroup");
}

bool check_zombie(struct inquiry *inquiry)
{
    if (!is_text(inquiry->values[PROCESS_STATE], STATE_ZOMBIE))
        return false;
    say_words(inquiry, "Zombie: it has ended");
    say_field(inquiry, " with exit code {}", PROCESS_EXIT_CODE);
    say_field(inquiry, " by signal {}", PROCESS_EXIT_SIGNAL);
    say_words(inquiry, ", and its parent ");
    say_parent(inquiry);
    say_words(inquiry, " has not reaped it.");
    return suggest_pstat_on(inquiry, "--all", inquiry->values[PROCESS_PPID]);
}

bool check_zombie_children(struct inquiry *inquiry)
{
    size_t count = 0;
    say_words(inquiry, "Children have ended, and this process has not reaped them: ");
    EACH_ROW (child, table_of(inquiry, TABLE_CHILDREN))
        if (is_text(child[TREE_STATE], STATE_ZOMBIE) &&
            persists(inquiry, TABLE_CHILDREN, child, TREE_STATE, TREE_NAME) &&
            say_item(inquiry, count++))
            say_who(inquiry, child[TREE_NAME], child[TREE_PID]);
    say_rest(inquiry, count);
    say(inquiry, " That is {} in all.", UNIT_NUMBER,
        count > 1 ? unsigned_value(count) : absent(NONE));
    return count > 0 && suggest_pstat(inquiry, "--tree");
}

bool check_main_thread_exited(struct inquiry *inquiry)
{
    if (!is_text(inquiry->values[PROCESS_MAIN_THREAD_STATE], STATE_ZOMBIE) ||
        is_text(inquiry->values[PROCESS_STATE], STATE_ZOMBIE))
        return false;
    say(inquiry, "The main thread has exited, so ps shows a zombie, but other threads live ({}). ",
        UNIT_NUMBER, integer_value(inquiry->values[PROCESS_THREADS].integer - 1));
    say_words(inquiry, "Its parent ");
    say_parent(inquiry);
    say_words(inquiry, " can reap it only when they have ended.");
    return suggest_pstat(inquiry, "--threads");
}

bool check_uninterruptible(struct inquiry *inquiry)
{
    /* The version 1 freezer shows its threads in this state. */
    if (is_positive(inquiry->values[CGROUP_FROZEN]))
        return false;
    size_t count = 0;
    say_words(inquiry, "In an uninterruptible wait, and making no progress: ");
    EACH_ROW (thread, table_of(inquiry, TABLE_THREADS)) {
        if (!is_text(thread[THREAD_STATE], STATE_UNINTERRUPTIBLE) || !is_held(inquiry, thread) ||
            !say_item(inquiry, count++))
            continue;
        say_thread(inquiry, thread);
        say(inquiry, " in {}", UNIT_TEXT, thread[THREAD_WAITS_ON]);
    }
    say_rest(inquiry, count);
    if (os_system == SYSTEM_MACOS)
        return count > 0 && suggest_tool(inquiry, "sudo spindump {} 5");
    return count > 0 && suggest_pstat(inquiry, "--threads");
}

bool check_exe_replaced(struct inquiry *inquiry)
{
    const struct value exe = inquiry->values[PROCESS_EXE];
    /* A program run from memory never had a file. */
    if (!is_positive(inquiry->values[PROCESS_EXE_DELETED]) ||
        (is_present(exe) && span_starts(span_of(exe.text), "/memfd:")))
        return false;
    say_words(inquiry, "It still runs the old binary: ");
    say(inquiry, "{}", UNIT_TEXT, is_present(exe) ? exe : text_value("its executable"));
    const struct value replaced = inquiry->values[PROCESS_EXE_REPLACED];
    say_words(inquiry, !is_present(replaced) ? " was deleted or replaced"
                       : replaced.integer    ? " was replaced"
                                             : " was deleted");
    say_words(inquiry, " after it started.");
    return suggest_pstat(inquiry, "--maps");
}
