#include "run/worker.h"

#include "base/clock.h"
#include "base/text.h"
#include "health/pulse.h"
#include "health/roster.h"
#include "proposal/record.h"
#include "proposal/settle.h"
#include "run/apply.h"
#include "run/cache.h"
#include "run/due.h"
#include "run/reports.h"
#include "run/run.h"
#include "run/runlog.h"
#include "run/slot.h"
#include "source/cursor.h"
#include "source/maildir.h"
#include "trust/lease.h"

enum {
	RUN_ID_DIGITS = 12,
	/* With this many failures in a row, the cause is not the mail. */
	FAILURES_IN_A_ROW = 3,
};

/* New rules end a job, and a sequel takes the rest of its mail. */
typedef struct {
	const char *trigger; /* set while there is more to do */
	GHashTable *tried;   /* ids of mail */
	GString *reports;
} Sequel;

typedef struct {
	Run shared; /* what all its runs have in common */
	Office *office;
	const char *trigger;
	gint64 slot;
	GHashTable *tried;
	GString *reports;
	bool is_sequel, is_outdated, is_full;
	bool is_quiet; /* a poll of a healthy component, which records nothing if it finds nothing
			*/
} Job;

static bool begin(Run *run, const Job *job, Mail *mail, GError **error)
{
	const Component *component = job->shared.component;
	g_autofree char *id = text_random(RUN_ID_DIGITS);

	*run = job->shared;
	run->mail = mail;
	run->record = json_pack("{s:s, s:s, s:s, s:s?, s:s, s:s?, s:I, s:I, s:b, s:b}", "id", id,
				"component", component->name, "trigger", job->trigger, "item",
				mail ? mail->id : NULL, "rules", HEX(&run->snapshot->tip), "model",
				component->model ? component->model->model : NULL, "started",
				(json_int_t)clock_now(), "timeout", (json_int_t)component->timeout,
				"needs_arming", run_needs_arming(run), "has_secrets",
				component->secrets[0] && !run_is_simulated(run));
	if (run->order->dry_run)
		json_object_set_new(run->record, "dry_run", json_true());
	if (job->slot)
		json_set_int(run->record, "slot", job->slot);
	wire_empty_files(run->wire);
	if (!runlog_begin(job->office, run->record, error))
		return false;
	wire_tell(run->wire, WIRE_BEGIN, run->record);
	return true;
}

static bool end(const Run *run, const Job *job, GError **error)
{
	/* Or a switch could have the guard end the same run a second time. */
	wire_ask_to_apply(run->wire);
	if (!runlog_end(job->office, run->record, error))
		return false;
	json_object_del(run->record, "transcript");
	wire_tell(run->wire, WIRE_END, run->record);
	return true;
}

/* A run that ends before any program starts. `text` is its report, or else its cause. */
static bool conclude(const Job *job, Outcome outcome, const char *text, GError **error)
{
	g_auto(Run) run = { 0 };
	bool is_good = outcome_is_success(outcome);

	if (!begin(&run, job, NULL, error))
		return false;
	runlog_set_outcome(run.record, outcome, is_good ? NULL : text, is_good ? NULL : text);
	json_set_text(run.record, "report", is_good ? text : "");
	json_object_set_new(run.record, "beat", json_boolean(is_good));
	return end(&run, job, error);
}

static bool perform(Outcome *outcome, Job *job, Mail *mail, GError **error)
{
	g_auto(Run) run = { 0 };

	if (!begin(&run, job, mail, error))
		return false;
	run_perform(&run);
	*outcome = runlog_outcome(run.record);

	const char *report = json_get_text(run.record, "report");

	if (*outcome <= OUTCOME_BLIND && !text_is_blank(report) && job->reports->len < MIB)
		g_string_append_printf(job->reports, "%s%s", report,
				       g_str_has_suffix(report, "\n") ? "" : "\n");
	return end(&run, job, error);
}

/* The cursor can be lost with the state, but a proposal is in git. */
static bool recall_answered(const Job *job, GError **error)
{
	const char *name = job->shared.component->name;
	g_autoptr(json_t) rows = store_rows(
		job->office->store, error,
		"SELECT item FROM proposals WHERE agent = ?1 AND item IS NOT NULL AND NOT EXISTS"
		" (SELECT 1 FROM seen WHERE component = ?1 AND seen.item = proposals.item)",
		TEXT(name));

	json_each (row, rows)
		if (!cursor_advance(job->office->store, name, json_get_text(row, "item"), error))
			return false;
	return rows != NULL;
}

