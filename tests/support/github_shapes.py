"""The objects of GitHub's API, with every field that it promises and only sample data."""

import time

LINK = "http://github.example.test/unused"


def stamp(seconds):
    return seconds and time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _urls(names):
    return {"url": LINK, **{f"{name}_url": LINK for name in names.split()}}


def _all(value, names):
    return dict.fromkeys(names.split(), value)


def user(login):
    return {
        **_urls("avatar events followers following gists html organizations received_events"),
        **_urls("repos starred subscriptions"),
        **{"login": login, "id": sum(login.encode()), "node_id": login, "type": "User"},
        **{"gravatar_id": None, "site_admin": False},
    }


def account(login):
    return {
        **user(login),
        **_all(None, "bio blog company email hireable location name"),
        **_all(0, "followers following public_gists public_repos"),
        **_all(stamp(1), "created_at updated_at"),
    }


def repository(owner, private=True):
    return {
        **_urls("archive assignees blobs branches clone collaborators comments commits compare"),
        **_urls("contents contributors deployments downloads events forks git git_commits"),
        **_urls("git_refs git_tags hooks html issue_comment issue_events issues keys labels"),
        **_urls("languages merges milestones notifications pulls releases ssh stargazers"),
        **_urls("statuses subscribers subscription svn tags teams trees"),
        **_all(None, "description homepage language license mirror_url"),
        **_all(0, "forks forks_count network_count open_issues open_issues_count size"),
        **_all(0, "stargazers_count subscribers_count watchers watchers_count"),
        **_all(False, "archived disabled fork has_discussions has_downloads has_issues"),
        **_all(False, "has_pages has_projects has_wiki"),
        **_all(stamp(1), "created_at pushed_at updated_at"),
        **{"id": sum(owner.encode()), "node_id": owner, "owner": user(owner), "private": private},
        **{"name": "office", "full_name": f"{owner}/office", "default_branch": "main"},
    }


def _side(owner, ref, sha):
    return {"label": f"{owner}:{ref}", "ref": ref, "sha": sha} | {
        "repo": repository(owner),
        "user": user(owner),
    }


def listed_pull(pull):
    links = "comments commits statuses html issue review_comments review_comment self"
    return {
        **_urls("comments commits diff issue patch review_comment review_comments statuses"),
        **_all(None, "assignee auto_merge milestone"),
        **{"_links": _all({"href": LINK}, links), "labels": [], "locked": False},
        **{"id": pull.number, "node_id": str(pull.number), "number": pull.number},
        **{"title": pull.title, "body": pull.body, "html_url": pull.url},
        **{"user": user(pull.author), "author_association": "COLLABORATOR"},
        "state": "open" if pull.state == "open" else "closed",
        "head": _side(pull.fork or "ada", pull.branch, pull.head),
        "base": _side("ada", pull.base, "0" * 40),
        "created_at": stamp(1),
        "updated_at": stamp(pull.updated),
        "closed_at": None if pull.state == "open" else stamp(pull.updated),
        "merged_at": stamp(pull.updated) if pull.state == "merged" else None,
        # Before a merge, this names a trial.
        "merge_commit_sha": pull.merge or "f" * 40,
    }


def whole_pull(pull):
    return {
        **listed_pull(pull),
        **_all(0, "additions changed_files comments commits deletions review_comments"),
        **{"mergeable": None, "mergeable_state": "unknown", "maintainer_can_modify": False},
        **{"merged": pull.state == "merged", "merged_by": pull.merger and user(pull.merger)},
    }


def comment(number, login, text, at):
    return {
        **_urls("html issue"),
        **_all(stamp(at), "created_at updated_at"),
        **{"id": number, "node_id": str(number), "user": user(login), "body": text},
    }


def activity(number, entry):
    return {
        **{"id": number, "node_id": str(number), "actor": entry.login and user(entry.login)},
        **{"before": entry.before, "after": entry.after, "ref": f"refs/heads/{entry.branch}"},
        **{"timestamp": stamp(entry.at), "activity_type": entry.kind},
    }


def branch(name, sha, protected):
    inner = {**_all(None, "author committer"), "comment_count": 0, "message": "", "url": LINK}
    return {
        **{"name": name, "protected": protected, "protection": {}, "protection_url": LINK},
        "_links": {"html": LINK, "self": LINK},
        "commit": {
            **_urls("html comments"),
            **_all(None, "author committer"),
            **{"sha": sha, "node_id": sha, "parents": []},
            "commit": {**inner, "tree": {"sha": sha, "url": LINK}},
        },
    }
