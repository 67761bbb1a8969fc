/* Running the program under test, and reading what it printed. */
#pragma once

#include <criterion/criterion.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)

/* A test is a process of its own, so nothing here is ever freed. */
struct result {
    /* The exit status, or 128 plus the signal. */
    int status;
    const char *out, *err;
};

/* The absolute path of $PSTAT, or else of ./pstat. */
const char *program(void);
/* Runs `argv`, after `prepare` (if not NULL) in the child. Fails the test if it hangs. */
struct result run_command(void (*prepare)(void), const char *const argv[]);

#define COMMAND(...) run_command(NULL, (const char *const[]){__VA_ARGS__, NULL})
#define PSTAT(...) COMMAND(program(), __VA_ARGS__)
#define PSTAT_AFTER(prepare, ...) \
    run_command(prepare, (const char *const[]){program(), __VA_ARGS__, NULL})
/* The one JSON object of a run that must succeed. */
#define REPORT(...) json_of(PSTAT("--json", __VA_ARGS__))
#define REPORT_AFTER(prepare, ...) json_of(PSTAT_AFTER(prepare, "--json", __VA_ARGS__))

json_t *json_of(struct result result);
/* `path` is keys and indexes joined by dots: "memory.rss_bytes", "fds.0.kind". NULL if missing. */
json_t *json_at(json_t *json, const char *path);
/* These fail the test unless the value is there, and of that type. */
int64_t integer_at(json_t *json, const char *path);
double number_at(json_t *json, const char *path);
const char *text_at(json_t *json, const char *path);
bool flag_at(json_t *json, const char *path);
/* For a null in a report or a row: its reason. Fails the test if it is not null. */
const char *reason_at(json_t *json, const char *key);
/* The first row of the array at `path` whose `column` prints as `value`, or NULL. */
json_t *row_with(json_t *json, const char *path, const char *column, const char *value);
json_t *finding(json_t *report, const char *id);

const char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
const char *decimal(int64_t number);
bool contains(const char *text, const char *part);
void sleep_seconds(double seconds);
double monotonic_seconds(void);

/* A directory that anyone may use, removed when the test ends. */
const char *scratch_dir(void);
/* Returns the path of the new file in scratch_dir(). */
const char *write_scratch(const char *name, const char *text, mode_t mode);
/* NULL if it cannot be opened. */
const char *read_text(const char *path);
/* Skips the test unless the program is on PATH. */
void require_program(const char *name);
/* For PSTAT_AFTER or a target: becomes an unprivileged user. Only after require_root(). */
void as_other_user(void);
void require_root(void);

enum { OTHER_USER = 54321 };