static void describe_left_out(GString *report, const Job *job, const Waiting *mail)
{
	g_autofree char *start = clock_format_local(mail->start, job->shared.component->zone);

	if (mail->too_old)
		g_string_append_printf(report,
				       "Left alone, as over a week old at the first look: %u. It "
				       "starts from %s.\n",
				       mail->too_old, start);
	if (mail->all.truncated)
		g_string_append(report, "The source is truncated: rows past its cap get no run.\n");
}

static bool conclude_without_mail(const Job *job, const Waiting *mail, GError **error)
{
	const Source *source = job->shared.component->each;
	g_autoptr(GString) report = g_string_new(NULL);

	g_string_printf(report, "No new %s in %s.\n", source_is_mail(source) ? "mail" : "rows",
			source->name);
	describe_left_out(report, job, mail);
	return conclude(job, OUTCOME_NOTHING, report->str, error);
}

static bool set_mark(const Job *job, Mark mark, gint64 value, GError **error)
{
	return job->shared.order->dry_run ||
	       cursor_set_mark(job->office->store, job->shared.component->name, mark, value, error);
}

/* Says once that some items will get no run, and again if a cap begins to leave some out. */
static bool tell_left_out(Job *job, const Waiting *mail, GError **error)
{
	g_autoptr(GString) report = g_string_new(NULL);
	gint64 news = mail->too_old || mail->all.truncated ? mail->start : 0;

	if (news &&
	    news != cursor_mark(job->office->store, job->shared.component->name, MARK_TOLD)) {
		describe_left_out(report, job, mail);
		g_string_append(job->reports, report->str);
		job->is_quiet = false;
		if (mail->waiting->len && !conclude(job, OUTCOME_NOTHING, report->str, error))
			return false;
	}
	return set_mark(job, MARK_TOLD, news, error);
}

static bool is_there(const Waiting *mail, const Mail *next)
{
	return next->path ? maildir_follow(&mail->all, next) : !next->is_gone;
}

static bool perform_waiting(Job *job, const Waiting *mail, GError **error)
{
	const Component *component = job->shared.component;
	Outcome outcome = OUTCOME_OK;
	gint64 room;

	for (guint i = 0, failures = 0; i < mail->waiting->len && !job->is_outdated; i++) {
		Mail *next = mail->waiting->pdata[i];

		if (g_hash_table_contains(job->tried, next->id) || !is_there(mail, next))
			continue;
		if (!apply_room(&room, job->office->store, component, error))
			return false;
		/* Checked first, so that no tokens are spent on a draft that could not be kept. */
		if (room <= 0 && !run_is_simulated(&job->shared)) {
			job->is_full = true;
			break;
		}
		g_hash_table_add(job->tried, g_strdup(next->id));
		if (!set_mark(job, MARK_BACKLOG, i + 1 < mail->untried, error) ||
		    !perform(&outcome, job, next, error))
			return false;
		failures = outcome_is_success(outcome) ? 0 : failures + 1;
		if (outcome_is_stop(outcome) || failures == FAILURES_IN_A_ROW)
			return true;
		job->is_outdated = i + 1 < mail->waiting->len && !job->shared.order->dry_run &&
				   !snapshot_is_current(job->shared.snapshot);
	}
	return set_mark(job, MARK_BACKLOG, 0, error);
}

static bool perform_each(Job *job, GError **error)
{
	const Component *component = job->shared.component;
	const JobOrder *order = job->shared.order;
	g_autofree char *cache = cache_folder(job->shared.home, component->each);
	const Scope scope = { .office = job->shared.snapshot->tree, .cache = cache };
	g_autoptr(GError) dead = NULL;
	g_auto(Waiting) mail = { 0 };
	Outcome outcome;

	if (!set_mark(job, MARK_POLLED, clock_now(), error) ||
	    !cache_drop_strays(job->shared.home, component, error) || !recall_answered(job, error))
		return false;
	if (!cursor_waiting(&mail, job->office->store, component->name, component->each, &scope,
			    order->unattended, &dead))
		return conclude(job, OUTCOME_BLIND, dead->message, error);
	job->shared.listing = &mail.all;

	bool went_well = tell_left_out(job, &mail, error) && perform_waiting(job, &mail, error);

	job->shared.listing = NULL;
	if (!went_well)
		return false;
	if (job->is_full)
		return conclude(job, OUTCOME_FAILED,
				"it has as many open proposals as its max_open allows; "
				"approve or refuse some",
				error);
	if (g_hash_table_size(job->tried) || job->is_quiet)
		return true;
	return order->message ? perform(&outcome, job, NULL, error)
			      : conclude_without_mail(job, &mail, error);
}

