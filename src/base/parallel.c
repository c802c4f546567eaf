#include "base/parallel.h"

typedef struct {
	const GPtrArray *items;
	GFunc work;
	void *data;
	int taken;
} Share;

static void *take_turns(void *pointer)
{
	Share *share = pointer;

	for (guint i; (i = (guint)g_atomic_int_add(&share->taken, 1)) < share->items->len;)
		share->work(share->items->pdata[i], share->data);
	return NULL;
}

void parallel_each(const GPtrArray *items, guint most, GFunc work, void *data)
{
	Share share = { .items = items, .work = work, .data = data };
	g_autoptr(GPtrArray) helpers = g_ptr_array_new();

	while (helpers->len + 1 < MIN(items->len, most)) {
		GThread *helper = g_thread_try_new(NULL, take_turns, &share, NULL);

		if (!helper)
			break;
		g_ptr_array_add(helpers, helper);
	}
	take_turns(&share);
	for (guint i = 0; i < helpers->len; i++)
		g_thread_join(helpers->pdata[i]);
}
