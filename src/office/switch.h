/* The files in arm/: a switch, or a pause. */
#pragma once
#include "office/files.h"

#define SWITCH_MASTER "MASTER"
#define SWITCH_SENDER "sender"
#define SWITCH_ALL "ALL"
#define PAUSED_SUFFIX ".paused"

typedef struct {
	bool exists;
	bool broken;  /* a broken switch is off, and a broken pause is on */
	gint64 until; /* 0 for no end */
} Switch;

/* Reads arm/`file`. `problems` may be NULL. */
Switch switch_read(const Files *files, const char *file, GTimeZone *zone, GPtrArray *problems);
/* The text of such a file. Either value may be absent. */
char *switch_format(gint64 until, const char *reason);
