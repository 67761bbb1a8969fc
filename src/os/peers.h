/* Finds the processes at the other ends of the target's pipes and Unix sockets. */
#pragma once

#include "snapshot.h"

struct peer_search;

/* Whether a thread is blocked writing to a pipe, so that a finding will want its reader. */
bool has_blocked_pipe(const struct snapshot *snapshot);
/* Fills FD_PEER_PID and FD_PEER_NAME in each row that has FD_OTHER_END. */
void find_peers(struct snapshot *snapshot);

/* For os_offer_ends. */
bool peer_search_is_over(const struct peer_search *search);
bool peer_search_wants(const struct peer_search *search, int64_t end);
void peer_search_offer(struct peer_search *search, int32_t pid, int64_t end, struct value mode);
