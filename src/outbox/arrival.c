#include "outbox/arrival.h"

#include "outbox/ledger.h"
#include "repo/branch.h"

#include <string.h>

#define INDEXED_KEY "outbox-indexed"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_reflog, git_reflog_free)

typedef struct {
	Office *office;
	GHashTable *undated; /* file name to Change */
} Dating;

static bool takes_item(const char *path, bool is_folder, const void *data G_GNUC_UNUSED)
{
	return !is_folder && path[0] != '.' && g_str_has_suffix(path, ".txt");
}

/* A commit that is gone has no outbox. */
static git_tree *outbox_of(git_repository *repo, const git_oid *commit)
{
	g_autoptr(git_tree) tree = git_oid_is_zero(commit) ? NULL : tree_open(repo, commit, NULL);
	git_tree *outbox = NULL;

	tree_folder(&outbox, tree, "outbox", NULL);
	return outbox;
}

static GPtrArray *compare(git_repository *repo, const git_oid *from, const git_oid *to,
			  GError **error)
{
	g_autoptr(git_tree) old = outbox_of(repo, from), new = outbox_of(repo, to);

	return tree_compare(old, new, takes_item, NULL, error);
}

/* Returns the row, to say whether it was sent. */
static json_t *put(Store *store, const Change *change, gint64 arrived, const git_oid *origin,
		   GError **error)
{
	g_autofree char *id = g_strndup(change->path, strlen(change->path) - strlen(".txt"));
	g_autofree char *hash = ledger_hash(id);

	return store_rows(
		store, error,
		"INSERT INTO items (hash, id, blob, arrived, origin) VALUES (?1, ?2, ?3, ?4, ?5)"
		" ON CONFLICT DO UPDATE SET id = ?2, blob = ?3, arrived = ?4, origin = ?5"
		" RETURNING state",
		TEXT(hash), TEXT(id),
		TEXT(entry_is_file(&change->new) ? HEX(&change->new.id) : NULL), NUMBER(arrived),
		TEXT(HEX(origin)));
}

/* One move of the branch dates the content that it brought. */
static bool date_move(Dating *dating, const git_oid *from, const git_oid *to, gint64 time,
		      GError **error)
{
	g_autoptr(GPtrArray) changes = compare(dating->office->repo, from, to, error);

	for (guint i = 0; changes && i < changes->len; i++) {
		const Change *change = changes->pdata[i];
		const Change *wanted = g_hash_table_lookup(dating->undated, change->path);

		if (!wanted || !entry_equal(&wanted->new, &change->new))
			continue;
		g_hash_table_remove(dating->undated, change->path);
		if (!store_discard(put(dating->office->store, change, CLAMP(time, 1, clock_now()),
				       to, error)))
			return false;
	}
	return changes != NULL;
}

/* A commit's own date says when it was drafted: after a fast-forward, only the reflog says when
 * it was approved. Without a reflog the date errs on the old side, which holds the item. */
static bool date_all(Dating *dating, const git_oid *tip, GError **error)
{
	Office *office = dating->office;
	g_autofree char *ref = g_strconcat(office->trusted_space, office->branch, NULL);
	g_autoptr(git_reflog) log = NULL;
	size_t moves =
		git_reflog_read(&log, office->repo, ref) == 0 ? git_reflog_entrycount(log) : 0;
	git_oid at = *tip;

	for (size_t i = 0; i < moves && g_hash_table_size(dating->undated); i++) {
		const git_reflog_entry *move = git_reflog_entry_byindex(log, i);

		if (!git_oid_equal(git_reflog_entry_id_new(move), &at) ||
		    git_oid_is_zero(git_reflog_entry_id_old(move)))
			continue;
		if (!date_move(dating, git_reflog_entry_id_old(move), &at,
			       git_reflog_entry_committer(move)->when.time, error))
			return false;
		at = *git_reflog_entry_id_old(move);
	}
	while (g_hash_table_size(dating->undated) && !git_oid_is_zero(&at)) {
		g_autoptr(git_commit) commit = repo_commit(office->repo, &at, error);
		git_oid parent = { 0 };

		if (!commit)
			return false;
		if (git_commit_parentcount(commit))
			parent = *git_commit_parent_id(commit, 0);
		if (!date_move(dating, &parent, &at, git_commit_time(commit), error))
			return false;
		at = parent;
	}
	return true;
}

static bool index_changes(Office *office, const git_oid *from, const git_oid *to, bool dated,
			  GError **error)
{
	g_autoptr(GPtrArray) changes = compare(office->repo, from, to, error);
	g_autoptr(GHashTable) undated = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; changes && i < changes->len; i++) {
		Change *change = changes->pdata[i];
		g_autoptr(json_t) rows = put(office->store, change, 0, to, error);

		if (!rows)
			return false;
		if (dated && entry_is_file(&change->new) &&
		    !json_says(json_array_get(rows, 0), "state", "sent"))
			g_hash_table_insert(undated, change->path, change);
	}
	return changes && (!g_hash_table_size(undated) ||
			   date_all(&(Dating){ .office = office, .undated = undated }, to, error));
}

/* The note is the host's first commit and then the commit that was indexed. */
static bool read_indexed(git_oid *out, Office *office, const char *since, GError **error)
{
	g_autofree char *note = NULL;

	if (!store_get(&note, office->store, INDEXED_KEY, error))
		return false;
	*out = repo_parse_id(note && g_str_has_prefix(note, since) ? note + strlen(since) : NULL);
	return true;
}

bool arrival_sync(const Snapshot *snapshot, GError **error)
{
	Office *office = snapshot->office;
	git_oid none = { 0 }, since = office->host ? office->host->outbox_since : none, indexed,
		tip;

	if (!read_indexed(&indexed, office, HEX(&since), error))
		return false;
	if (git_oid_equal(&indexed, &snapshot->tip))
		return true;

	/* The live tip, not the snapshot's: a slow reader must not wind the index back. */
	g_auto(Transaction) transaction = store_begin(office->store, error);

	if (!transaction || !read_indexed(&indexed, office, HEX(&since), error) ||
	    !branch_tip(&tip, office->repo, office->trusted_space, office->branch, error))
		return false;

	g_autoptr(git_commit) known =
		git_oid_is_zero(&indexed) ? NULL : repo_commit(office->repo, &indexed, NULL);
	g_autofree char *note = g_strconcat(HEX(&since), HEX(&tip), NULL);

	if (!known && (!store_run(office->store, error, "UPDATE items SET blob = NULL") ||
		       !index_changes(office, &none, &since, false, error)))
		return false;
	return index_changes(office, known ? &indexed : &since, &tip, true, error) &&
	       store_set(office->store, INDEXED_KEY, note, error) &&
	       store_commit(&transaction, error);
}
