#include "support/run.h"

#include <fcntl.h>
#include <ftw.h>
#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { HANG_SECONDS = 120, SANITIZER_STATUS = 99 };

static char scratch[] = "/tmp/pstat-test-XXXXXX";
static pid_t scratch_owner;

/* Keeps a block reachable, so that LeakSanitizer does not report it. */
static void *keep(void *block)
{
    static void **kept;
    static size_t count;
    cr_assert_not_null(block);
    void **const grown = realloc(kept, (count + 1) * sizeof *kept);
    cr_assert_not_null(grown);
    kept = grown;
    return kept[count++] = block;
}

const char *format(const char *pattern, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    const int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    cr_assert_geq(length, 0);
    return keep(text);
}

const char *decimal(int64_t number)
{
    return format("%lld", (long long)number);
}

bool contains(const char *text, const char *part)
{
    return strstr(text, part) != NULL;
}

void sleep_seconds(double seconds)
{
    const time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    remove(path);
    return 0;
}

static void remove_scratch(void)
{
    if (getpid() == scratch_owner)
        nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

const char *scratch_dir(void)
{
    static const char *resolved; /* /tmp is a link on macOS */
    if (scratch_owner == 0) {
        cr_assert_not_null(mkdtemp(scratch));
        cr_assert_eq(chmod(scratch, 01777), 0);
        scratch_owner = getpid();
        resolved = keep(realpath(scratch, NULL));
        atexit(remove_scratch);
    }
    return resolved;
}

const char *write_scratch(const char *name, const char *text, mode_t mode)
{
    const char *const path = format("%s/%s", scratch_dir(), name);
    FILE *const file = fopen(path, "w");
    cr_assert_not_null(file, "cannot write %s", path);
    fputs(text, file);
    cr_assert_eq(fclose(file), 0);
    cr_assert_eq(chmod(path, mode), 0);
    return path;
}

static const char *read_and_close(FILE *file)
{
    char *text = NULL;
    size_t length = 0;
    FILE *const copy = open_memstream(&text, &length);
    char chunk[4096];
    for (size_t got; (got = fread(chunk, 1, sizeof chunk, file)) > 0;)
        fwrite(chunk, 1, got, copy);
    fclose(copy);
    fclose(file);
    return keep(text);
}

const char *read_text(const char *path)
{
    FILE *const file = fopen(path, "r");
    return file != NULL ? read_and_close(file) : NULL;
}

static const char *program_path;

const char *program(void)
{
    const char *const path = getenv("PSTAT");
    if (program_path == NULL)
        program_path = keep(realpath(path != NULL ? path : "./pstat", NULL));
    return program_path;
}

void require_root(void)
{
    if (geteuid() != 0)
        cr_skip_test("needs root");
    /* The checkout may be closed to the other user. */
    const char *const copy = format("%s/pstat", scratch_dir());
    if (strcmp(program(), copy) != 0)
        cr_assert(COMMAND("cp", program(), copy).status == 0 && chmod(copy, 0755) == 0);
    program_path = copy;
}

void as_other_user(void)
{
    if (chdir("/") != 0 || setgroups(0, NULL) != 0 || setgid(OTHER_USER) != 0 ||
        setuid(OTHER_USER) != 0)
        _exit(126);
}

void require_program(const char *name)
{
    if (COMMAND("sh", "-c", "command -v \"$0\"", name).status != 0)
        cr_skip_test("needs %s", name);
}

struct result run_command(void (*prepare)(void), const char *const argv[])
{
    FILE *const out = tmpfile();
    FILE *const err = tmpfile();
    cr_assert(out != NULL && err != NULL);
    const pid_t child = fork();
    cr_assert_geq(child, 0);
    if (child == 0) {
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
        dup2(fileno(out), STDOUT_FILENO);
        dup2(fileno(err), STDERR_FILENO);
        setenv("ASAN_OPTIONS", "exitcode=99", 0);
        setenv("UBSAN_OPTIONS", "exitcode=99", 0);
        if (prepare != NULL)
            prepare();
        alarm(HANG_SECONDS);
        execvp(argv[0], (char *const *)argv);
        _exit(127);
    }
    int status = 0;
    cr_assert_eq(waitpid(child, &status, 0), child);
    rewind(out);
    rewind(err);
    const struct result result = {WIFSIGNALED(status) ? 128 + WTERMSIG(status)
                                                      : WEXITSTATUS(status),
                                  read_and_close(out), read_and_close(err)};
    cr_assert_neq(result.status, 128 + SIGALRM, "%s hung", argv[0]);
    cr_assert_neq(result.status, SANITIZER_STATUS, "%s", result.err);
    return result;
}

json_t *json_of(struct result result)
{
    cr_assert_eq(result.status, 0, "exit %d: %s", result.status, result.err);
    json_error_t error;
    json_t *const json = json_loads(result.out, JSON_REJECT_DUPLICATES, &error);
    cr_assert_not_null(json, "%s in: %.2000s", error.text, result.out);
    return keep(json);
}

json_t *json_at(json_t *json, const char *path)
{
    while (json != NULL && *path != '\0') {
        const size_t length = strcspn(path, ".");
        json = json_is_array(json) ? json_array_get(json, strtoul(path, NULL, 10))
                                   : json_object_getn(json, path, length);
        path += length + (path[length] == '.');
    }
    return json;
}

static const char *shown(const json_t *json)
{
    return json != NULL ? keep(json_dumps(json, JSON_ENCODE_ANY | JSON_COMPACT)) : "missing";
}

int64_t integer_at(json_t *json, const char *path)
{
    const json_t *const value = json_at(json, path);
    cr_assert(json_is_integer(value), "%s is %s", path, shown(value));
    return json_integer_value(value);
}

double number_at(json_t *json, const char *path)
{
    const json_t *const value = json_at(json, path);
    cr_assert(json_is_number(value), "%s is %s", path, shown(value));
    return json_number_value(value);
}

const char *text_at(json_t *json, const char *path)
{
    const json_t *const value = json_at(json, path);
    cr_assert(json_is_string(value), "%s is %s", path, shown(value));
    return json_string_value(value);
}

bool flag_at(json_t *json, const char *path)
{
    const json_t *const value = json_at(json, path);
    cr_assert(json_is_boolean(value), "%s is %s", path, shown(value));
    return json_is_true(value);
}

const char *reason_at(json_t *json, const char *key)
{
    cr_assert(json_is_null(json_at(json, key)), "%s is %s", key, shown(json_at(json, key)));
    const json_t *const reason = json_object_get(json_object_get(json, "absent"), key);
    cr_assert(json_is_string(reason), "%s has no reason", key);
    return json_string_value(reason);
}

json_t *row_with(json_t *json, const char *path, const char *column, const char *value)
{
    const json_t *const rows = json_at(json, path);
    cr_assert(json_is_array(rows), "%s is %s", path, shown(rows));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *const row = json_array_get(rows, i);
        const json_t *const cell = json_object_get(row, column);
        if (strcmp(json_is_string(cell) ? json_string_value(cell) : shown(cell), value) == 0)
            return row;
    }
    return NULL;
}

json_t *finding(json_t *report, const char *id)
{
    return row_with(report, "findings", "id", id);
}
