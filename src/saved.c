#include "saved.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "change.h"
#include "output/json_value.h"
#include "output/output.h"
#include "units.h"

struct sample {
    struct sample *next;
    struct snapshot snapshot;
};

/* One for each PID asked for. */
struct shelf {
    struct shelf *next;
    struct sample *samples;
};

void saved_start(struct saved *saved, const int32_t *pids, size_t count)
{
    *saved = (struct saved){.by_pid.arena = &saved->arena, .by_process.arena = &saved->arena};
    for (size_t i = 0; i < count; i++) {
        const int64_t pid = pids[i];
        void **const slot = index_slot(&saved->by_pid, integer_key(&pid));
        if (*slot != NULL)
            continue;
        struct shelf *const shelf = *slot = arena_allocate(&saved->arena, sizeof *shelf);
        shelf->next = saved->shelves;
        saved->shelves = shelf;
    }
}

void saved_free(struct saved *saved)
{
    for (const struct shelf *shelf = saved->shelves; shelf != NULL; shelf = shelf->next)
        for (struct sample *sample = shelf->samples; sample != NULL; sample = sample->next)
            snapshot_clear(&sample->snapshot);
    arena_free(&saved->arena);
}

static struct value load_value(struct snapshot *snapshot, const struct field *field,
                               const json_t *json, const json_t *reasons)
{
    const struct value value = value_of_json(snapshot, field->unit, json);
    const char *const reason =
        value.state == NONE ? json_string_value(json_object_get(reasons, field->key)) : NULL;
    return reason != NULL && reason_named(reason) != UNREAD ? absent(reason_named(reason)) : value;
}

static void load_fields(struct snapshot *snapshot, const json_t *json, enum field_id last)
{
    const json_t *const reasons = json_object_get(json, "absent");
    for (enum field_id id = NO_FIELD + 1; id <= last; id++) {
        const struct span section = field_section(&fields[id]);
        const json_t *const member = json_object_get(
            json_object_getn(json, section.at, section.length), field_name(&fields[id]));
        snapshot->values[id] = load_value(snapshot, &fields[id], member, reasons);
    }
}

static void load_row(struct snapshot *snapshot, enum table_id id, const json_t *json)
{
    struct value *const row = table_add_row(snapshot, id);
    const json_t *const reasons = json_object_get(json, "absent");
    for (size_t i = 0; i < layouts[id].column_count; i++) {
        const struct field *const column = &layouts[id].columns[i];
        row[i] = load_value(snapshot, column, json_object_get(json, column->key), reasons);
    }
}

static void load_snapshot(struct snapshot *snapshot, const json_t *json)
{
    load_fields(snapshot, json, FIELD_COUNT - 1);
    snapshot->taken_at =
        integer_or(value_of_json(snapshot, UNIT_TIME, json_object_get(json, "taken_at")), 0);
    EACH_TABLE (id) {
        const json_t *const table = layouts[id].key ? json_object_get(json, layouts[id].key) : NULL;
        if (layouts[id].is_total ? !json_is_object(table) : !json_is_array(table))
            continue;
        snapshot->tables[id].state = PRESENT;
        if (layouts[id].is_total)
            load_row(snapshot, id, table);
        for (size_t i = 0; i < json_array_size(table); i++)
            load_row(snapshot, id, json_array_get(table, i));
    }
}

static int64_t uptime_of(const struct snapshot *snapshot)
{
    return integer_or(snapshot->values[ORIGIN_UPTIME], INT64_MIN);
}

static void keep_if_latest(struct saved *saved, struct shelf *shelf, const struct value *origin,
                           const json_t *json)
{
    struct buffer key = {0};
    buffer_printf(&key, "%lld %lld %lld %s", (long long)origin[ORIGIN_PID].integer,
                  (long long)origin[ORIGIN_START].integer,
                  (long long)integer_or(origin[ORIGIN_INSTANCE], 0),
                  is_present(origin[ORIGIN_BOOT]) ? origin[ORIGIN_BOOT].text : "");
    void **const slot = index_slot(&saved->by_process, buffer_span(&key));
    buffer_free(&key);
    struct sample *sample = *slot;
    if (sample == NULL) {
        sample = *slot = arena_allocate(&saved->arena, sizeof *sample);
        sample->next = shelf->samples;
        shelf->samples = sample;
    }
    if (origin[ORIGIN_UPTIME].integer >= uptime_of(&sample->snapshot)) {
        snapshot_clear(&sample->snapshot);
        load_snapshot(&sample->snapshot, json);
    }
}

/* Returns what is wrong with it, or NULL. */
static const char *consider(struct saved *saved, const json_t *json)
{
    const json_t *const schema = json_object_get(json, "schema");
    if (json_number_value(schema) > SCHEMA_VERSION)
        return arena_printf(&saved->arena,
                            "has schema %.0f, newer than the %d of this pstat; upgrade pstat",
                            json_number_value(schema), SCHEMA_VERSION);
    struct snapshot head = {0};
    load_fields(&head, json, ORIGIN_UPTIME);
    const struct value *const origin = head.values;
    const bool usable = json_number_value(schema) >= 1 && is_present(origin[ORIGIN_PID]) &&
                        is_present(origin[ORIGIN_START]) && is_present(origin[ORIGIN_UPTIME]) &&
                        origin[ORIGIN_BOOT].state != UNREAD;
    struct shelf *const shelf =
        usable ? index_find(&saved->by_pid, integer_key(&origin[ORIGIN_PID].integer)) : NULL;
    if (shelf != NULL)
        keep_if_latest(saved, shelf, origin, json);
    snapshot_clear(&head);
    return usable ? NULL
                  : "is not a snapshot from pstat --json: it lacks `schema` or part of `origin`";
}

