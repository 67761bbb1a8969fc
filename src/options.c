#include "options.h"

#include <getopt.h>

#include "compare/compare.h"
#include "output/escape.h"
#include "selection.h"
#include "units.h"

#define LONGEST_WAIT_SECONDS (7 * 86400)

enum long_option {
    OPTION_TREE = 256,
    OPTION_SINCE,
    OPTION_PROCFS,
    OPTION_TIMEOUT,
    OPTION_COLOR,
    OPTION_LIST_FIELDS,
    OPTION_SCHEMA,
};

static const struct {
    int letter;
    /* An argument in brackets is optional, and only the long form takes it. */
    const char *name, *argument, *help;
} table[] = {
    {'j', "json", "", "one JSON object per process and line"},
    {'o', "output", " FIELD,...", "only these fields or sections, as bare values"},
    {'a', "all", "", "every field, the costly ones too"},
    {'t', "threads", "", "add the table of threads"},
    {'f', "fds", "", "add the table of descriptors"},
    {'m', "maps", "", "add the table of mapped memory"},
    {OPTION_TREE, "tree", "[=KIND]", "add the family: parent, session or cgroup"},
    {'i', "interval", " SECONDS", "read twice, and add rates and changes"},
    {OPTION_SINCE, "since", " FILE", "the same, against a saved --json (- is stdin)"},
    {'c', "compare", "[=TOOL,...]", "check the figures against the system's tools"},
    {OPTION_PROCFS, "procfs", " DIR", "read this /proc, or a saved copy (Linux)"},
    {OPTION_TIMEOUT, "timeout", " SECONDS", "how long one read may stall (default 1)"},
    {OPTION_COLOR, "color", " WHEN", "auto, always or never"},
    {OPTION_LIST_FIELDS, "list-fields", "", "list each field's key, unit, source and meaning"},
    {OPTION_SCHEMA, "schema", "", "print the JSON Schema of --json"},
    {'h', "help", "", "print this help"},
    {'V', "version", "", "print the version"},
};

void print_help(struct buffer *out)
{
    buffer_add(out, "usage: pstat [options] PID...\n\nA diagnostic snapshot of each process.\n\n");
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const int padding = 20 - (int)strlen(table[i].name);
        if (table[i].letter < OPTION_TREE)
            buffer_printf(out, "  -%c, ", table[i].letter);
        else
            buffer_add(out, "      ");
        buffer_printf(out, "--%s%-*s %s\n", table[i].name, padding, table[i].argument,
                      table[i].help);
    }
    buffer_add(out, "\nIn an incident, start with: pstat -a -i 1 PID\n"
                    "Exit status: 0 reported, 1 not reported, 2 usage, 3 --compare mismatch.\n");
}

static bool parse_seconds(const char *option, const char *argument, int64_t *nanoseconds)
{
    struct span text = span_trim(span_of(argument));
    span_take_suffix(&text, "s");
    double seconds = 0;
    if (span_real(text, &seconds) && seconds <= LONGEST_WAIT_SECONDS &&
        (*nanoseconds = nearest_integer(seconds * 1e9)) > 0)
        return true;
    complain("--%s takes seconds, above 0 and up to %d, such as 2 or 0.5: not '%.40s'", option,
             LONGEST_WAIT_SECONDS, argument);
    return false;
}

static bool parse_choice(const char *option, const char *argument, const char *const choices[3],
                         unsigned *choice)
{
    for (*choice = 0; *choice < 3; ++*choice)
        if (strcmp(argument, choices[*choice]) == 0)
            return true;
    complain("--%s takes %s, %s or %s: not '%.40s'", option, choices[0], choices[1], choices[2],
             argument);
    return false;
}

static bool parse_tools(struct options *options, const char *argument)
{
    struct span rest = span_of(argument != NULL ? argument : "");
    struct span name = span_take_item(&rest);
    do {
        const uint64_t found = tools_named(argument != NULL ? &name : NULL);
        if (found == 0) {
            complain("--compare takes %s: not '%.*s'", tool_names(&options->arena),
                     (int)name.length, name.at);
            return false;
        }
        options->tools |= found;
    } while ((name = span_take_item(&rest)).length > 0);
    return true;
}

static const char *const family_kinds[] = {"parent", "session", "cgroup"};

static bool apply(struct options *options, int option, const char *argument, struct buffer *keys)
{
    static const char *const colors[] = {"auto", "always", "never"};
    unsigned choice = 0;
    bool valid = true;
    switch (option) {
    case 'j':
        options->json = true;
        break;
    case 'o':
        buffer_add(keys, argument);
        buffer_add(keys, ",");
        break;
    case 'a':
        options->all = true;
        break;
    case 't':
        options->tables[TABLE_THREADS] = true;
        break;
    case 'f':
        options->tables[TABLE_FDS] = true;
        break;
    case 'm':
        options->tables[TABLE_MAPS] = options->tables[TABLE_MAPS_TOTAL] = true;
        break;
    case OPTION_TREE:
        options->tables[TABLE_TREE] = options->tables[TABLE_TREE_TOTAL] = true;
        valid = argument == NULL || parse_choice("tree", argument, family_kinds, &choice);
        options->family = (enum family_kind)choice;
        break;
    case 'i':
        return parse_seconds("interval", argument, &options->interval);
    case OPTION_SINCE:
        options->since = argument;
        break;
    case 'c':
        return parse_tools(options, argument);
    case OPTION_PROCFS:
        options->procfs = argument;
        break;
    case OPTION_TIMEOUT:
        return parse_seconds("timeout", argument, &options->timeout);
    case OPTION_COLOR:
        valid = parse_choice("color", argument, colors, &choice);
        options->color = (enum color)choice;
        break;
    default:
        options->action = option == 'h'             ? ACTION_HELP
                          : option == 'V'           ? ACTION_VERSION
                          : option == OPTION_SCHEMA ? ACTION_SCHEMA
                                                    : ACTION_LIST_FIELDS;
    }
    return valid;
}

