/* A fuzz target takes any bytes, and aborts if the code under test misbehaves. */
#pragma once

#include "buffer.h"
#include "fields/field.h"

typedef void fuzz_target(struct span input);
fuzz_target fuzz_proc, fuzz_saved, fuzz_cgroup, fuzz_sockets, fuzz_procargs, fuzz_peers,
    fuzz_escape;

fuzz_target *target_named(struct span name);

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)
void require(bool holds, const char *condition, const char *file, int line);
/* Requires that JSON parses, that text is fit for a terminal, and that both end their line. */
void check_output(struct span output, bool is_json);
/* The same for values on their own, in each way that they can be printed. */
void check_values(const struct field *declared, const struct value *values, size_t count);

/* A bundle holds several files. Each starts after a line "==> NAME". {NULL, 0} if it is missing. */
struct span bundled_file(struct span bundle, const char *name);
/* A directory that is removed at exit. */
const char *fuzz_dir(void);
int fuzz_dir_fd(void);
/* In fuzz_dir(). Contents of {NULL, 0} remove the file. */
void put_file(const char *name, struct span contents);
void load_file(const char *path, struct buffer *contents);
