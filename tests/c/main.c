// `client` runs the cases that take little memory, and `client WORD` those whose names hold WORD.
// `client --SCENARIO` is a whole program.
#include "client.h"

static struct {
    const char* name;
    void (*run)(void);
    bool is_scenario;
} cases[128];
static size_t case_count;

void add_case(const char* name, void (*run)(void), bool is_scenario) {
    TRUE(case_count < LENGTH(cases));
    cases[case_count].name = name;
    cases[case_count].is_scenario = is_scenario;
    cases[case_count++].run = run;
}

static int run_scenario(char* name) {
    for (char* dash; (dash = strchr(name, '-'));) {
        *dash = '_';
    }
    for (size_t i = 0; i < case_count; i++) {
        if (cases[i].is_scenario && strcmp(name, cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    fprintf(stderr, "there is no scenario named %s\n", name);
    return 2;
}

int main(int argc, char** argv) {
    char* wanted = argc > 1 ? argv[1] : NULL;
    if (wanted && strncmp(wanted, "--", 2) == 0) {
        return run_scenario(wanted + 2);
    }
    setlinebuf(stdout);
    open_device();
    int passed = 0;
    for (size_t i = 0; i < case_count; i++) {
        if (cases[i].is_scenario) {
            continue;
        }
        if (wanted ? strstr(cases[i].name, wanted) != NULL : !strstr(cases[i].name, "large")) {
            printf("%s\n", cases[i].name);
            cases[i].run();
            passed++;
        }
    }
    OK(zeCommandQueueDestroy(queue));
    OK(zeContextDestroy(context));
    printf("%d cases passed\n", passed);
    return passed == 0;
}
