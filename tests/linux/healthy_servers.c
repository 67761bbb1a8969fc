/* False alarms are faults: real servers, at rest and under light load, raise no finding. */
#include <glob.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/staging.h"

static int port;
static const char *request;

static void take_a_port(void)
{
    shared_numbers[1] = port_of(bind_loopback(AF_INET, SOCK_STREAM));
}

static void choose_port(void)
{
    const pid_t holder = start_target(take_a_port);
    port = (int)shared_numbers[1];
    stop_target(holder);
}

static bool gets_an_answer(void)
{
    char reply[4096];
    const int fd = connect_loopback(port);
    const bool answered = fd >= 0 && send(fd, request, strlen(request), MSG_NOSIGNAL) > 0 &&
                          read(fd, reply, sizeof reply) > 0;
    close(fd);
    return answered;
}

static void keep_asking(void)
{
    for (target_ready();; sleep_seconds(0.02))
        shared_numbers[0] += gets_an_answer();
}

/* On a busy machine a server does wait for a CPU, so that finding alone earns another try. */
static void expect_a_healthy_family(pid_t server)
{
    json_t *const tree = json_at(REPORT("--tree", decimal(server)), "tree");
    const char *pids = "";
    for (size_t i = 0; i < json_array_size(tree); i++)
        if (integer_at(json_array_get(tree, i), "depth") >= 0)
            pids = format("%s %d", pids, (int)integer_at(json_array_get(tree, i), "pid"));
    for (int tries = 0; tries < 5; tries++) {
        bool starved = false;
        const char *line = PSTAT("-ja", "-i", "1", pids).out;
        cr_assert_str_not_empty(line);
        for (; *line != '\0'; line = strchr(line, '\n') + 1) {
            json_t *const report = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);
            if (count_at(report, "findings") == 1 && finding(report, "cpu_starved") != NULL)
                starved = true;
            else
                expect_no_findings(report);
        }
        if (!starved)
            return;
    }
    cr_skip_test("the machine is too busy for a server to be healthy");
}

static void expect_health(pid_t server, const char *question)
{
    request = question;
    WAIT_UNTIL(gets_an_answer());
    WAIT_UNTIL(strcmp(PSTAT("-o", "process.state", decimal(server)).out, "sleeping\n") == 0);
    expect_a_healthy_family(server);
    start_target(keep_asking);
    expect_a_healthy_family(server);
    cr_assert_gt(shared_numbers[0], 0);
}

Test(healthy_servers, nginx)
{
    setenv("PATH", format("%s:/usr/sbin", getenv("PATH")), 1);
    require_program("nginx");
    choose_port();
    const char *const settings = format(
        "daemon off; worker_processes 2; pid nginx.pid; error_log stderr; events {}\n"
        "http { access_log off; client_body_temp_path t; proxy_temp_path t; scgi_temp_path t;\n"
        "  fastcgi_temp_path t; uwsgi_temp_path t;\n"
        "  server { listen 127.0.0.1:%d; return 200 ok; } }\n",
        port);
    expect_health(
        START("nginx", "-p", scratch_dir(), "-c", write_scratch("nginx.conf", settings, 0644)),
        "GET / HTTP/1.0\r\n\r\n");
}

Test(healthy_servers, redis)
{
    require_program("redis-server");
    choose_port();
    expect_health(START("redis-server", "--bind", "127.0.0.1", "--port", decimal(port), "--save",
                        "", "--dir", scratch_dir()),
                  "INCR visits\r\n");
}

Test(healthy_servers, jvm)
{
    require_program("javac");
    choose_port();
    const char *const source = write_scratch(
        "Echo.java",
        "import java.net.*;\n"
        "class Echo { public static void main(String[] args) throws Exception {\n"
        "  ServerSocket server = new ServerSocket(Integer.parseInt(args[0]), 50,\n"
        "                                         InetAddress.getLoopbackAddress());\n"
        "  for (;;) try (Socket client = server.accept()) {\n"
        "    client.getOutputStream().write(client.getInputStream().read()); } } }\n",
        0644);
    cr_assert_eq(COMMAND("javac", "-J-XX:TieredStopAtLevel=1", source).status, 0);
    expect_health(START("java", "-XX:-UsePerfData", "-cp", scratch_dir(), "Echo", decimal(port)),
                  "x");
}

static const char *postgres_dir;
static pid_t postgres;

/* PostgreSQL refuses root, and a user without a name. */
static void leave_root(void)
{
    const struct passwd *const user = getpwnam("nobody");
    if (geteuid() == 0 &&
        (user == NULL || chdir("/") != 0 || setgid(user->pw_gid) != 0 || setuid(user->pw_uid) != 0))
        _exit(126);
}

static void run_postgres(void)
{
    leave_root();
    target_ready();
    const char *const path =
        format("%s/postgres", postgres_dir); /* it finds its files by argv[0] */
    execl(path, path, "-D", scratch_path("data"), "-F", "-k", scratch_dir(), "-h", "127.0.0.1",
          "-p", decimal(port), NULL);
}

static void run_queries(void)
{
    target_ready();
    execl(format("%s/pgbench", postgres_dir), "pgbench", "-n", "-h", "127.0.0.1", "-p",
          decimal(port), "-U", "test", "-c", "2", "-R", "50", "-T", "60", "-f",
          scratch_path("query"), "postgres", NULL);
}

/* Its children have sessions of their own, and only an orderly end frees its shared memory. */
static void stop_postgres(void)
{
    if (postgres > 0 && kill(postgres, SIGQUIT) == 0)
        waitid(P_PID, (id_t)postgres, &(siginfo_t){0}, WEXITED | WNOWAIT);
}

static const char *ask_postgres(const char *query)
{
    return COMMAND(format("%s/psql", postgres_dir), "-XAt", "-h", "127.0.0.1", "-p", decimal(port),
                   "-U", "test", "-c", query, "postgres")
        .out;
}

Test(healthy_servers, postgresql)
{
    if (getpwuid(geteuid()) == NULL)
        cr_skip_test("PostgreSQL needs a user with a name");
    glob_t found;
    if (glob("/usr/lib/postgresql/*/bin/initdb", 0, NULL, &found) != 0)
        cr_skip_test("needs PostgreSQL");
    const char *const initdb = found.gl_pathv[0];
    postgres_dir = format("%.*s", (int)(strrchr(initdb, '/') - initdb), initdb);
    choose_port();
    const struct result made =
        run_command(leave_root, (const char *const[]){initdb, "-N", "-U", "test", "--no-locale",
                                                      scratch_path("data"), NULL});
    cr_assert_eq(made.status, 0, "%s", made.err);
    postgres = start_target(run_postgres);
    atexit(stop_postgres);
    WAIT_UNTIL(strcmp(ask_postgres("select 1"), "1\n") == 0);
    expect_a_healthy_family(postgres);
    write_scratch("query", "select count(*) from pg_class;\n", 0644);
    start_target(run_queries);
    WAIT_UNTIL(strcmp(ask_postgres("select count(*) from pg_stat_activity "
                                   "where query like '%pg_class;%' and pid <> pg_backend_pid()"),
                      "2\n") == 0);
    expect_a_healthy_family(postgres);
}
