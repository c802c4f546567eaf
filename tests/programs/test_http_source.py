"""The http and issues sources, against stand-ins on loopback."""

from urllib.parse import parse_qs, urlsplit

import pytest

from support.smtp import Certificate
from support.tables import Table, files_with
from support.web import DROP, Reply, WebServer

SECRET = "p(a)%_1-sample"
ROWS = [{"id": number} for number in range(1, 8)]
ITEMS = [{"id": str(number)} for number in range(1, 8)]


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


@pytest.fixture
def table(office):
    office.reeve("secret", "set", "key", input=SECRET)
    return Table(office)


def declare(table, web, **keys):
    return table.declare(kind="http", url=f"{web.url}/v1/rows?open=1", token="key", **keys)


def page(rows, link=None):
    return Reply(body=rows, headers=link and {"Link": f'<{link}>; rel="next"'})


def asked(web):
    return [request.path for request in web.requests]


def test_the_secret_goes_in_a_header(table, web):
    web.default = Reply(body='\ufeff[{"id": 12345678901234567890123, "sum": 1.10}]')
    assert declare(table, web).items() == [{"id": "12345678901234567890123", "sum": "1.10"}]
    assert web.requests[-1].headers["Authorization"] == f"Bearer {SECRET}"
    declare(table, web, token_header="X-Api-Key").items()
    assert web.requests[-1].headers["X-Api-Key"] == SECRET
    assert "Authorization" not in web.requests[-1].headers
    table.declare(kind="http", url=web.url).items()
    assert SECRET not in str(web.requests[-1].headers)


def test_link_headers_are_followed(table, web):
    web.script(
        page(ROWS[:2], f"{web.url}/v1/rows?p=2"),
        Reply(body=[], headers={"Link": '<?p=1>; rel="prev", <?p=3>; a="b"; rel="last next"'}),
        Reply(body=ROWS[2:4], headers={"Link": "<more?p=4>; rel=next", "link": "<?p=1>; rel=prev"}),
        Reply(body=ROWS[4:], headers={"Link": '<?p=9>; rel="next-archive"'}),
    )
    assert declare(table, web).items() == ITEMS
    assert asked(web) == ["/v1/rows?open=1", "/v1/rows?p=2", "/v1/rows?p=3", "/v1/more?p=4"]


def test_a_next_url_in_the_body_is_followed(table, web):
    web.script(page({"value": ROWS[:3], "@odata.nextLink": "/two"}), page({"value": ROWS[3:]}))
    assert declare(table, web, items="value", paging={"next": "@odata.nextLink"}).items() == ITEMS
    assert asked(web)[1:] == ["/two"]


def test_a_cursor_is_passed_on_whole(table, web):
    cursors = ["a&b=c d", 2**70, None]
    for index, cursor in enumerate(cursors):
        web.script(page({"rows": ROWS[index * 3 :][:3], "meta": {"next": cursor}}))
    paging = {"cursor": "meta.next", "param": "after"}
    assert declare(table, web, items="rows", paging=paging).items() == ITEMS
    assert asked(web)[1:] == [f"/v1/rows?open=1&after={each}" for each in ("a%26b%3Dc%20d", 2**70)]


def test_page_numbers_run_until_a_page_is_empty(table, web):
    web.script(page(ROWS[:4]), page(ROWS[4:]), page([]))
    table.declare(kind="http", url=f"{web.url}/?p=9&size=50", paging={"param": "p", "first": 0})
    assert table.items() == ITEMS
    assert asked(web) == [f"/?size=50&p={number}" for number in range(3)]


def test_a_failed_page_is_blind_and_tells_no_secret(office, table, web):
    declare(table, web)
    faults = [
        (Reply(500, SECRET), "HTTP 500"),
        (Reply(401, {"message": SECRET}), "HTTP 401; check the secret"),
        (Reply(429, [], {"Retry-After": "3600"}), "rate limit"),
        (Reply(206, []), "HTTP 206"),
        (Reply(body=f'[{{"a": "{SECRET}'), "not valid JSON"),
        (Reply(body={"error": SECRET}), "items:"),
        (Reply(body=[SECRET]), "item 1 is not an object"),
        (DROP, "Empty reply"),
    ]
    for web.default, said in faults:
        web.script(page(ROWS, f"?key={SECRET}"))
        cause = table.fault()
        assert "page 2: " in cause and said in cause and "sample" not in cause
    assert files_with(office.home, SECRET) == [office.home / ".config/reeve/secrets/key"]


def test_a_secret_that_the_server_repeats_does_not_reach_the_agent(table, web):
    web.default = page([{"self": "/1?key=p%28a%29%25_1-sample", "key": SECRET}])
    assert declare(table, web).items() == [{"self": "/1?key=[secret]", "key": "[secret]"}]


