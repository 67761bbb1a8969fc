/* What the tests of tables and findings have their targets open, and how they check the result. */
#pragma once

#include "support/target.h"

/* For `arrange`. Those that open something return its descriptor. */
/* Moves the descriptor to `number`, so that the test knows where to look. */
int place_fd(int fd, int number);
/* A file in scratch_dir(), open to read and write, with that many bytes written. */
int create_filled(const char *name, int64_t bytes);
/* On a free port of 127.0.0.1 or ::1. */
int bind_loopback(int family, int type);
int listen_loopback(int backlog);
int connect_loopback(int port);
int port_of(int fd);
int listen_unix(const char *name, int backlog);
int connect_unix(const char *name);
/* Returns the PID of a child that has run `arrange` (if not NULL), and now sleeps. */
pid_t fork_sleeper(void (*arrange)(void));

const char *scratch_path(const char *name);
/* These fail the test if there is no such row. */
json_t *fd_row(json_t *report, int fd);
json_t *row_of_id(json_t *report, const char *table, const char *column, int64_t id);
size_t count_at(json_t *json, const char *path);
const char *json_text(const json_t *json, size_t flags);
/* The first line of `text` that holds `part`. Fails the test if none does. */
const char *line_holding(const char *text, const char *part);
/* Fails the test unless the finding is there, and its message holds `part`. */
json_t *expect_finding(json_t *report, const char *id, const char *part);
void expect_no_findings(json_t *report);

#define EXPECT_TEXT(json, path, expected) cr_assert_str_eq(text_at(json, path), expected)
#define EXPECT_INTEGER(json, path, expected) \
    cr_assert_eq(integer_at(json, path), expected, "%s in %s", path, json_text(json, 0))
#define EXPECT_PART(text, part) cr_assert(contains(text, part), "no \"%s\" in: %s", part, text)

#define WAIT_UNTIL(condition) \
    for (const double deadline_ = monotonic_seconds() + 60; !(condition); sleep_seconds(0.005)) \
    cr_assert_lt(monotonic_seconds(), deadline_, "never true: %s", #condition)

/* A target calls await_cue, which returns when the test calls give_cue. */
void await_cue(void);
void give_cue(void);
