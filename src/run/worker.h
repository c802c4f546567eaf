/* The worker: decides which runs a job has, and performs them one after another. It may block;
 * its guard kills it. */
#pragma once

#include "run/job.h"
#include "run/wire.h"

/* Tells the guard of each run, and of an error. */
void worker_work(const JobOrder *order, const Wire *wire);
