#include <stdio.h>
#include <sys/utsname.h>

#include "base/kernel.h"
#include "cli/commands.h"
#include "monitor/doctor/checks.h"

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
    bool can_confine;
    Checks checks = doctor_check(&can_confine);
    (options->json ? print_json : print_text)(checks, can_confine);
    return can_confine ? 0 : EXIT_CORDON;
}
