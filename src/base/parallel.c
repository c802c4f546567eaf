#include "base/parallel.h"

enum {
	MOST_THREADS = 8,
};

typedef struct {
	guint count;
	ParallelJob job;
	void *data;
	int taken;
} Share;

static void *take_turns(void *pointer)
{
	Share *share = pointer;

	for (guint i; (i = (guint)g_atomic_int_add(&share->taken, 1)) < share->count;)
		share->job(i, share->data);
	return NULL;
}

void parallel_each(guint count, guint threads, ParallelJob job, void *data)
{
	Share share = { .count = count, .job = job, .data = data };
	g_autoptr(GPtrArray) helpers = g_ptr_array_new();

	while (helpers->len + 1 < MIN(count, threads)) {
		GThread *helper = g_thread_try_new(NULL, take_turns, &share, NULL);

		if (!helper)
			break;
		g_ptr_array_add(helpers, helper);
	}
	take_turns(&share);
	for (guint i = 0; i < helpers->len; i++)
		g_thread_join(helpers->pdata[i]);
}

guint parallel_threads_for(guint count, guint share)
{
	guint wanted = MIN(count / share, MOST_THREADS);

	return wanted > 1 ? MIN(wanted, g_get_num_processors()) : 1;
}
