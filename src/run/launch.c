#include "run/launch.h"

#include "base/process.h"
#include "run/runlog.h"
#include "run/servers.h"
#include "run/stage.h"
#include "run/step.h"
#include "sandbox/desk.h"
#include "sandbox/gateway.h"
#include "sandbox/seal.h"
#include "sandbox/tail.h"
#include "sandbox/walk.h"

#include <signal.h>
#include <string.h>

enum {
	OUT_FILES = 2000,
	OUT_BYTES = 32 * MIB,
};

/* The folders that the steps of one launch share. */
typedef struct {
	Desk *desk;
	char *folder;  /* the desk's */
	Seal *seal;    /* for checks */
	char *scratch; /* NULL for memory */
	bool drops_scratch, drops_desk;
} Bench;

static void bench_clear(Bench *bench)
{
	/* What stays is removed before it is used again. */
	if (bench->drops_scratch)
		file_remove(AT_FDCWD, bench->scratch, NULL);
	if (bench->drops_desk)
		file_remove(AT_FDCWD, bench->folder, NULL);
	g_clear_pointer(&bench->desk, desk_free);
	g_clear_pointer(&bench->seal, seal_free);
	g_free(bench->folder);
	g_free(bench->scratch);
	*bench = (Bench){ 0 };
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_clear)

void leavings_clear(Leavings *leavings)
{
	g_clear_pointer(&leavings->out, g_tree_unref);
	g_clear_pointer(&leavings->edits, g_ptr_array_unref);
	g_clear_pointer(&leavings->savepoint, savepoint_free);
}

/* Memory cannot pass from one sandbox to the next, so steps share a folder on the disk. */
static bool borrow_scratch(Bench *bench, const Run *run, GError **error)
{
	bench->scratch = stage_path(run, LAUNCH_SCRATCH);
	bench->drops_scratch = true;
	return file_remove(AT_FDCWD, bench->scratch, error) &&
	       file_make_folder(bench->scratch, error);
}

static bool choose_scratch(Bench *bench, Leavings *leavings, const Run *run, GError **error)
{
	if (!run->component->keep_scratch || run->order->dry_run)
		return !run->component->setup_step[0] || borrow_scratch(bench, run, error);
	bench->scratch = stage_path(run, "scratch");
	leavings->savepoint = savepoint_take(bench->scratch, error);
	return leavings->savepoint != NULL;
}

static bool set_up(const Bench *bench, const Run *run, int log, GError **error)
{
	static const char ended[] = "[setup ended well]\n";
	Step step = { .kind = STEP_SETUP,
		      .argv = (const char **)run->component->setup_step,
		      .desk = bench->folder,
		      .scratch = bench->scratch,
		      .log = log };

	if (!step.argv[0])
		return true;

	g_autoptr(Sandbox) sandbox = step_start(run, &step, error);

	if (!sandbox || !sandbox_wait(sandbox, error) || !desk_settle(bench->desk, error))
		return fail_prefix(error, "setup: ");
	return tail_append(log, ended, strlen(ended), error);
}

static bool furnish(Bench *bench, const Run *run, const GPtrArray *edits, int log, GError **error)
{
	bench->desk =
		desk_prepare(bench->folder, run->ground->tree, (const char **)run->visible, error);
	if (bench->desk && run->ground->guest)
		desk_obey_gitignore(bench->desk);
	if (!bench->desk || (!edits && !run->component->setup_step[0]))
		return bench->desk != NULL;
	return desk_take_inventory(bench->desk, error) && set_up(bench, run, log, error) &&
	       desk_lay(bench->desk, edits, error);
}

static bool take_inventory(void *desk, GError **error)
{
	return desk_take_inventory(desk, error);
}

/* What a service says of the run counts for more than the program's exit, but for a broken rule. */
static bool outrank(GError **error, GError **verdict)
{
	if (error_is(*error, ERROR_INVALID))
		return false;
	g_clear_error(error);
	return fail_with(error, verdict);
}

static bool wait_with_servers(Sandbox *sandbox, const Run *run, GError **error)
{
	g_autoptr(GError) fault = NULL;

	if (!run->component->servers->len)
		return sandbox_wait(sandbox, error);

	Fd listener = sandbox_take_listener(sandbox, SERVICE_TOOLS);
	Servers *servers = servers_start(run, listener, error);

	file_close(&listener);
	if (!servers)
		return false;

	bool ended_well = sandbox_wait(sandbox, error);

	return servers_stop(servers, &fault) ? ended_well : outrank(error, &fault);
}

static bool wait_with_gateway(Sandbox *sandbox, const Run *run, GError **error)
{
	const Model *model = run->component->model;
	g_autoptr(GError) fault = NULL;
	Gateway gateway;

	if (!model)
		return sandbox_wait(sandbox, error);

	Fd listener = sandbox_take_listener(sandbox, SERVICE_GATEWAY);
	bool started = gateway_start(&gateway, model, run->allowance, listener,
				     run->wire->transcript, error);

	/* If the gateway dies, calls must be refused, not left waiting on our copy. */
	file_close(&listener);
	if (!started)
		return false;

	bool ended_well = wait_with_servers(sandbox, run, error);
	g_autofree char *transcript =
		gateway_stop(&gateway, &fault) ? wire_transcript(run->wire, &fault) : NULL;

	if (!transcript || !gateway_verdict(transcript, &fault))
		return outrank(error, &fault);
	return ended_well && gateway_was_answered(transcript, error);
}

