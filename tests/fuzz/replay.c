/* Gives each file to the target that its directory is named after. Needs no libFuzzer. */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fuzz/fuzz.h"

enum { HANG_SECONDS = 120 };

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "replaying %s\n", argv[i]);
        struct buffer input = {0};
        load_file(argv[i], &input);
        /* No spare room, so that reading past the end is caught. */
        char *const exact = reallocate(input.bytes, input.length);
        alarm(HANG_SECONDS);
        target_named(span_of(basename(dirname(argv[i]))))((struct span){exact, input.length});
        free(exact);
    }
    fprintf(stderr, "replayed %d fuzz inputs\n", argc - 1);
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
