/* The branch reeve/hosts: which machine holds each host's name, and who took each component's last
 * slot. Both are in one commit that is replaced by compare-and-swap, so a host that has been taken
 * over can claim no slot. The caller holds mirror_lock, and has just fetched. */
#pragma once

#include "trust/office.h"

/* Fails unless the remote gives our name to this machine. If another has it, the lease ends. */
bool seats_confirm(Office *office, GError **error);
/* Whether any machine has our name there. */
bool seats_has_holder(Office *office);

/* Takes our name, with the branches that go with it, and pushes them. */
bool seats_sit(Office *office, bool take_over, GError **error);

/* Sets *taken unless another machine has had this slot. */
bool seats_claim_slot(bool *taken, Office *office, const char *component, gint64 slot,
		      GError **error);
