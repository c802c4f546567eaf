/* The office's people, and how their approval is proven. */
#pragma once

#include "office/rules.h"

/* Fills in the rules' approval, people, owner and owner_email. The link comes first. */
void people_read(Rules *rules, const Fields *office);

/* These take the rules' `people`. `login` and `name` may be NULL. */
const char *people_by_login(const json_t *people, const char *login);
bool people_is_owner(const json_t *people, const char *name);
