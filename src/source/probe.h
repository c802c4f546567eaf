/* Whether a source is alive, for `reeve doctor`. */
#pragma once
#include "office/source.h"
#include "trust/snapshot.h"

/* Whether trying it would reach the network, read a secret or run a command: hosts only. */
bool probe_needs_host(const Source *source);
/* Fetches it as a run would, but no mail's text, and moves no cursor. */
bool probe_source(const Source *source, const Snapshot *snapshot, GError **error);
