#include "compare/compare.h"

#include <errno.h>

#include "change.h"
#include "collect.h"
#include "compare/judge.h"
#include "compare/spawn.h"
#include "options.h"
#include "units.h"

enum { MOST_WORDS = 96, LONGEST_NOTE = 200 };

static const struct tool *const tools[] = {
#define TOOL(id) &(id),
#include "compare/tools.def"
};

/* One tool's part in a comparison. */
struct trial {
    const struct tool *tool;
    struct tool_result *result;
    size_t command;
    bool to_run;
    struct claims claims;
};

struct session {
    const struct options *options;
    const struct snapshot *subject;
    struct arena *arena;
    struct trial trials[MOST_TOOLS];
    size_t count;
};

uint64_t tools_named(const struct span *name)
{
    uint64_t found = 0;
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (tools[i]->system == os_system && (name == NULL || span_is(*name, tools[i]->name)))
            found |= BIT(i);
    return found;
}

const char *tool_names(struct arena *arena)
{
    struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (tools[i]->system == os_system)
            buffer_printf(&names, "%s%s", names.length > 0 ? ", " : "", tools[i]->name);
    return buffer_finish(&names, arena);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"match", "explained", "moving", "mismatch"};
    return names[verdict];
}

static size_t count_rows(const struct tool_result *tool, enum verdict verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < tool->row_count; i++)
        count += verdict == VERDICTS || tool->rows[i].verdict == verdict;
    return count;
}

size_t comparison_count(const struct comparison *comparison, enum verdict verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < comparison->tool_count; i++)
        count += count_rows(&comparison->tools[i], verdict);
    return count;
}

static const char *command_line(const struct session *session, const struct trial *trial)
{
    const struct command *const command = &trial->tool->commands[trial->command];
    struct buffer line = {0};
    buffer_add(&line, trial->tool->name);
    struct span words = span_of(command->arguments);
    for (struct span word; (word = span_take_word(&words)).length > 0;) {
        if (span_is(word, "{}"))
            buffer_printf(&line, " %d", session->subject->pid);
        else if (!span_is(word, "-o{}"))
            buffer_printf(&line, " %.*s", (int)word.length, word.at);
        else
            for (const struct column *column = command->columns; column->read != NULL; column++)
                buffer_printf(&line, " -o %s=", column->keyword);
    }
    return buffer_finish(&line, session->arena);
}

static char **split_words(struct arena *arena, const char *line)
{
    char **const argv = arena_allocate(arena, (MOST_WORDS + 1) * sizeof *argv);
    struct span words = span_of(line);
    struct span word;
    for (size_t i = 0; i < MOST_WORDS && (word = span_take_word(&words)).length > 0; i++)
        argv[i] = arena_copy(arena, word.at, word.length);
    return argv;
}

/* Not from standard output on Linux: pmap's command line there may run into the environment. */
static const char *complaint_of(const struct session *session, struct child *child)
{
    struct span errors = span_trim(buffer_span(&child->streams[1]));
    if (errors.length == 0 && os_system == SYSTEM_MACOS)
        errors = span_trim(buffer_span(&child->streams[0]));
    const struct span line = span_trim(span_take_until(&errors, '\n'));
    return arena_printf(session->arena, "exit status %d%s%.*s", child->status,
                        line.length > 0 ? ": " : "",
                        line.length < LONGEST_NOTE ? (int)line.length : LONGEST_NOTE, line.at);
}

static void conclude(struct tool_result *result, const char *status, const char *note)
{
    result->status = status;
    result->note = note;
}

/* Returns whether the tool's next command is worth a try. */
static bool take_output(const struct session *session, struct trial *trial, struct child *child)
{
    const struct command *const command = &trial->tool->commands[trial->command];
    struct tool_result *const result = trial->result;
    trial->claims = (struct claims){.arena = session->arena, .pid = session->subject->pid};
    if (child->end == CHILD_EXITED && child->status == 0 &&
        command->parse(command, buffer_span(&child->streams[0]), &trial->claims)) {
        conclude(result, "ok", NULL);
        return false;
    }
    trial->claims.count = 0;
    if (child->end == CHILD_MISSING)
        conclude(result, child->status == ENOENT ? "missing" : "refused",
                 child->status == ENOENT ? "not found on PATH" : strerror(child->status));
    else if (child->end == CHILD_TIMED_OUT)
        conclude(result, "timeout", "it did not finish in time, and was killed");
    else if (child->end == CHILD_FLOODED)
        conclude(result, "unparsable", "it printed without end, and was killed");
    else if (child->status == 0)
        conclude(result, "unparsable", "its output has no figures of this process in a known form");
    else
        conclude(result, "refused", complaint_of(session, child));
    return child->end == CHILD_EXITED && child->status != 0 && trial->command + 1 < MOST_COMMANDS &&
           command[1].arguments != NULL;
}

