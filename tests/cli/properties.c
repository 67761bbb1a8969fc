/* What holds for every field and in every mode. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "support/target.h"
#include "support/terminal.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* All of it fits in a process's name, and is UTF-8, as macOS wants of a file's. */
#define HOSTILE "\033]0;\a\r\n\t\x7f\xC2\x9B\xE2\x80\xAE"

enum { MOST_WORDS = 6 };

static const char *const modes[][MOST_WORDS] = {
    {"--timeout", "30"},
    {"-atfm", "--tree"},
    {"--tree=session"},
    {"-o", "process,cgroup,files", "-a"},
    {"-atfm", "--tree", "-i", "0.01"},
    {"-atfm", "--since", "saved.json"},
    {"-o", "change.cpu,change.seconds,cpu.percent", "--since", "saved.json"},
    {"--compare=ps"},
};

static const char *hostile_program;

static void become_hostile(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "socket" HOSTILE};
    const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    int ends[2];
    target_needs(mkdir("dir" HOSTILE, 0700) == 0 && chdir("dir" HOSTILE) == 0);
    target_needs(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                 listen(listener, 1) == 0 && pipe(ends) == 0);
    target_needs(ftruncate(open(HOSTILE, O_RDWR | O_CREAT, 0600), MIB) == 0 &&
                 unlink(HOSTILE) == 0);
    /* The shell stops itself, so that nothing about it changes. */
    target_ready();
    execl(hostile_program, "sh", "-c", "kill -STOP $$; :", HOSTILE "\xFF\x9B", (char *)NULL);
    _exit(1);
}

static const char *start_hostile(void)
{
    program();
    cr_assert_eq(chdir(scratch_dir()), 0);
    /* A link, since macOS will not run a copy of its own programs. */
    hostile_program = format("%s/%s", scratch_dir(), HOSTILE);
    cr_assert_eq(symlink("/bin/sh", hostile_program), 0);
    const pid_t pid = start_target(become_hostile);
    wait_for_state(pid, 'T');
    return decimal(pid);
}

static void start_threads(void)
{
    start_thread(sleep_forever, NULL);
    start_thread(sleep_forever, NULL);
}

/* A hostile process, one with threads, and a zombie, all saved for --since. */
static const char *start_variety(void)
{
    const char *const hostile = start_hostile();
    const pid_t threaded = start_target(start_threads);
    const pid_t zombie = START("true");
    wait_for_state(zombie, 'Z');
    const char *const pids = format("%s,%d,%d", hostile, threaded, zombie);
    write_scratch("saved.json", PSTAT("-jatfm", pids).out, 0644);
    return pids;
}

static struct result run_mode(const char *form, size_t mode, const char *pids,
                              void (*prepare)(void))
{
    const char *argv[MOST_WORDS + 4] = {program(), form};
    size_t count = 2;
    for (const char *const *word = modes[mode]; *word != NULL; word++)
        argv[count++] = *word;
    argv[count] = pids;
    const struct result result = run_command(prepare, argv);
    cr_assert(result.status <= 1 && result.out[0] != '\0', "mode %zu: %s", mode, result.err);
    return result;
}

static const char *json_of_every_mode(void)
{
    const char *const pids = start_variety();
    const bool is_root = geteuid() == 0;
    const char *lines = "";
    for (size_t mode = 0; mode < COUNT_OF(modes); mode++)
        lines = format("%s%s", lines, run_mode("--json", mode, pids, NULL).out);
    if (!is_root)
        return lines;
    require_root();
    return format("%s%s", lines, run_mode("--json", 4, pids, as_other_user).out);
}

/* These move even while the process is stopped. */
static bool moves_by_itself(const char *key)
{
    return strncmp(key, "host.", 5) == 0 || strncmp(key, "cgroup.", 7) == 0 ||
           contains(" origin.uptime_seconds process.elapsed_seconds process.started_at "
                    "cpu.lifetime_percent memory.pss_bytes memory.uss_bytes memory.oom_score ",
                    format(" %s ", key));
}

static const char *dump(const json_t *json)
{
    return json != NULL ? json_dumps(json, JSON_ENCODE_ANY) : "missing";
}

