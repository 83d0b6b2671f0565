// `client` runs the cases that take little memory, and `client WORD` those whose names hold WORD.
// `client --SCENARIO` is a whole program.
#include "client.h"

int run_scenario(const char* name);

static struct {
    const char* name;
    void (*run)(void);
} cases[64];
static size_t case_count;

void add_case(const char* name, void (*run)(void)) {
    TRUE(case_count < LENGTH(cases));
    cases[case_count].name = name;
    cases[case_count++].run = run;
}

int main(int argc, char** argv) {
    const char* wanted = argc > 1 ? argv[1] : NULL;
    if (wanted && strncmp(wanted, "--", 2) == 0) {
        return run_scenario(wanted + 2);
    }
    setlinebuf(stdout);
    open_device();
    int passed = 0;
    for (size_t i = 0; i < case_count; i++) {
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
