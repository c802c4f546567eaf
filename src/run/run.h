/* One run, inside the worker: stage its inputs, launch it, harvest what it left, apply that. */
#pragma once

#include "office/component.h"
#include "run/ground.h"
#include "run/job.h"
#include "run/wire.h"
#include "source/listing.h"
#include "trust/snapshot.h"

typedef struct {
	const JobOrder *order;
	const Wire *wire;
	const Snapshot *snapshot;
	const Component *component;
	const char *home;      /* the component's own folder in the state */
	const json_t *changed; /* the paths that `on:` saw change */
	Mail *mail;	       /* the item of an `each:` run, or NULL */
	Listing *listing;      /* where that came from */

	json_t *record;
	Ground *ground;
	json_t *parsed;	 /* that mail's fields; NULL for a row */
	GStrv visible;	 /* the patterns that make up /desk */
	json_t *secrets; /* name to value */
} Run;

void run_clear(Run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

bool run_is_simulated(const Run *run);
bool run_needs_arming(const Run *run);

/* Leaves the outcome, whatever it is, in the record. */
void run_perform(Run *run);
