#include "gateway/shape.h"

#include "base/text.h"

#include <string.h>

enum {
	QUOTE_LIMIT = 64,
};

static bool check_object(json_t *object, const Shape *shapes, const char *place, GError **error);

static bool is_listed(const char *names, const char *name)
{
	size_t wanted = strlen(name);

	while (names && *names) {
		size_t length = strcspn(names, " ");

		if (length == wanted && memcmp(names, name, length) == 0)
			return true;
		names += length + (names[length] == ' ');
	}
	return false;
}

static bool is_plain(const json_t *value)
{
	for (size_t i = 0; i < json_array_size(value); i++)
		if (json_is_object(json_array_get(value, i)) ||
		    json_is_array(json_array_get(value, i)))
			return false;
	return !json_is_object(value);
}

static bool refers_outside(json_t *schema)
{
	const char *target = json_get_text(schema, "$ref");
	const char *name;
	json_t *member;
	size_t i;

	if (target && target[0] != '#')
		return true;
	json_object_foreach (schema, name, member)
		if (refers_outside(member))
			return true;
	json_array_foreach (schema, i, member)
		if (refers_outside(member))
			return true;
	return false;
}

static bool check_child(json_t *value, const ShapeChild *child, GError **error)
{
	json_t *element;
	size_t i;

	if (child->or_text && json_is_string(value))
		return true;
	if (!json_is_array(value))
		return check_object(value, child->shapes, child->name, error);
	json_array_foreach (value, i, element)
		if (!check_object(element, child->shapes, child->name, error))
			return false;
	return true;
}

static const ShapeChild *find_child(const Shape *shape, const char *name)
{
	for (const ShapeChild *child = shape->children; child && child->name; child++)
		if (g_str_equal(child->name, name))
			return child;
	return NULL;
}

static bool check_member(const Shape *shape, const char *name, json_t *value, const char *place,
			 GError **error)
{
	const ShapeChild *child = find_child(shape, name);

	if (child)
		return check_child(value, child, error);
	if (g_str_equal(name, "type") || is_listed(shape->opaque, name))
		return true;
	if (is_listed(shape->plain, name))
		return is_plain(value) ||
		       fail(error, ERROR_INVALID, "%s in %s may not hold an object", name, place);
	if (is_listed(shape->schemas, name))
		return !refers_outside(value) ||
		       fail(error, ERROR_INVALID, "%s has a $ref that does not start with #", name);
	if (is_listed(shape->data_urls, name))
		return (json_is_string(value) &&
			g_str_has_prefix(json_string_value(value), "data:")) ||
		       fail(error, ERROR_INVALID, "%s in %s must be a data: URL", name, place);

	g_autofree char *quoted = text_line(name, QUOTE_LIMIT);

	return fail(error, ERROR_INVALID, "\"%s\" is not allowed in %s", quoted, place);
}

static bool check_object(json_t *object, const Shape *shapes, const char *place, GError **error)
{
	const json_t *stated = json_object_get(object, "type");
	const char *type = stated && !json_is_null(stated) ? json_string_value(stated) : "";
	const Shape *shape = shapes;

	if (!json_is_object(object) || !type)
		return fail(error, ERROR_INVALID, "%s holds a value of the wrong kind", place);
	while (shape->type && !g_str_equal(shape->type, type))
		shape++;
	if (!shape->type) {
		g_autofree char *quoted = text_line(type, QUOTE_LIMIT);

		return fail(error, ERROR_INVALID, "the type \"%s\" is not allowed in %s", quoted,
			    place);
	}
	for (void *at = json_object_iter(object), *next; at; at = next) {
		const char *name = json_object_iter_key(at);
		json_t *value = json_object_iter_value(at);

		next = json_object_iter_next(object, at);
		if (!json_is_null(value)) {
			if (!check_member(shape, name, value, place, error))
				return false;
		} else if (!find_child(shape, name)) {
			json_object_del(object, name);
		}
	}
	return true;
}

bool shape_check(json_t *request, const Shape *shapes, GError **error)
{
	return check_object(request, shapes, "the request", error);
}
