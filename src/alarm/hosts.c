#include "alarm/hosts.h"

#include "alarm/alarm.h"
#include "health/roster.h"
#include "repo/branch.h"
#include "trust/lease.h"

enum {
	SILENT_AFTER = HOUR,
};

void hosts_judge_remote(json_t *alarms, const Office *office)
{
	g_autoptr(json_t) lease = lease_read(office->host);
	g_autoptr(GError) lost = NULL;
	gint64 failing = json_get_int(lease, "failing"), deposed = json_get_int(lease, "deposed");

	/* A lease also runs out between two ticks that are far apart, which is no fault. */
	if ((failing || deposed) && !lease_check(office, &lost))
		alarm_add(alarms, ALARM_OFFICE, "remote", deposed ? deposed : failing, "%s",
			  lost->message);
	else if (failing && failing + LEASE_LENGTH <= clock_now())
		alarm_add(alarms, ALARM_OFFICE, "remote", failing,
			  "proposals and approvals are not getting through: %s",
			  json_get_text(lease, "trouble"));
}

static void judge_host(json_t *alarms, const Office *office, const char *label)
{
	g_autofree char *branch =
		office_branch_of_host(g_str_equal(label, HOST_PRIMARY) ? NULL : label, "beats");
	git_oid tip;
	g_autoptr(git_commit) commit =
		branch_tip(&tip, office->repo, BRANCH_FETCHED, branch, NULL) &&
				!git_oid_is_zero(&tip)
			? repo_commit(office->repo, &tip, NULL)
			: NULL;
	gint64 last = commit ? git_commit_time(commit) : 0;

	if (ABS(clock_now() - last) < SILENT_AFTER)
		return;

	json_t *alarm =
		last ? alarm_add(alarms, ALARM_OFFICE, "host", last,
				 "the host %s has stopped ticking; check that machine", label)
		     : alarm_add(alarms, ALARM_OFFICE, "host", 0,
				 "the host %s has never ticked; on its machine, run reeve trust "
				 "--name %s and then reeve daemon",
				 label, label);

	json_object_set_new(alarm, "incident", json_sprintf(ALARM_OFFICE "/host %s", label));
}

void hosts_judge_others(json_t *alarms, const Office *office, const GPtrArray *roster)
{
	g_autoptr(json_t) labels = json_object();
	const char *label;
	json_t *unused;

	/* An old fetch says nothing about them. */
	if (!office->link || !lease_check(office, NULL))
		return;
	json_set_text(labels, HOST_PRIMARY, NULL);
	for (guint i = 0; i < roster->len; i++) {
		const Component *component = ((Member *)roster->pdata[i])->component;

		if (component && component->host)
			json_set_text(labels, component->host, NULL);
	}
	json_object_del(labels, office->host ? host_label(office->host) : HOST_PRIMARY);
	json_object_foreach (labels, label, unused)
		judge_host(alarms, office, label);
}
