/* Who may ask what. Each check refuses the request if it fails. */
#pragma once

#include "api/request.h"

bool access_check_host(struct request *request);

/* Either token, in any of the forms that clients send it; or none, if none is configured. */
bool access_check_reader(struct request *request);

/* The admin token, and only as a bearer token: a browser sends the other forms by itself. */
bool access_is_admin(const struct request *request);
bool access_check_admin(struct request *request);

/* Answers a browser that asks whether a page of another origin may call us. */
void access_answer_preflight(struct request *request);

/* UFM's POST /dologin, which trades a token for a cookie that reads /ufmRestV2. */
void access_log_in(struct request *request, const GString *form);