static void run_tools(struct session *session)
{
    struct trial *waiting[MOST_TOOLS];
    struct tool_result first_refusals[MOST_TOOLS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < session->count; i++)
        if (session->trials[i].to_run)
            waiting[count++] = &session->trials[i];
    while (count > 0) {
        struct child children[MOST_TOOLS] = {0};
        for (size_t i = 0; i < count; i++) {
            waiting[i]->result->command = command_line(session, waiting[i]);
            children[i].argv = split_words(session->arena, waiting[i]->result->command);
            children[i].time_allowed =
                waiting[i]->tool->deadline_seconds * SECOND + session->options->timeout;
        }
        run_children(children, count);
        size_t again = 0;
        for (size_t i = 0; i < count; i++) {
            struct trial *const trial = waiting[i];
            struct tool_result *const first = &first_refusals[trial - session->trials];
            if (take_output(session, trial, &children[i])) {
                if (first->name == NULL)
                    *first = *trial->result;
                trial->command++;
                waiting[again++] = trial;
            } else if (trial->result->note != NULL && first->name != NULL) {
                *trial->result = *first; /* the usual make's complaint says the most */
            }
            buffer_free(&children[i].streams[0]);
            buffer_free(&children[i].streams[1]);
        }
        count = again;
    }
}

static void judge_trial(const struct session *session, struct trial *trial,
                        const struct snapshot readings[2])
{
    const struct options *const options = session->options;
    struct tool_result *const result = trial->result;
    result->rows = arena_allocate(session->arena, trial->claims.count * sizeof *result->rows);
    result->row_count = 0;
    for (const struct claim *claim = trial->claims.items;
         claim < trial->claims.items + trial->claims.count; claim++) {
        struct verdict_row row;
        if ((options->column_count > 0 && !options->shown[claim->field]) ||
            !judge(claim, &readings[0], &readings[1], &row))
            continue;
        row.before = value_copy(session->arena, fields[row.field].unit, row.before);
        row.after = value_copy(session->arena, fields[row.field].unit, row.after);
        result->rows[result->row_count++] = row;
    }
    trial->to_run = count_rows(result, MISMATCH) > 0;
}

static void plan_comparison(const struct session *session, bool is_repeat, struct plan *plan)
{
    plan_add_origin(plan);
    plan_add_judging(plan, is_repeat);
    for (size_t i = 0; i < session->count; i++) {
        const struct column *column = session->trials[i].tool->commands[0].columns;
        for (; column != NULL && column->read != NULL; column++)
            plan_add_field(plan, column->field);
    }
}

static bool is_subject(const struct session *session, const struct snapshot *reading)
{
    return reading->failure == NULL && kinship_of(session->subject, reading) == SAME_PROGRAM;
}

static void run_round(struct session *session, bool is_repeat)
{
    struct plan plan = {0};
    plan_comparison(session, is_repeat, &plan);
    struct snapshot readings[2] = {{.pid = session->subject->pid}, {.pid = session->subject->pid}};
    collect(&plan, &readings[0], 1);
    run_tools(session);
    collect(&plan, &readings[1], 1);
    const bool same = is_subject(session, &readings[0]) && is_subject(session, &readings[1]);
    for (struct trial *trial = session->trials; trial < session->trials + session->count; trial++) {
        if (!trial->to_run)
            continue;
        if (!same) {
            trial->claims.count = 0;
            conclude(trial->result, "gone", "the process exited or called exec meanwhile");
        }
        judge_trial(session, trial, readings);
    }
    snapshot_clear(&readings[0]);
    snapshot_clear(&readings[1]);
}

void compare(struct comparison *comparison, const struct snapshot *subject,
             const struct options *options)
{
    struct session session = {.options = options, .subject = subject, .arena = &comparison->arena};
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        if (!(options->tools & BIT(i)))
            continue;
        struct tool_result *const result = &comparison->tools[comparison->tool_count++];
        result->name = tools[i]->name;
        session.trials[session.count++] = (struct trial){tools[i], result, .to_run = true};
    }
    run_round(&session, false);
    if (comparison_count(comparison, MISMATCH) > 0)
        run_round(&session, true);
}
