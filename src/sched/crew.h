/* The scheduler's children: a bounded number of jobs, one sender and one teller of alarms. */
#pragma once

#include "sched/plan.h"

/* `reeve job` ends with this when it could not even record a run. */
enum {
	CREW_EXIT_TROUBLE = 3,
};

typedef struct Crew Crew;

/* With `once`, nothing is started twice but the alarms. */
Crew *crew_new(const char *folder, unsigned job_limit, bool once);
void crew_free(Crew *crew);

/* Takes a new plan in the place of the last. `trouble` is why it is not whole, or NULL. */
void crew_assign(Crew *crew, const Plan *plan, const char *trouble);
void crew_want_alarms(Crew *crew, bool ping);

/* Starts whatever is waiting and has room. */
void crew_start(Crew *crew);
/* Collects the children that have ended. True when it is time for a new plan. */
bool crew_reap(Crew *crew);
/* Asks each child to end, and starts no more. */
void crew_dismiss(Crew *crew);

bool crew_is_idle(const Crew *crew);
/* Whether the last look at the alarms found none open. */
bool crew_is_well(const Crew *crew);