Test(properties, a_field_asked_for_alone_equals_that_of_the_full_report)
{
    const char *const pid = start_hostile();
    json_t *const full = REPORT("--all", pid);
    size_t compared = 0;
    const char *line = PSTAT("--list-fields").out;
    while ((line = strchr(line, '\n')) != NULL) {
        line++;
        const char *const key = format("%.*s", (int)strcspn(line, "\t "), line);
        const json_t *const expected = contains(key, ".") ? json_at(full, key) : NULL;
        if (expected == NULL || strncmp(key, "findings.", 9) == 0 ||
            strcmp(key, "origin.threads") == 0)
            continue;
        json_t *const alone = REPORT("-o", key, pid);
        const json_t *const value = json_at(alone, key);
        cr_expect(value != NULL && (moves_by_itself(key) ? value->type == expected->type
                                                         : json_equal(value, expected)),
                  "%s is %s alone, and %s in all", key, dump(value), dump(expected));
        if (json_is_null(value) && json_is_null(expected))
            cr_expect_str_eq(reason_at(alone, key), reason_at(full, key), "%s", key);
        compared++;
    }
    cr_assert_gt(compared, 100);
}

/* Returns the number of nulls. Arrays are skipped: in a row, null may mean "does not apply". */
static size_t expect_reasons(json_t *report, json_t *object, const char *prefix)
{
    size_t nulls = 0;
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        if (json_is_null(value))
            nulls += reason_at(report, format("%s%s", prefix, name)) != NULL;
        else if (!contains(name, "_total"))
            nulls += expect_reasons(report, value, format("%s%s.", prefix, name));
    }
    return nulls;
}

Test(properties, every_null_has_a_reason_and_every_reason_a_null)
{
    for (const char *line = json_of_every_mode(); *line != '\0'; line = strchr(line, '\n') + 1) {
        json_t *const report = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);
        cr_assert_not_null(report);
        cr_assert_eq(expect_reasons(report, report, ""),
                     json_object_size(json_at(report, "absent")));
    }
}

Test(properties, no_control_character_reaches_the_terminal)
{
    const char *const pids = start_variety();
    for (size_t i = 0; i < 2 * COUNT_OF(modes); i++) {
        const size_t mode = i / 2;
        const struct result result = run_mode(i % 2 ? "--json" : "--color=never", mode, pids, NULL);
        const bool has_tabs = i % 2 == 0 && strcmp(modes[mode][0], "-o") == 0;
        cr_expect(is_harmless(result.out, strlen(result.out), has_tabs ? "\n\t" : "\n") &&
                      is_harmless(result.err, strlen(result.err), "\n"),
                  "run %zu", i);
    }
    cr_assert(contains(PSTAT(pids).out, "\\x1b]0;"), "the hostile text was never shown");
}

Test(properties, a_message_that_quotes_an_argument_is_one_harmless_line)
{
    static const char *const options[] = {"",          "-",          "--",        "-o",
                                          "-i",        "--tree=",    "--color=",  "--since=",
                                          "--procfs=", "--timeout=", "--compare="};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *const message =
            PSTAT(format("%s%s", options[i], HOSTILE "\xFF"), decimal(getpid())).err;
        cr_expect(*message != '\0' && is_harmless(message, strlen(message) - 1, ""), "%s",
                  options[i]);
    }
}

/* With a key that the schema does not declare counted as an error, and a bad report as a check. */
static const char validator[] =
    "import json, sys, jsonschema\n"
    "def close(node):\n"
    "    if 'properties' in node: node.setdefault('additionalProperties', False)\n"
    "    return node\n"
    "schema = json.load(open('schema.json'), object_hook=close)\n"
    "kind = jsonschema.validators.validator_for(schema)\n"
    "kind.check_schema(schema)\n"
    "reports = [json.loads(line) for line in open('reports.json')]\n"
    "for report in reports:\n"
    "    for error in kind(schema).iter_errors(report):\n"
    "        sys.exit('%s: %.500s' % (list(error.path), error.message))\n"
    "assert not kind(schema).is_valid(dict(reports[0], memory={'rss_bytes': '1'}))\n";

Test(properties, every_json_output_is_valid_against_the_schema)
{
    const char *python = "python3";
    if (COMMAND(python, "-c", "import jsonschema").status != 0 &&
        COMMAND(python = "/usr/bin/python3", "-c", "import jsonschema").status != 0)
        cr_skip_test("needs python3 with jsonschema");
    write_scratch("reports.json", json_of_every_mode(), 0644);
    write_scratch("schema.json", PSTAT("--schema").out, 0644);
    const struct result result = COMMAND(python, "-c", validator);
    cr_assert_eq(result.status, 0, "%s", result.err);
}
