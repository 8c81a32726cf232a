/* The commands that are built into `flagfall`. Each takes the arguments from its own name on, and exits by
 * itself on --help or a bad flag. */
#pragma once

#include "common/base/err.h"

MUST_USE enum err command_up(int argc, char **argv);
MUST_USE enum err command_status(int argc, char **argv);
MUST_USE enum err command_down(int argc, char **argv);
MUST_USE enum err command_token(int argc, char **argv);
MUST_USE enum err command_import_map(int argc, char **argv);
MUST_USE enum err command_backup(int argc, char **argv);
MUST_USE enum err command_restore(int argc, char **argv);
MUST_USE enum err command_upgrade(int argc, char **argv);
MUST_USE enum err command_doctor(int argc, char **argv);
