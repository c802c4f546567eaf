#include "alarm/casebook.h"
#include "cli/board.h"

bool cmd_status(Call *call, GError **error G_GNUC_UNUSED)
{
	g_autofree char *path = call->office->host ? casebook_path(call->office, false) : NULL;
	g_autoptr(json_t) book = path ? casebook_read(path) : NULL;
	g_auto(Overview) overview = { 0 };

	overview_take(&overview, call->office, json_get_text(book, "trouble"));
	board_print(call, &overview);
	return true;
}