static void complain_of_option(int problem, const char *word)
{
    if (problem == ':')
        complain("%.60s needs an argument; see pstat --help", word);
    else if (optopt >= '0' && optopt <= '9')
        complain("a PID cannot be negative");
    else if (optopt > ' ' && optopt < OPTION_TREE && !span_starts(span_of(word), "--"))
        complain("unknown option -%c; see pstat --help", optopt);
    else
        complain("unknown or misused option %.60s; see pstat --help", word);
}

static bool parse_flags(struct options *options, int argc, char **argv, struct buffer *keys)
{
    struct option long_options[COUNT_OF(table) + 1] = {0};
    char letters[2 * COUNT_OF(table) + 2] = ":";
    char *end = letters + 1;
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const char form = table[i].argument[0];
        const int takes = form == ' ' ? required_argument : form ? optional_argument : no_argument;
        long_options[i] = (struct option){table[i].name, takes, NULL, table[i].letter};
        if (table[i].letter < OPTION_TREE)
            *end++ = (char)table[i].letter;
        if (table[i].letter < OPTION_TREE && takes == required_argument)
            *end++ = ':';
    }
    opterr = 0;
    for (;;) {
        optarg = NULL;
        const int first_unread = optind;
        const int option = getopt_long(argc, argv, letters, long_options, NULL);
        if (option == -1)
            return true;
        if (option == '?' || option == ':') {
            /* In the middle of a word such as -Zj, optind has not yet moved past it. */
            const int last_read = optind > first_unread ? optind - 1 : optind;
            complain_of_option(option, argv[last_read < argc ? last_read : argc - 1]);
            return false;
        }
        if (!apply(options, option, optarg, keys))
            return false;
    }
}

static void complain_of_pid(struct span word)
{
    const int length = word.length < 40 ? (int)word.length : 40;
    for (size_t i = 0; i < COUNT_OF(family_kinds); i++) {
        if (span_is(word, family_kinds[i])) {
            complain("'%s' is not a PID; did you mean --tree=%s?", family_kinds[i],
                     family_kinds[i]);
            return;
        }
    }
    if (tools_named(&word) != 0)
        complain("'%.*s' is not a PID; did you mean --compare=%.*s?", length, word.at, length,
                 word.at);
    else
        complain("'%.*s' is not a PID, which is a decimal number up to %d; to go by name, use "
                 "\"$(pgrep NAME)\"",
                 length, word.at, INT32_MAX);
}

static bool parse_pids(struct options *options, char *const *arguments, size_t count)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most += strlen(arguments[i]) / 2 + 1;
    options->pids = arena_allocate(&options->arena, most * sizeof *options->pids);
    for (size_t i = 0; i < count; i++) {
        struct span rest = span_of(arguments[i]);
        for (struct span word; (word = span_take_item(&rest)).length > 0;) {
            uint64_t pid = 0;
            if (!span_unsigned(word, 10, &pid) || pid > INT32_MAX) {
                complain_of_pid(word);
                return false;
            }
            options->pids[options->pid_count++] = (int32_t)pid;
        }
    }
    if (options->pid_count == 0)
        complain("no PID given; usage: pstat [options] PID...");
    return options->pid_count > 0;
}

static const char *conflict_in(const struct options *options)
{
    if (options->interval > 0 && options->since != NULL)
        return "--interval and --since each give the earlier reading; use one of them";
    if (options->procfs != NULL && os_system != SYSTEM_LINUX)
        return "--procfs is for Linux";
    if (options->procfs != NULL && options->tools != 0)
        return "--compare cannot go with --procfs: the other tools would read another /proc";
    return NULL;
}

bool options_parse(struct options *options, int argc, char **argv)
{
    *options = (struct options){.timeout = SECOND, .tables[TABLE_FINDINGS] = true};
    struct buffer keys = {0};
    bool valid = parse_flags(options, argc, argv, &keys);
    if (valid && options->action == ACTION_REPORT) {
        const char *const conflict = conflict_in(options);
        if (conflict != NULL)
            complain("%s", conflict);
        valid = conflict == NULL &&
                select_fields(options, (struct span){keys.bytes, keys.length}) &&
                parse_pids(options, argv + optind, (size_t)(argc - optind));
    }
    buffer_free(&keys);
    return valid;
}
