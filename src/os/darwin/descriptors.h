#pragma once

#include <libproc.h>

#include "os/darwin/process.h"

void store_socket(struct snapshot *snapshot, struct value *row, const struct socket_info *socket);
