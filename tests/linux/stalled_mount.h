/* A FUSE file system that stops answering, in a mount namespace that ends with the test. */
#pragma once

#include "support/target.h"

/* Every name in the directory that it returns is one and the same file. Reads get no answer. */
const char *start_stalling_mount(void);
/* From now on, nothing gets an answer. */
void stall_the_mount(void);
