/* Reads PSTAT_SIM, and brackets every simulated call. */
#include "sim.h"

struct scenario sim = {
    .macos = OS_15,
    .uid = USER_UID,
    .pressure = 1,
    .private_calls = true,
    .name_ports = true,
};

/* The number of the call that first sees each event, or 0 for never. */
static uint64_t event_call[EVENT_COUNT];

int *__error(void)
{
    static _Thread_local int value;
    return &value;
}

static uint32_t number(const char *word, const char *value)
{
    uint64_t result = 0;
    do {
        result = result * 10 + (uint64_t)(*value - '0');
        if (*value < '0' || *value > '9' || result > UINT32_MAX)
            sim_host_abort("PSTAT_SIM: bad number in '%s'", word);
    } while (*++value);
    return (uint32_t)result;
}

/* The position of the value among space-separated choices. */
static unsigned choice(const char *word, const char *value, const char *choices)
{
    for (unsigned index = 0; *choices; index++) {
        const size_t length = strcspn(choices, " ");
        if (length == strlen(value) && strncmp(choices, value, length) == 0)
            return index;
        choices += length + strspn(choices + length, " ");
    }
    sim_host_abort("PSTAT_SIM: unknown word '%s'", word);
}

static void parse_word(const char *word)
{
    static const char *const events[EVENT_COUNT] = {
        "exec_after=", "exiting_after=", "zombie_after=", "exit_after=", "reuse_after=",
    };
    const char *const equals = strchr(word, '=');
    if (!equals)
        sim_host_abort("PSTAT_SIM: unknown word '%s'", word);
    const char *const value = equals + 1;
    const size_t key = (size_t)(value - word);

    for (size_t i = 0; i < EVENT_COUNT; i++) {
        if (strncmp(word, events[i], key) == 0) {
            event_call[i] = (uint64_t)number(word, value) + 1;
            return;
        }
    }
    if (strncmp(word, "machine=", key) == 0)
        sim.machine = (enum machine)choice(word, value, "apple intel rosetta vm");
    else if (strncmp(word, "macos=", key) == 0)
        sim.macos = (enum macos)choice(word, value, "10.12 10.13 10.14 10.15 11 12 13 15");
    else if (strncmp(word, "stall=", key) == 0)
        sim.stall = (enum stall)(STALL_FDINFO + choice(word, value, "fdinfo args map socket"));
    else if (strncmp(word, "uid=", key) == 0)
        sim.uid = number(word, value);
    else if (strncmp(word, "pressure=", key) == 0)
        sim.pressure = 1U << choice(word, value, "1 2 4");
    else if (strncmp(word, "private=", key) == 0)
        sim.private_calls = choice(word, value, "0 1");
    else if (strncmp(word, "nameport=", key) == 0)
        sim.name_ports = choice(word, value, "0 1");
    else if (strncmp(word, "grow=", key) == 0)
        sim.grow = choice(word, value, "0 1");
    else
        sim_host_abort("PSTAT_SIM: unknown word '%s'", word);
}

static void parse(const char *text)
{
    while (*(text += strspn(text, " "))) {
        char word[64] = "";
        const size_t length = strcspn(text, " ");
        if (length >= sizeof word)
            sim_host_abort("PSTAT_SIM: word too long at '%s'", text);
        memcpy(word, text, length);
        parse_word(word);
        text += length;
    }
}

void sim_enter(void)
{
    static uint64_t calls, first_call_ns;

    sim_host_lock();
    if (++calls == 1) {
        parse(sim_host_scenario());
        sim_create_processes();
        sim_host_at_exit(sim_check_ports);
        first_call_ns = sim_host_monotonic_ns();
    }
    for (enum event event = 0; event < EVENT_COUNT; event++) {
        if (event_call[event] == calls)
            sim_apply(event);
    }
    sim_advance(sim_host_monotonic_ns() - first_call_ns);
}

int sim_leave(int error)
{
    sim_host_unlock();
    if (error)
        errno = error;
    return error;
}

void sim_stall(void)
{
    sim_host_unlock(); /* a blocked call holds up only its own thread */
    sim_host_sleep_forever();
}

uint64_t sim_tick_rate(void)
{
    return sim.machine == INTEL ? BILLION : 24000000;
}

uint64_t sim_ticks_to_us(uint64_t ticks)
{
    return ticks / (sim_tick_rate() / 1000000);
}

uint32_t sim_page_size(bool translated)
{
    return sim.machine == INTEL || translated ? 4096 : 16384;
}
