#pragma once
#include "pid1/usage.h"

#include <stdbool.h>

/* Sets the resource limits and the system call filter of this process and all that it starts.
 * False, with errno set, means that it must not go on. */
bool confine(const Limits *limits);
