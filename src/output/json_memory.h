/* Where jansson gets its memory. */
#pragma once

/*
 * Call before anything else of jansson's. A value must then be freed by the thread that made it,
 * and that thread must leave work_buffer() alone while it holds one.
 */
void json_start(void);
