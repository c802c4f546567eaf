"""The HTTP channels through reeve-send, against a stand-in server."""

import socket

import pytest

from support.office import faketime_library, item
from support.sender import connect, everything_written, flag, keep_secret, send, states
from support.smtp import Certificate
from support.web import DROP, HANG, Reply, WebServer

KINDS = ["webhook", "ntfy", "slack", "telegram"]
KEY = "sample-KEY_0123456789"


@pytest.fixture
def web():
    with WebServer() as started:
        yield started


def reach(office, kind, url, **keys):
    secret = {"slack": f"{url}/services/T0/{KEY}", "telegram": f"42:{KEY}"}.get(kind, KEY)
    keys |= {"slack": {}, "telegram": {"url": url, "chat": "-100"}}.get(kind, {"url": f"{url}/in"})
    connect(office, kind=kind, token=keep_secret(office, "token", secret), **keys)


def post(office, web, kind, text, **headers):
    reach(office, kind, web.url)
    office.commit({"outbox/a.txt": item(text, **{"to": None, **headers})})
    assert states(send(office)) == {"a": "sent"}
    [request] = web.requests
    return request


def test_webhook(office, web):
    request = post(office, web, "webhook", 'Say "é"', to="client@example.test")
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert request.json == {
        "id": request.headers["Idempotency-Key"],
        "subject": "Hi",
        "text": 'Say "é"\n',
        "to": ["client@example.test"],
        "alarm": False,
    }


def test_ntfy(office, web):
    request = post(office, web, "ntfy", "Iaşi")
    assert (request.path, request.body.decode()) == ("/in", "Iaşi\n")
    assert (request.headers["Title"], request.headers["Authorization"]) == ("Hi", f"Bearer {KEY}")


def test_slack_gets_no_mention_and_no_preview(office, web):
    request = post(office, web, "slack", "<!channel> & co")
    assert request.path == f"/services/T0/{KEY}"
    assert request.json == {
        "text": "Hi\n\n&lt;!channel&gt; &amp; co\n",
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def test_telegram_gets_plain_text(office, web):
    request = post(office, web, "telegram", "*a*")
    assert request.path == f"/bot42:{KEY}/sendMessage"
    assert request.json == {
        "chat_id": "-100",
        "text": "Hi\n\n*a*\n",
        "link_preview_options": {"is_disabled": True},
    }


@pytest.mark.parametrize(("kind", "most"), [("ntfy", 4095), ("slack", 40000), ("telegram", 4096)])
def test_a_text_that_is_too_long_fails_whole(office, web, kind, most):
    reach(office, kind, web.url)
    sizes = {"fits": most - 1, "over": most}
    office.commit({f"outbox/{id}.txt": item("x" * sizes[id], to="", subject="") for id in sizes})
    assert states(send(office, status=1)) == {"fits": "sent", "over": "failed"}
    assert len(web.requests) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_faults_and_the_secret_that_they_quote(office, web, kind):
    def refuse(request):
        return Reply(body={"ok": False, "path": request.path, "headers": dict(request.headers)})

    reach(office, kind, web.url)
    web.script(refuse, DROP, Reply(429, {"ok": False}))
    flag(office, "a", "b", "c", to=None)
    rows = send(office, status=1)
    assert states(rows) == {"a": "failed", "b": "unknown", "c": "flagged"}
    assert '"path"' in rows["a"]["reason"]
    assert states(send(office, status=None)) == {"a": "failed", "b": "unknown", "c": "sent"}
    assert len(web.requests) == 4
    assert KEY.encode() not in str(rows).encode() + everything_written(office)


def test_a_token_that_a_server_quotes_in_json_is_masked(office, web):
    token = 'first"half\\second'
    connect(office, kind="webhook", url=web.url, token=keep_secret(office, "token", token))
    web.script(Reply(401, {"unknown": token}))
    flag(office, "a")
    reason = send(office, status=1)["a"]["reason"]
    assert "unknown" in reason and "half" not in reason


def test_each_status_has_its_outcome(office, web):
    outcomes = {
        "sent": (200, 202, 204),
        "failed": (400, 409, 413, 422),
        "flagged": (408, 425, 429, 503),
        "unknown": (302, 303, 500, 502, 504),
    }
    expected = {str(status): state for state, some in outcomes.items() for status in some}
    web.default = lambda request: Reply(int(request.json["text"]), "", {"Location": "/elsewhere"})
    reach(office, "webhook", web.url)
    flag(office, *expected)
    assert states(send(office, status=1)) == expected
    assert [request.path for request in web.requests] == ["/in"] * len(expected)


def test_a_channel_that_is_down_is_asked_once_a_run(office, web):
    reach(office, "webhook", web.url)
    flag(office, "a", "b")
    for count, status in enumerate((301, 307, 308, 401, 403, 404, 405, 407, 410), 1):
        web.script(Reply(status, headers={"Location": "/elsewhere"}))
        assert states(send(office, status=1)) == {"a": "flagged", "b": "flagged"}
        assert len(web.requests) == count


def test_a_post_that_is_never_answered_is_unknown(office, web):
    reach(office, "webhook", web.url)
    web.script(HANG)
    flag(office, "a")
    # Ten times the pace, so that the 20 seconds take 2.
    hurried = {**office.env, "LD_PRELOAD": faketime_library(), "FAKETIME": "+0 x10"}
    assert office.start("reeve", "send", env=hurried).wait() == 1
    assert states(send(office, status=None)) == {"a": "unknown"}
    assert len(web.requests) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_a_refused_connection_is_tried_again(office, kind):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        reach(office, kind, f"http://127.0.0.1:{port}")
        flag(office, "a", to=None)
        rows = send(office, status=1)
    assert states(rows) == {"a": "flagged"} and KEY not in str(rows)
    with WebServer(port=port) as web:
        assert states(send(office)) == {"a": "sent"}
    assert len(web.requests) == 1


def test_https_needs_a_trusted_certificate(office, tmp_path):
    certificate = Certificate.make(tmp_path / "tls")
    with WebServer(certificate) as web:
        reach(office, "webhook", web.url)
        flag(office, "a")
        assert "certificate" in send(office, status=1)["a"]["reason"]
        assert not web.requests
        reach(office, "webhook", web.url, ca=certificate.path)
        assert states(send(office)) == {"a": "sent"}


def test_loopback_is_never_reached_through_a_proxy(office, web):
    with WebServer() as proxy:
        office.env["http_proxy"] = proxy.url
        post(office, web, "webhook", "Hello")
    assert not proxy.requests


def test_the_same_text_may_go_to_two_chats(office, web):
    rules = "".join(f"{name}: {{kind: ntfy, url: '{web.url}/{name}'}}\n" for name in "ab")
    items = {f"outbox/{name}.txt": item(channel=name, to=None) for name in "ab"}
    office.commit({"policies/channels.yaml": rules, "arm/sender": "", **items})
    send(office)
    assert [request.path for request in web.requests] == ["/a", "/b"]
