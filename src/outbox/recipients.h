/* Whom the office has written to. The ledger holds no address, so this reads the sent items. */
#pragma once

#include "office/message.h"
#include "trust/snapshot.h"

/* Those of the message's recipients that no sent item had. */
GStrv recipients_never_written_to(const Snapshot *snapshot, const Message *message, GError **error);
