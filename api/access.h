/* Who may ask what. Each check refuses the request if it fails. */
#pragma once

#include "api/request.h"

bool access_check_host(struct request *request);
bool access_check_token(struct request *request);
