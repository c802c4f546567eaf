#include "repo/gather.h"

#include "base/file.h"
#include "base/parallel.h"

#include <git2/sys/odb_backend.h>
#include <string.h>

enum {
	ABOVE_THE_DISK = 1000,
	HELD_LIMIT = 16 * MIB,
	/* They wait more than they compute, and a journal serves many syncs with one commit. */
	WRITERS = 8,
};

typedef struct {
	git_oid id;
	git_object_t type;
	size_t size;
	char data[];
} Object;

typedef struct {
	git_odb_backend backend;
	git_odb_backend *disk;
	GHashTable *held; /* id to Object */
	size_t held_bytes;
	bool is_gathering;
} Gatherer;

typedef struct {
	git_odb_backend *disk;
	const GPtrArray *objects;
	char *cause; /* of the first failure, since libgit2's last error belongs to its thread */
} Load;

static guint hash_id(const void *id)
{
	guint start;

	memcpy(&start, ((const git_oid *)id)->id, sizeof(start));
	return start;
}

static gboolean ids_match(const void *a, const void *b)
{
	return git_oid_equal(a, b);
}

static void unload(guint index, void *data)
{
	Load *load = data;
	const Object *object = load->objects->pdata[index];

	if (g_atomic_pointer_get(&load->cause) ||
	    load->disk->write(load->disk, &object->id, object->data, object->size, object->type) >=
		    0)
		return;

	char *cause = g_strdup(repo_last_error());

	if (!g_atomic_pointer_compare_and_exchange(&load->cause, NULL, cause))
		g_free(cause);
}

static bool write_held(Gatherer *gatherer, GError **error)
{
	g_autoptr(GPtrArray) objects = g_ptr_array_new();
	Load load = { .disk = gatherer->disk, .objects = objects };
	GHashTableIter each;
	void *object;

	g_hash_table_iter_init(&each, gatherer->held);
	while (g_hash_table_iter_next(&each, NULL, &object))
		g_ptr_array_add(objects, object);
	parallel_each(objects->len, WRITERS, unload, &load);

	g_autofree char *cause = load.cause;

	if (cause)
		return fail(error, ERROR_FAILED, "cannot write a commit: %s", cause);
	g_hash_table_remove_all(gatherer->held);
	gatherer->held_bytes = 0;
	return true;
}

/* What it passes over, or fails to make room for, libgit2 writes by itself. */
static int hold(git_odb_backend *backend, const git_oid *id, const void *data, size_t size,
		git_object_t type)
{
	Gatherer *gatherer = (Gatherer *)backend;

	if (!gatherer->is_gathering || size > HELD_LIMIT ||
	    (gatherer->held_bytes + size > HELD_LIMIT && !write_held(gatherer, NULL)))
		return GIT_PASSTHROUGH;

	Object *object = g_malloc(sizeof(Object) + size);

	*object = (Object){ .id = *id, .type = type, .size = size };
	memcpy(object->data, data, size);
	g_hash_table_replace(gatherer->held, &object->id, object);
	gatherer->held_bytes += size;
	return 0;
}

static const Object *find(git_odb_backend *backend, const git_oid *id)
{
	return g_hash_table_lookup(((Gatherer *)backend)->held, id);
}

static int holds(git_odb_backend *backend, const git_oid *id)
{
	return find(backend, id) != NULL;
}

static int read_header(size_t *size, git_object_t *type, git_odb_backend *backend,
		       const git_oid *id)
{
	const Object *object = find(backend, id);

	if (!object)
		return GIT_ENOTFOUND;
	*size = object->size;
	*type = object->type;
	return 0;
}

/* libgit2 counts on a NUL after the content. */
static int read_whole(void **data, size_t *size, git_object_t *type, git_odb_backend *backend,
		      const git_oid *id)
{
	if (read_header(size, type, backend, id) < 0)
		return GIT_ENOTFOUND;

	char *copy = *data = git_odb_backend_data_alloc(backend, *size + 1);

	if (!copy)
		return -1;
	memcpy(copy, find(backend, id)->data, *size);
	copy[*size] = '\0';
	return 0;
}

static void gatherer_free(git_odb_backend *backend)
{
	Gatherer *gatherer = (Gatherer *)backend;

	if (gatherer->disk)
		gatherer->disk->free(gatherer->disk);
	g_hash_table_unref(gatherer->held);
	g_free(gatherer);
}

static Gatherer *gatherer_of(git_odb *odb)
{
	git_odb_backend *backend;

	for (size_t i = 0; i < git_odb_num_backends(odb); i++)
		if (git_odb_get_backend(&backend, odb, i) == 0 && backend->write == hold)
			return (Gatherer *)backend;
	return NULL;
}

static bool add_gatherer(git_repository *repo, git_odb *odb)
{
	g_autofree char *folder = g_build_filename(git_repository_commondir(repo), "objects", NULL);
	Gatherer *gatherer = g_new0(Gatherer, 1);

	gatherer->backend = (git_odb_backend){ .version = GIT_ODB_BACKEND_VERSION,
					       .read = read_whole,
					       .read_header = read_header,
					       .exists = holds,
					       .write = hold,
					       .free = gatherer_free };
	gatherer->held = g_hash_table_new_full(hash_id, ids_match, NULL, g_free);
	if (git_odb_backend_loose(&gatherer->disk, folder, -1, true, 0, 0) == 0 &&
	    git_odb_add_backend(odb, &gatherer->backend, ABOVE_THE_DISK) == 0)
		return true;
	gatherer_free(&gatherer->backend);
	return false;
}

bool gather_begin(git_repository *repo, GError **error)
{
	g_autoptr(git_odb) odb = NULL;

	if (git_repository_odb(&odb, repo) < 0 || (!gatherer_of(odb) && !add_gatherer(repo, odb)))
		return repo_fail(error, "open git's objects");
	gatherer_of(odb)->is_gathering = true;
	return true;
}

bool gather_end(git_repository *repo, GError **error)
{
	g_autoptr(git_odb) odb = NULL;

	if (git_repository_odb(&odb, repo) < 0)
		return repo_fail(error, "open git's objects");

	Gatherer *gatherer = gatherer_of(odb);

	if (!gatherer)
		return true;
	gatherer->is_gathering = false;
	return write_held(gatherer, error);
}
