#pragma once

#include "os/linux/process.h"

void parse_status(struct os_process *process, struct snapshot *snapshot, struct span text);
/* The text after "Name:", in which the kernel escapes newlines and backslashes. */
struct value status_name(struct snapshot *snapshot, struct span escaped);