static Sandbox *start_main(Bench *bench, Leavings *leavings, const Run *run, GError **error)
{
	const char *const *program = (const char **)run->component->run;

	bench->folder = stage_path(run, "desk");
	if (!choose_scratch(bench, leavings, run, error) ||
	    !furnish(bench, run, run->carried, run->wire->log, error))
		return NULL;
	return step_start(run,
			  &(Step){ .kind = STEP_MAIN,
				   .argv = *program ? program : WORDS("reeve-agent"),
				   .is_reeves = !*program,
				   .scratch = bench->scratch,
				   .prelude = { take_inventory, bench->desk },
				   .report = run->wire->report,
				   .log = run->wire->log },
			  error);
}

bool launch(Leavings *out, const Run *run, GError **error)
{
	g_auto(Bench) bench = { 0 };
	g_autoptr(Sandbox) sandbox = start_main(&bench, out, run, error);

	/* The agent has not run yet, so it broke no rule. */
	if (!sandbox)
		(*error)->code = ERROR_FAILED;
	if (!sandbox || !wait_with_gateway(sandbox, run, error))
		return false;
	out->out = walk_collect(
		sandbox_out(sandbox),
		(Allowance){ .label = "/out", .files = OUT_FILES, .bytes = OUT_BYTES }, error);
	out->edits = out->out ? desk_collect(bench.desk, error) : NULL;
	return out->edits != NULL;
}

void launch_conclude(const Leavings *leavings, const Run *run)
{
	if (!leavings->savepoint)
		return;
	/* Copies that cannot be removed now fail the next run. */
	if (runlog_outcome(run->record) != OUTCOME_REJECTED)
		savepoint_release(leavings->savepoint, NULL);
	else if (!savepoint_restore(leavings->savepoint, NULL))
		json_object_set_new(
			run->record, "cause",
			json_sprintf("%s; /scratch could not be put back, and was emptied",
				     json_get_text(run->record, "cause")));
}

static json_t *check(const Bench *bench, const Run *run, const char *command, GError **error)
{
	g_auto(Fd) report = process_memory_file("", error);
	g_auto(Fd) log = report < 0 ? -1 : process_memory_file("", error);
	Step step = { .kind = STEP_CHECK,
		      .argv = WORDS("sh", "-c", command),
		      .desk = bench->folder,
		      .scratch = bench->scratch,
		      .report = report,
		      .log = log };
	g_autoptr(Sandbox) sandbox = log < 0 ? NULL : step_start(run, &step, error);
	g_autoptr(GError) cause = NULL;

	if (!sandbox)
		return NULL;

	bool was_stopped = !sandbox_wait(sandbox, &cause) && sandbox_status(sandbox) < 0;
	g_autofree char *output = process_memory_text(report, MIB, NULL);
	g_autofree char *said = process_memory_text(log, MIB, NULL);
	g_autofree char *whole =
		g_strjoin("\n", said ? said : "", was_stopped ? cause->message : NULL, NULL);

	return json_pack("{s:i, s:o, s:o}", "status",
			 was_stopped ? 128 + SIGKILL : sandbox_status(sandbox), "output",
			 json_text(output), "log", json_text(whole));
}

/* The agent's own desk would have the times that it gave its files, and make goes by those. */
static bool furnish_for_checks(Bench *bench, const Run *run, const GPtrArray *edits, GError **error)
{
	g_auto(Fd) log = process_memory_file("", error);
	g_autoptr(GError) cause = NULL;

	bench_clear(bench);
	bench->folder = stage_path(run, LAUNCH_CHECKS_DESK);
	bench->drops_desk = true;
	if (log < 0 || !borrow_scratch(bench, run, error))
		return false;
	if (furnish(bench, run, edits, log, &cause)) {
		bench->seal = seal_make(bench->folder, run->ground->tree, edits, error);
		return bench->seal != NULL;
	}

	g_autofree char *words = tail_last_line(log);

	return fail(error, ERROR_FAILED, "%s%s%s", cause->message, *words ? ": " : "", words);
}

json_t *launch_checks(const Run *run, const GPtrArray *edits, const char *const *commands,
		      GError **error)
{
	g_auto(Bench) bench = { 0 };
	g_autoptr(json_t) results = json_array();

	for (; *commands; commands++) {
		/* A check runs the agent's code, which could change what the next one judges. */
		bool is_as_proposed = bench.seal && seal_is_whole(bench.seal);

		if ((!is_as_proposed && !furnish_for_checks(&bench, run, edits, error)) ||
		    json_array_append_new(results, check(&bench, run, *commands, error)) < 0)
			return NULL;
	}
	return g_steal_pointer(&results);
}
