/* Values to and from jansson. */
#pragma once

#include <jansson.h>

#include "buffer.h"
#include "snapshot.h"

/* null for an absent value. */
json_t *json_of_value(enum unit unit, struct value value);
/* UNREAD if `json` is NULL or of the wrong type; NONE if it is null. */
struct value value_of_json(struct snapshot *snapshot, enum unit unit, const json_t *json);
/* The object under `key`, which is added if it is missing. */
json_t *json_child(json_t *parent, struct span key);
/* As ASCII with no control characters, so that it is safe on a terminal too. */
void json_append(struct buffer *out, const json_t *json, size_t flags);
