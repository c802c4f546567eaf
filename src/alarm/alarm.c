#include "alarm/alarm.h"

#include "base/clock.h"

json_t *alarm_add(json_t *alarms, const char *component, const char *kind, gint64 since,
		  const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	json_t *alarm =
		json_pack("{s:o, s:s, s:o, s:I, s:o}", "component", json_text(component), "kind",
			  kind, "message", json_text(message), "since", (json_int_t)since,
			  "incident", json_sprintf("%s/%s", component, kind));

	json_array_append_new(alarms, alarm);
	return alarm;
}

char *alarm_format(const json_t *alarm, GTimeZone *zone)
{
	gint64 since = json_get_int(alarm, "since");
	g_autofree char *time = since ? clock_format_local(since, zone) : NULL;

	return g_strdup_printf("%s: %s%s%s: %s", json_get_text(alarm, "component"),
			       json_get_text(alarm, "kind"), time ? " since " : "",
			       time ? time : "", json_get_text(alarm, "message"));
}

json_t *alarms_describe(const json_t *alarms)
{
	json_t *list = json_array();

	json_each (alarm, alarms)
		json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:o}", "component",
						      json_get_text(alarm, "component"), "kind",
						      json_get_text(alarm, "kind"), "message",
						      json_get_text(alarm, "message"), "since",
						      json_time(json_get_int(alarm, "since"))));
	return list;
}
