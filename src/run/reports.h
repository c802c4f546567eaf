/* The branch reeve/reports: each component's latest report as plain text, to read on a phone. */
#pragma once

#include "trust/office.h"

bool reports_publish(const Office *office, const char *name, const char *report, GError **error);
