#include "office/model.h"

static void *model_parse(const Fields *fields, const void *context G_GNUC_UNUSED)
{
	static const char *const apis[] = { "openai", "anthropic", NULL };
	Model *model = g_new0(Model, 1);

	fields_allow(fields, WORDS("api", "url", "model", "key"), NULL);
	fields_require(fields, WORDS("api", "url", "model"));
	model->name = g_strdup(fields->map->key);
	model->api = apis[field_choice(fields, "api", apis, 0)];
	model->url = field_url(fields, "url", WORDS("https", "http"));
	model->model = field_text(fields, "model");
	model->key = field_secret(fields, "key");
	return model;
}

static void model_free(void *pointer)
{
	Model *model = pointer;

	g_free(model->name);
	g_free(model->url);
	g_free(model->model);
	g_free(model->key);
	g_free(model);
}

const CatalogKind model_kind = {
	.path = "policies/models.yaml",
	.noun = "model",
	.example = "{api: openai, url: \"http://127.0.0.1:8080/v1\", model: NAME}",
	.parse = model_parse,
	.free = model_free,
};
