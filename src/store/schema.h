#pragma once

/* Step n takes the database from version n to n + 1. Released steps never change. NULL ends it. */
extern const char *const schema_steps[];
