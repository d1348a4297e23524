#include "model/manager.h"

const char *const manager_state_names[MANAGER_STATE_COUNT] = {"unknown", "not-active",
                                                              "discovering", "standby", "master"};

const char *const sa_state_names[SA_STATE_COUNT] = {"unknown", "answering", "silent"};

enum manager_state manager_decode_state(unsigned code)
{
    return code < MANAGER_MASTER ? code + 1 : MANAGER_UNKNOWN;
}
