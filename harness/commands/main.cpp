#include "harness/commands/cli.hpp"
#include "properties/families.hpp"

int main(int argc, char** argv) {
    return clvet::run_cli(argc, argv, clvet::list_built_in_families(), clvet::list_host_engines());
}
