/* Whether a component, or the sender, may act now (P2). */
#pragma once
#include "office/switch.h"
#include "trust/snapshot.h"

typedef enum {
	STOP_NONE,
	STOP_DISARMED,
	STOP_PAUSED,
} Stop;

/* Whether this one switch is on. The error says why not, and how to turn it on. */
bool arming_switch_is_on(const Snapshot *snapshot, const char *name, GError **why);
/* The pause that covers this name now: its own, or else ALL. `exists` is false without one. */
Switch arming_pause(const Snapshot *snapshot, const char *name);
/* Pauses stop anything. With `needs_arming`, MASTER and its own switch must be on as well. */
Stop arming_check(const Snapshot *snapshot, const char *name, bool needs_arming, GError **why);

/* Repeats arming_check against the latest commit, for the price of a few stat calls while nothing
 * has changed. What cannot be read counts as disarmed. */
typedef struct Lookout Lookout;

Lookout *lookout_new(Office *office, const char *name, bool needs_arming);
void lookout_free(Lookout *lookout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lookout, lookout_free)
Stop lookout_check(Lookout *lookout, GError **why);
