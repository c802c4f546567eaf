#include "base/process.h"
#include "cli/command.h"

#include <unistd.h>

bool cmd_send(Call *call, GError **error)
{
	g_autofree char *sender = process_sibling("reeve-send");

	execl(sender, sender, "-C", call->folder, "--items", "--now",
	      call->options.json ? "--json" : NULL, NULL);
	return fail_errno(error, "start %s", sender);
}