def test_nothing_is_asked_of_another_origin(table, web):
    with WebServer() as other:
        declare(table, web)
        for link in (
            other.url,
            f"//127.0.0.1:{other.port}/",
            f"http://localhost:{web.port}/",
            f"https://127.0.0.1:{web.port}/",
            f"{web.url}@127.0.0.1:{other.port}/",
        ):
            web.script(page(ROWS, link))
            assert "not at the scheme, host and port" in table.fault()
        web.script(Reply(302, [], {"Location": other.url}))
        assert "redirects are not followed" in table.fault()
        assert other.requests == [] and len(web.requests) == 6


def test_paging_that_gets_nowhere_is_refused(table, web):
    web.script(page(ROWS[:1], "?p=2"), page(ROWS[1:], "?open=1"))
    assert "page 2 leads back" in declare(table, web).fault()
    web.default = page(ROWS)
    assert "repeats the page before" in declare(table, web, paging={"param": "pgae"}).fault()
    web.default = page({"rows": ROWS, "next": "/two"})
    assert "more pages follow" in declare(table, web, items="rows").fault()
    assert "more pages follow" in declare(table, web, items="rows", paging={"next": "nxt"}).fault()


def test_a_cap_says_truncated_only_when_it_cut(table, web):
    web.script(page(ROWS[:4], "?p=2"), page(ROWS[4:], "?p=3"))
    assert declare(table, web, max_items=5).items(truncated=True) == ITEMS[:5]
    assert len(web.requests) == 2
    web.script(page(ROWS, "?p=2"), page([]))
    assert declare(table, web, max_items=7).items() == ITEMS


def test_a_short_wait_that_the_server_asks_for_is_kept(table, web):
    web.script(Reply(429, [], {"Retry-After": "1"}), page(ROWS))
    assert declare(table, web).items() == ITEMS


def test_tls_is_verified(table, tmp_path):
    certificate = Certificate.make(tmp_path / "tls")
    with WebServer(certificate) as web:
        web.default = page(ROWS)
        assert "`ca`" in declare(table, web).fault()
        assert web.requests == []
        assert declare(table, web, ca=str(certificate.path)).items() == ITEMS


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"url": "http://example.test/"}, "TLS is required"),
        ({"token": "Sample Value"}, "the name of a secret"),
        ({"token_header": "X-Api-Key"}, "token names the secret"),
        ({"paging": {"cursor": "next"}}, "paging is {next:"),
        ({"paging": {"next": "next", "param": "page"}}, "paging is {next:"),
        ({"kind": "issues", "forge": "gitea", "repo": "../x", "token": "key"}, "OWNER/NAME"),
    ],
)
def test_check_refuses_keys_that_cannot_work(table, keys, said):
    assert said in table.declare(**{"kind": "http", "url": "http://127.0.0.1/", **keys}).problems()


def github_issue(number, **more):
    """The members that Reeve reads, as GitHub gives them."""
    return {
        "number": number,
        "title": f"Sample {number}",
        "body": None,
        "state": "open",
        "labels": [],
        "assignees": [],
        "user": {"login": "tom"},
        "created_at": "2027-01-01T09:00:00Z",
        "updated_at": "2027-01-02T09:00:00Z",
        "closed_at": None,
        "html_url": f"https://example.test/ada/site/issues/{number}",
        **more,
    }


def github_pages(web):
    links = dict.fromkeys(("url", "html_url", "diff_url", "patch_url"))
    full = github_issue(
        3, body="Zoë\nsaid", labels=[{"name": "a, b"}, "bare"], assignees=[{"login": "ada"}]
    )
    return [
        page(
            [github_issue(4, pull_request=links), full], f"{web.url}/repositories/1/issues?page=2"
        ),
        page([full, github_issue(1, user=None)]),
    ]


def declare_github(table, web, **keys):
    return table.declare(
        kind="issues", forge="github", url=web.url, repo="ada/site", token="key", **keys
    )


def test_github_issues_come_once_each_and_without_pull_requests(table, web):
    web.script(*github_pages(web))
    full, plain = declare_github(table, web, state="all").items()
    assert full == {
        "number": "3",
        "title": "Sample 3",
        "body": "Zoë\nsaid",
        "state": "open",
        "labels": '["a, b","bare"]',
        "assignees": '["ada"]',
        "author": "tom",
        "created": "2027-01-01T09:00:00Z",
        "updated": "2027-01-02T09:00:00Z",
        "closed": "",
        "url": "https://example.test/ada/site/issues/3",
    }
    assert (plain["number"], plain["body"], plain["author"]) == ("1", "", "")
    first, second = (urlsplit(path) for path in asked(web))
    assert first.path == second.path == "/api/v3/repos/ada/site/issues"
    assert parse_qs(first.query)["state"] == ["all"] and second.query == "page=2"
    assert web.requests[0].headers["Authorization"] == f"Bearer {SECRET}"


def test_a_failed_page_of_issues_is_blind_and_a_cap_is_truncated(table, web):
    web.script(github_pages(web)[0], Reply(401, {"message": f"bad {SECRET}"}))
    assert "HTTP 401: bad [secret]" in declare_github(table, web).fault()
    web.script(*github_pages(web))
    assert len(declare_github(table, web, max_items=1).items(truncated=True)) == 1