/* `jq -s` makes one array of a file's snapshots. */
static const char *consider_all(struct saved *saved, const json_t *json)
{
    const char *problem = json_is_array(json) ? NULL : consider(saved, json);
    for (size_t i = 0; problem == NULL && i < json_array_size(json); i++)
        problem = consider(saved, json_array_get(json, i));
    return problem;
}

static bool is_cut_off(const json_error_t *error, struct span text)
{
    enum { LONGEST_CHARACTER = 4 };
    const enum json_error_code code = json_error_code(error);
    const size_t unread = span_after(text, (size_t)error->position).length;
    if (code == json_error_premature_end_of_input)
        return true;
    /* A cut inside a word, a number or a character is reported as a bad one. */
    return (span_starts(text, "{") || span_starts(text, "[")) && !span_take_suffix(&text, "}") &&
           !span_take_suffix(&text, "]") &&
           (code == json_error_invalid_utf8 ? unread < LONGEST_CHARACTER : unread == 0);
}

static const char *describe_error(struct saved *saved, const json_error_t *error, struct span rest)
{
    if (is_cut_off(error, rest))
        return "is cut off in the middle of a snapshot";
    return arena_printf(&saved->arena, "is not the UTF-8 JSON that pstat --json writes: %s",
                        error->text);
}

static size_t line_at(struct span text, const char *place)
{
    size_t line = 1;
    for (const char *byte = text.at; byte < place; byte++)
        line += *byte == '\n';
    return line;
}

bool saved_parse(struct saved *saved, struct span text)
{
    struct span rest = text;
    for (size_t count = 0;; count++) {
        span_take_prefix(&rest, "\xEF\xBB\xBF");
        if ((rest = span_trim(rest)).length == 0) {
            saved->problem = count == 0 ? "is empty" : NULL;
            return count > 0;
        }
        json_error_t error;
        json_t *const json = json_loadb(rest.at, rest.length,
                                        JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
        const char *const problem =
            json != NULL ? consider_all(saved, json) : describe_error(saved, &error, rest);
        const size_t lines_in = json == NULL && error.line > 1 ? (size_t)error.line - 1 : 0;
        json_decref(json);
        if (problem != NULL) {
            saved->problem = arena_printf(&saved->arena, "line %zu %s",
                                          line_at(text, rest.at) + lines_in, problem);
            return false;
        }
        rest = span_trim(span_after(rest, (size_t)error.position));
    }
}

static const char *read_whole(struct saved *saved, FILE *file, struct buffer *text)
{
    enum { CHUNK_BYTES = 64 * 1024 };
    const size_t most = LARGEST_SAVED_MIB * MIB;
    struct stat about;
    bool too_large = fstat(fileno(file), &about) == 0 && about.st_size > (off_t)most;
    while (!too_large && !feof(file) && !ferror(file)) {
        text->length += fread(buffer_reserve(text, CHUNK_BYTES), 1, CHUNK_BYTES, file);
        too_large = text->length > most;
    }
    if (too_large)
        return arena_printf(&saved->arena, "is larger than the limit of %d MiB", LARGEST_SAVED_MIB);
    return ferror(file) ? strerror(errno) : NULL;
}

bool saved_load(struct saved *saved, const char *path)
{
    FILE *const file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (file == NULL) {
        saved->problem = strerror(errno);
        return false;
    }
    struct buffer text = {0};
    saved->problem = read_whole(saved, file, &text);
    if (file != stdin)
        fclose(file);
    const bool loaded = saved->problem == NULL && saved_parse(saved, buffer_span(&text));
    buffer_free(&text);
    return loaded;
}

const char *saved_find(const struct saved *saved, const struct snapshot *now,
                       const struct snapshot **earlier)
{
    static const char *const refusals[] = {
        [OTHER_PROCESS] = "the saved snapshot is of another process that had the same PID",
        [OTHER_BOOT] = "the saved snapshot is from another boot of this host",
        [OTHER_HOST] = "the saved snapshot is from another host",
    };
    const int64_t pid = now->pid;
    const struct shelf *const shelf = index_find(&saved->by_pid, integer_key(&pid));
    const struct snapshot *latest = NULL;
    enum kinship nearest = OTHER_HOST;
    if (shelf == NULL || shelf->samples == NULL)
        return "the file holds no snapshot of this PID";
    for (const struct sample *sample = shelf->samples; sample != NULL; sample = sample->next) {
        const enum kinship kinship = kinship_of(&sample->snapshot, now);
        nearest = kinship < nearest ? kinship : nearest;
        if (kinship < OTHER_PROCESS &&
            (latest == NULL || uptime_of(&sample->snapshot) > uptime_of(latest)))
            latest = &sample->snapshot;
    }
    if (latest == NULL)
        return refusals[nearest];
    *earlier = latest;
    const struct value age =
        difference_of(now->values[ORIGIN_UPTIME], latest->values[ORIGIN_UPTIME]);
    return integer_or(age, 0) < 0 ? "the saved snapshot is later than this reading" : NULL;
}
