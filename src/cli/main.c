#include "base/platform/program.h"
#include "cli/commands.h"

int main(int argc, char **argv) {
    return program_init(&argc, &argv) ? commands_run(argc - 1, argv + 1) : EXIT_CODE_FAILED;
}
