/* The starter office and the demo, as the build found them in the project. */
#pragma once

#define EMBEDDED_DEMO "src/demo/"

typedef struct {
	const char *path, *text;
	unsigned mode;
} Embedded;

/* A NULL path ends it. */
extern const Embedded embedded_files[];
