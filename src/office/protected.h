/* The paths that no agent may change, whatever its `writes` says (P5). */
#pragma once
#include "base/error.h"

/* Judges the path as the most forgiving file system would read it: normalised and case-folded. */
bool path_is_protected(const char *path);
