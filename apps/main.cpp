#include "apps/command.h"

int main(int argc, char** argv) { return unseen::run_command_line(argc, argv); }
