#include "darwin/simulated.h"

#include <math.h>
#include <stdlib.h>

static const char *current_scenario = "";

void simulate(const char *scenario)
{
    current_scenario = scenario;
    cr_assert_eq(setenv("PSTAT_SIM", scenario, 1), 0);
}

static bool agrees(const json_t *value, const char *shown, const char *wanted)
{
    const char *const point = strchr(wanted, '.');
    if (!json_is_real(value))
        return strcmp(shown, wanted) == 0;
    const double last_digit = point != NULL ? pow(10, -(double)strlen(point + 1)) : 1e-6;
    return fabs(json_real_value(value) - atof(wanted)) <= last_digit / 2;
}

static void expect_fact(json_t *json, char *key)
{
    char *const mark = key + strcspn(key, "=!");
    const bool is_absent = *mark == '!';
    *mark = '\0';
    for (char *space; (space = strchr(mark + 1, '~')) != NULL;)
        *space = ' ';
    const json_t *const value = json_at(json, key);
    cr_assert_not_null(value, "[%s] no %s", current_scenario, key);
    char *const dump = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
    const char *const shown = is_absent && json_is_null(value) ? reason_at(json, key)
                              : json_is_string(value)          ? json_string_value(value)
                                                               : dump;
    cr_expect(agrees(value, shown, mark + 1) && (!is_absent || json_is_null(value)),
              "[%s] %s is %s, not %s", current_scenario, key, shown, mark + 1);
    free(dump);
}

void expect(json_t *json, const char *facts)
{
    cr_assert_not_null(json, "[%s] nothing has %s", current_scenario, facts);
    char *const words = strdup(facts);
    for (char *word = strtok(words, " "); word != NULL; word = strtok(NULL, " "))
        expect_fact(json, word);
    free(words);
}

void expect_row(json_t *report, const char *table, const char *column, const char *value,
                const char *facts)
{
    expect(row_with(report, table, column, value), facts);
}

void expect_text(const char *text, const char *part)
{
    cr_expect(contains(text, part), "[%s] no '%s' in: %s", current_scenario, part, text);
}