static json_t *enrol(const Snapshot *snapshot, const Component *component, GError **error)
{
	Office *office = snapshot->office;
	g_auto(Transaction) transaction = store_begin(office->store, error);
	g_autoptr(json_t) pulse = transaction && roster_enrol(snapshot, component, error)
					  ? pulse_get(office, component->name, error)
					  : NULL;

	return pulse && store_commit(&transaction, error) ? g_steal_pointer(&pulse) : NULL;
}

/* Leaves the trigger NULL when nothing is due. */
static bool find_trigger(Job *job, const json_t *pulse, GError **error)
{
	const Run *shared = &job->shared;
	bool taken = true;
	Due due;

	if (!shared->order->unattended || job->is_sequel)
		return true;
	if (!due_find(&due, shared->snapshot, shared->component, pulse, error) ||
	    (due.slot && !slot_take(&taken, job->office, shared->component->name, due.slot, error)))
		return false;
	job->trigger = taken ? due.trigger : NULL;
	job->slot = due.slot;
	job->is_quiet = g_strcmp0(due.trigger, "poll") == 0 && json_get_int(pulse, "beat") &&
			!json_get_int(pulse, "failures");
	return true;
}

/* So that the run's history holds what people have decided since the last tick. */
static bool settle(const Job *job, GError **error)
{
	g_auto(Fd) lock = record_lock(job->office, error);

	return lock >= 0 && settle_record(job->office, job->shared.component->name, error);
}

static bool do_job(Job *job, GError **error)
{
	const Component *component = job->shared.component;
	g_autoptr(json_t) pulse = enrol(job->shared.snapshot, component, error);
	g_autoptr(json_t) changed =
		pulse ? due_changes(job->shared.snapshot, component, pulse, error) : NULL;
	Outcome outcome;

	job->shared.changed = changed;
	if (!changed || !find_trigger(job, pulse, error))
		return false;
	if (!job->trigger || (job->is_sequel && !component->each))
		return true;
	if (!settle(job, error) ||
	    !(component->each ? perform_each(job, error) : perform(&outcome, job, NULL, error)))
		return false;
	return !job->reports->len || job->shared.order->dry_run ||
	       reports_publish(job->office, component->name, job->reports->str, error);
}

static bool work(Sequel *sequel, const JobOrder *order, const Wire *wire, GError **error)
{
	const char *trigger = g_steal_pointer(&sequel->trigger);
	g_autoptr(Office) office = office_open(order->folder, error);

	if (!office || !office_require_host(office, error))
		return false;

	g_autoptr(Snapshot) snapshot = snapshot_take(office, error);
	g_autoptr(GError) unfit = NULL, why = NULL;

	if (!snapshot || !pulse_restore(office, error) ||
	    !runlog_recover(office, order->name, error))
		return false;

	g_autoptr(Component) component = component_load(snapshot->rules, order->name, &unfit);

	/* Unattended, these are for the alarms to tell. */
	if (!component || !component_check_ready(component, &unfit))
		return order->unattended || fail_with(error, &unfit);

	if (roster_is_elsewhere(office, component))
		return order->unattended ||
		       fail(error, ERROR_INVALID, "%s runs on the host %s, and this is %s",
			    order->name, component->host ? component->host : HOST_PRIMARY,
			    host_label(office->host));

	g_autofree char *home = g_build_filename(office->host->state, "work", order->name, NULL);
	Job job = { .shared = { .order = order,
				.wire = wire,
				.snapshot = snapshot,
				.component = component,
				.home = home },
		    .office = office,
		    .trigger = trigger		? trigger
			       : order->dry_run ? "dry-run"
						: "person",
		    .is_sequel = trigger != NULL,
		    .tried = sequel->tried,
		    .reports = sequel->reports };
	Stop stop = lease_check(office, &why) ? arming_check(snapshot, order->name,
							     run_needs_arming(&job.shared), &why)
					      : STOP_DISARMED;

	if (stop != STOP_NONE)
		return order->unattended ||
		       conclude(&job, outcome_of_stop(stop), why->message, error);
	if (!do_job(&job, error))
		return false;
	sequel->trigger = job.is_outdated ? job.trigger : NULL;
	return true;
}

void worker_work(const JobOrder *order, const Wire *wire)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) reports = g_string_new(NULL);
	Sequel sequel = { .tried = tried, .reports = reports };

	while (work(&sequel, order, wire, &error))
		if (!sequel.trigger)
			return;

	g_autoptr(json_t) note = json_pack("{s:o, s:b}", "message", json_text(error->message),
					   "busy", error_is(error, ERROR_BUSY));

	wire_tell(wire, WIRE_ERROR, note);
}
