#include "fuzz/fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "output/format.h"
#include "output/json_value.h"
#include "support/terminal.h"

static char dir[] = "/dev/shm/pstat-fuzz-XXXXXX";
static int dir_fd = -1;

fuzz_target *target_named(struct span name)
{
    static const struct {
        const char *name;
        fuzz_target *run;
    } targets[] = {{"proc", fuzz_proc},       {"saved", fuzz_saved},       {"cgroup", fuzz_cgroup},
                   {"sockets", fuzz_sockets}, {"procargs", fuzz_procargs}, {"peers", fuzz_peers},
                   {"escape", fuzz_escape}};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (span_is(name, targets[i].name))
            return targets[i].run;
    fprintf(stderr, "no fuzz target is called '%.*s'\n", (int)name.length, name.at);
    exit(EXIT_FAILURE);
}

void require(bool holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    abort();
}

void check_output(struct span output, bool is_json)
{
    REQUIRE(is_harmless(output.at, output.length, is_json ? "\n" : "\n\t"));
    REQUIRE(output.length == 0 || output.at[output.length - 1] == '\n');
    for (struct span line; is_json && span_take_line(&output, &line);) {
        json_t *const json = json_loadb(line.at, line.length, JSON_REJECT_DUPLICATES, NULL);
        REQUIRE(json_is_object(json));
        json_decref(json);
    }
}

void check_values(const struct field *declared, const struct value *values, size_t count)
{
    struct buffer out = {0};
    for (size_t i = 0; i < count; i++) {
        if (!is_present(values[i]))
            continue;
        format_value(&out, declared[i].unit, values[i]);
        format_bare(&out, declared[i].unit, values[i]);
        json_t *const json = json_of_value(declared[i].unit, values[i]);
        REQUIRE(json != NULL);
        json_append(&out, json, 0);
        json_decref(json);
    }
    REQUIRE(is_harmless(out.bytes, out.length, ""));
    buffer_free(&out);
}

struct span bundled_file(struct span bundle, const char *name)
{
    char heading[256];
    const size_t length = (size_t)snprintf(heading, sizeof heading, "==> %s\n", name);
    const char *const start = memmem(bundle.at, bundle.length, heading, length);
    if (start == NULL)
        return (struct span){0};
    const struct span rest = span_after(bundle, (size_t)(start - bundle.at) + length);
    const char *const end = memmem(rest.at, rest.length, "==> ", strlen("==> "));
    return (struct span){rest.at, end != NULL ? (size_t)(end - rest.at) : rest.length};
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    return remove(path);
}

static void remove_dir(void)
{
    nftw(dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int fuzz_dir_fd(void)
{
    if (dir_fd < 0) {
        if (access("/dev/shm", W_OK) != 0)
            strcpy(dir, "/tmp/pstat-fuzz-XXXXXX");
        REQUIRE(mkdtemp(dir) != NULL && (dir_fd = open(dir, O_RDONLY)) >= 0);
        atexit(remove_dir);
    }
    return dir_fd;
}

const char *fuzz_dir(void)
{
    fuzz_dir_fd();
    return dir;
}

void put_file(const char *name, struct span contents)
{
    if (contents.at == NULL) {
        unlinkat(fuzz_dir_fd(), name, 0);
        return;
    }
    const int fd = openat(fuzz_dir_fd(), name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    REQUIRE(write(fd, contents.at, contents.length) == (ssize_t)contents.length);
    close(fd);
}

void load_file(const char *path, struct buffer *contents)
{
    FILE *const file = fopen(path, "r");
    REQUIRE(file != NULL);
    while (!feof(file) && !ferror(file))
        contents->length += fread(buffer_reserve(contents, BUFSIZ), 1, BUFSIZ, file);
    fclose(file);
}

/* The linker puts this in the place of the pauses between two readings. */
void __wrap_clock_sleep_until(int64_t deadline);
void __wrap_clock_sleep_until(int64_t deadline)
{
    (void)deadline;
}
