/* Typed actions. A channel's `actions` is JSON: name to {params, method, path, body, args}, where
 * each parameter is {choices}, {pattern} or {min, max}. No parameter can carry free text. */
#pragma once

#include "base/json.h"
#include "office/channel.h"
#include "office/field.h"

#define ACTION_PLACEHOLDER "\\{([a-z][a-z0-9_]*)\\}"

/* Never NULL. */
json_t *actions_parse(const Fields *channel, ChannelKind kind);

/* Whether the pattern matches all of the text. */
bool action_matches(const char *pattern, const char *text);

/* An action among `actions`, or a parameter among `params`. The error has the likely name. */
const json_t *action_find(const json_t *object, const char *noun, const char *name, GError **error);

/* The value as the parameter takes it, a string or a number; or NULL. */
json_t *action_read_value(const json_t *parameter, const char *name, const json_t *value,
			  GError **error);

/* The parameters of a message that asks for an action, checked against the channel's. */
json_t *action_read_params(const Channel *channel, const Message *message, GError **error);

/* A value as text. */
char *action_spell(const json_t *value);
/* "move card=OPS-7 to=doing on board" */
char *action_describe(const Message *message);

/* Puts the parameters in the place of each {name}, in one pass. With `for_url` they are escaped. */
char *action_fill(const char *template, const json_t *params, bool for_url);
/* The same through a JSON value. A string that is one placeholder takes the parameter's own type.
 */
json_t *action_fill_json(const json_t *template, const json_t *params);
