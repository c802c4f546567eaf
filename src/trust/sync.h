/* Calling reeve-sync, the one program that talks to the remote and the forge, and reads their
 * token. In a local office, and in a clone, each call does nothing. */
#pragma once

#include "trust/office.h"

/* Everything: fetch, read decisions, push, and tend the pull requests. */
#define SYNC_ALL "all"
/* Enough to know what is armed and approved. */
#define SYNC_FETCH "fetch"
/* What the host has written since: its branches, and their pull requests. */
#define SYNC_PUBLISH "publish"
#define SYNC_PUSH_PROPOSALS "push-proposals"
#define SYNC_PUSH_LEDGER "push-ledger"
/* With a component's name and a slot. Prints "taken" unless another host has had that slot. */
#define SYNC_CLAIM "claim"
/* For `reeve trust`. */
#define SYNC_SIT "sit"
#define SYNC_TAKE_OVER "take-over"
/* With a link and people, as JSON. Prints what `reeve doctor` should say of the forge. */
#define SYNC_INSPECT "inspect"

/* Reads decisions in the other repositories; a local office can have some too. */
#define SYNC_GUESTS "guests"
/* Packs a local office, when trust/packing.h says that it is time. */
#define SYNC_PACK "pack"
/* In a guest, with a branch, a commit, and where the branch must still be. */
#define SYNC_PUSH_TO "push-to"

bool sync_step(const Office *office, const char *step, GError **error);

/* The same, for a caller that must have no office open. */
bool sync_step_in(const char *folder, const char *step, GError **error);
/* Whether that would do anything. */
bool sync_is_linked(const char *folder);

/* The same for a tick, which tells of alarms only afterwards. A first fetch may take half an
 * hour, so while the step lasts this has them told each minute. */
bool sync_step_telling(const char *folder, const char *step, GError **error);

/* Returns what it printed. `words` starts with the step. */
char *sync_call(const char *folder, const char *const *words, GError **error);
/* The same for an office or a guest. */
char *sync_call_for(const Office *office, const char *const *words, GError **error);
