/* Each check really tries what it reports on. */
#include <stdio.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/fd.h"
#include "base/tree.h"
#include "cli/commands.h"
#include "monitor/run/run.h"
#include "sandbox/landlock.h"

typedef struct {
    const char *name;
    bool ok;
    const char *detail, *fix;
} Check;
typedef VEC(Check) Checks;

static _Noreturn void try_in_child(Strings words, int report)
{
    Options options = {0};
    Run *run = run_new(&options, OUTPUT_PASS);
    run->is_probe = true;
    AUTO_FD nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    bool is_parsed = options_parse(words, ~0U, true, &options);
    options.request.ask_for_all = options.trace; /* as learn does, fail if it cannot be traced */
    if (!is_parsed)
        outcome_from_error(&run->outcome);
    else if (run_decide(run))
        run_carry_out(run);
    const char *error = run->outcome.error ? run->outcome.error : "the test command failed";
    write_all(report, error, strlen(error));
    _exit(run->outcome.exit_status);
}

#define PLAIN "--ceiling=default --workspace=/usr "

/* Launches a shell command with these options, which name a ceiling of their own. */
static Check try_launch(const char *name, const char *options, const char *script,
                        const char *success)
{
    Strings words = text_split(text_format("%s --no-skill -- /bin/sh -c", options), " ");
    AUTO_BUFFER error = {0};
    int ends[2], status = -1;
    PUSH(words, script);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return (Check){name, false, "cannot open a pipe"};
    pid_t child = fork();
    if (child == 0)
        try_in_child(words, ends[1]);
    close(ends[1]);
    read_up_to(ends[0], 4096, &error);
    close(ends[0]);
    if (child > 0 && waitpid(child, &status, 0) == child && status == 0)
        return (Check){name, true, success};
    char *detail = buffer_keep(&error), *fix = strstr(detail, ". To fix it: ");
    if (fix)
        *fix = '\0';
    return (Check){name, false, detail, fix ? fix + strlen(". To fix it: ") : NULL};
}

static Check check_staging(void)
{
    char folder[] = "/tmp/cordon-doctor.XXXXXX";
    if (!mkdtemp(folder))
        return (Check){"staging", false, "cannot make a folder in /tmp to try it in"};
    Check check = try_launch(
        "staging", text_format("--write-mode=ephemeral --workspace=%s --ceiling=ci", folder),
        ": >made", "writes can go to an overlay");
    tree_remove(AT_FDCWD, folder);
    return check;
}

static void check_landlock(Checks *checks)
{
    static const struct {
        const char *name, *what, *kernel;
        int abi;
    } features[] = {
        {"landlock", "a second layer around files", "5.19", LANDLOCK_ABI_REFER},
        {"truncation", "edit is held apart from other writes", "6.2", LANDLOCK_ABI_TRUNCATE},
        {"signals", "signals stay inside", "6.12", LANDLOCK_ABI_SCOPES},
        {"abstract_sockets", "the host's abstract sockets are fenced", "6.12", LANDLOCK_ABI_SCOPES},
        {"unix_sockets", "the host's sockets in granted folders are fenced", "7.1",
         LANDLOCK_ABI_UNIX_PATHS},
    };
    int abi = landlock_abi();
    for (size_t i = 0; i < COUNT(features); i++)
        PUSH(*checks, (Check){features[i].name, abi >= features[i].abi,
                              text_format("%s (takes Landlock ABI %d; this is %d)",
                                          features[i].what, features[i].abi, abi),
                              text_format("use Linux %s or later%s", features[i].kernel,
                                          abi ? "" : ", with landlock in its lsm= boot option")});
}

static Check check_cgroup(void)
{
    Policy limits = policy_empty("doctor");
    Cgroup cgroup;
    limits.memory = 1 << 30;
    limits.pids = 1;
    if (!cgroup_create(&cgroup, &limits))
        return (Check){
            "cgroup", false,
            "none is delegated, so memory is held by a watch that a sudden burst can outrun",
            "start cordon under `systemd-run --user --scope`, on a host with cgroup v2"};
    cgroup_remove(&cgroup);
    return (Check){"cgroup", true, "the kernel holds memory and pids"};
}

static Check check_ceiling(void)
{
    Places places = {0};
    Ceilings ceilings;
    places_find_own(&places);
    if (ceilings_load((Strings){0}, &places, &ceilings))
        return (Check){"ceiling", true, ceilings.each.at->origin};
    return (Check){"ceiling", false, text_format("%s", error_message()), "correct or remove it"};
}

static void print_json(Checks checks, bool can_confine)
{
    AUTO_JSON *json = json_document();
    json_set(json, "ok", cJSON_CreateBool(can_confine));
    json_set(json, "landlock_abi", cJSON_CreateNumber(landlock_abi()));
    cJSON *array = json_set(json, "checks", cJSON_CreateArray());
    EACH (check, checks) {
        cJSON *item = json_append(array, cJSON_CreateObject());
        json_set(item, "name", json_text(check->name));
        json_set(item, "ok", cJSON_CreateBool(check->ok));
        json_set(item, "detail", json_text(check->detail));
        json_set(item, "fix", json_text(check->ok ? NULL : check->fix));
    }
    fputs(json_line(json), stdout);
}

static void print_text(Checks checks, bool can_confine)
{
    struct utsname system = {0};
    uname(&system);
    printf("cordon " CORDON_VERSION " on Linux %s, %s\n\n", system.release, system.machine);
    EACH (check, checks) {
        printf("%-4s%-18s%s\n", check->ok ? "ok" : "NO", check->name, text_escape(check->detail));
        if (!check->ok && check->fix)
            printf("%22sfix: %s\n", "", text_escape(check->fix));
    }
    puts(!can_confine      ? "\ncordon cannot confine commands here."
         : checks.at[0].ok ? "\ncordon can confine commands here."
                           : "\ncordon can confine commands here, with Landlock alone.");
}

int command_doctor(const Options *options)
{
    Checks checks = {0};
    PUSH(checks, try_launch("namespaces", PLAIN "--isolation=namespaces",
                            "test ! -e /etc/shadow && test $PPID = 1",
                            "a command ran behind namespaces and seccomp"));
    PUSH(checks,
         try_launch("landlock_alone", PLAIN "--isolation=landlock", "ls /usr && ! ls /etc",
                    "a command ran behind Landlock and seccomp, the fallback without namespaces"));
    bool can_confine = checks.at[0].ok || checks.at[1].ok;
    if (checks.at[0].ok)
        PUSH(checks, check_staging());
    if (can_confine)
        PUSH(checks, try_launch("tracing", PLAIN "--trace", ":",
                                "--trace and learn can listen to system calls"));
    check_landlock(&checks);
    PUSH(checks, check_cgroup());
    PUSH(checks, check_ceiling());
    can_confine &= checks.at[checks.count - 1].ok;
    (options->json ? print_json : print_text)(checks, can_confine);
    return can_confine ? 0 : EXIT_CORDON;
}
