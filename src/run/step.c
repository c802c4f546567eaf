#include "run/step.h"

#include "office/tools.h"
#include "run/stage.h"
#include "sandbox/gateway.h"
#include "source/repository.h"

typedef struct {
	GArray *list;	  /* of Mount */
	GPtrArray *paths; /* that they point to */
} Mounts;

static void mounts_clear(Mounts *mounts)
{
	g_array_unref(mounts->list);
	g_ptr_array_unref(mounts->paths);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mounts, mounts_clear)

static void add(Mounts *mounts, MountKind kind, const char *from, const char *to)
{
	Mount mount = { .kind = kind, .from = from, .to = to };

	g_array_append_val(mounts->list, mount);
}

static char *keep(Mounts *mounts, char *path)
{
	g_ptr_array_add(mounts->paths, path);
	return path;
}

static void add_inputs(Mounts *mounts, const Run *run)
{
	const char *name;
	json_t *value;

	add(mounts, MOUNT_READ, keep(mounts, stage_path(run, "in")), "/in");
	for (guint i = 0; i < run->component->sources->len; i++) {
		const Source *source = run->component->sources->pdata[i];
		g_autofree char *folder = g_build_filename(run->home, "in", source->name, NULL);

		if (source->kind == SOURCE_GIT)
			add(mounts, MOUNT_READ, keep(mounts, repository_tree_path(folder)),
			    keep(mounts, g_strconcat("/in/", source->name, "/tree", NULL)));
	}
	for (const char *const *to = WORDS("messages", "actions", "tasks"); *to; to++)
		add(mounts, MOUNT_FOLDER, NULL, keep(mounts, g_strconcat("/out/", *to, NULL)));
	json_object_foreach (run->secrets, name, value)
		add(mounts, MOUNT_TEXT, json_string_value(value),
		    keep(mounts, g_strconcat("/secrets/", name, NULL)));
}

static void add_all(Mounts *mounts, const Run *run, const Step *step)
{
	add(mounts, MOUNT_WRITE, step->desk ? step->desk : keep(mounts, stage_path(run, "desk")),
	    "/desk");
	add(mounts, MOUNT_READ, keep(mounts, stage_path(run, "agent")), "/agent");
	add(mounts, step->scratch ? MOUNT_WRITE : MOUNT_MEMORY, step->scratch, "/scratch");
	/* A project's tests start servers of their own, and call them by this name. */
	if (run->component->repo || run->component->setup_step[0])
		add(mounts, MOUNT_TEXT, "127.0.0.1 localhost\n::1 localhost\n", "/etc/hosts");
	if (step->kind == STEP_MAIN)
		add_inputs(mounts, run);
}

static GStrv list_variables(const Run *run, const SandboxSpec *spec)
{
	g_autoptr(GStrvBuilder) env = g_strv_builder_new();
	g_autofree char *url = sandbox_service_url(SERVICE_TOOLS);
	g_autofree char *tools = g_strconcat("REEVE_TOOLS_URL=", url, NULL);
	g_autofree char *zone =
		g_strconcat("TZ=", g_time_zone_get_identifier(run->component->zone), NULL);

	g_strv_builder_add(env, zone);
	if (spec->gateway)
		gateway_add_environment(env, run->component->model);
	if (spec->tools)
		g_strv_builder_add(env, tools);
	if (run_is_simulated(run))
		g_strv_builder_add(env, "REEVE_SIMULATED=1");
	return g_strv_builder_end(env);
}

static bool is_online(const Run *run, StepKind kind)
{
	return !run_is_simulated(run) &&
	       (kind == STEP_SETUP || (kind == STEP_MAIN && component_is_online(run->component)));
}

Sandbox *step_start(const Run *run, const Step *step, GError **error)
{
	const Component *component = run->component;
	g_auto(Mounts) mounts = { g_array_new(false, false, sizeof(Mount)),
				  g_ptr_array_new_with_free_func(g_free) };

	add_all(&mounts, run, step);

	SandboxSpec spec = {
		.argv = step->argv,
		.is_reeves = step->is_reeves,
		.mounts = (Mount *)mounts.list->data,
		.mount_count = mounts.list->len,
		.programs = (const char **)component->programs,
		.folder = "/desk",
		.private = office_folder(run->snapshot->office),
		.rules = run->snapshot->rules,
		.memory = component->memory_limit,
		.processes = component->process_limit,
		.gateway = step->kind == STEP_MAIN && component->model,
		.tools = step->kind == STEP_MAIN && component->servers->len,
		.network = is_online(run, step->kind) ? (const char **)component->network : NULL,
		.prelude = step->prelude,
		.report = step->report,
		.log = step->log,
		.trims_report = step->kind == STEP_CHECK,
	};
	g_auto(GStrv) env = list_variables(run, &spec);

	spec.env = (const char **)env;
	return sandbox_start(&spec, error);
}
