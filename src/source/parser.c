#include "source/parser.h"

#include "base/process.h"
#include "office/field.h"

enum {
	PARSER_MEMORY = 1536 * MIB,
	PARSER_PROCESSES = 16,
};

Sandbox *parser_run(const char *kind, const char *spool, GError **error)
{
	g_auto(Fd) said = process_memory_file("", error);
	SandboxSpec spec = { .argv = WORDS("reeve-parse", kind, "/in", "/out"),
			     .is_reeves = true,
			     .mounts = &(Mount){ .kind = MOUNT_READ, .from = spool, .to = "/in" },
			     .mount_count = 1,
			     .memory = PARSER_MEMORY,
			     .processes = PARSER_PROCESSES,
			     .report = said,
			     .log = said };
	g_autoptr(Sandbox) sandbox = said < 0 ? NULL : sandbox_start(&spec, error);

	return sandbox && sandbox_wait(sandbox, error) ? g_steal_pointer(&sandbox) : NULL;
}
