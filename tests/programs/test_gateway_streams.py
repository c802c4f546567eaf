"""Streamed answers and parallel calls through reeve-gateway."""

import contextlib
import ctypes
import http.client
import json
import os
import random
import signal
import socket
import threading
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import streams, wait_for
from support.gateway import HELLO, KEY, cause, starter
from support.model import COUNT_TOKENS, DROP, HANG, PATHS, RESPONSES, Call, Raw, Say, Stream, error

CHAT, MESSAGES = PATHS["openai"], PATHS["anthropic"]
LONG = "Héllo 😀, and so on. " * 20
ANSWER = Say(LONG, [Call("a", {"b": "c" * 30}), Call("d", {"e": 1})], tokens=(70, 300))
every_path = pytest.mark.parametrize("path", [CHAT, MESSAGES, RESPONSES])


@pytest.fixture
def start(tmp_path, path):
    with starter(tmp_path) as function:
        api = "anthropic" if path == MESSAGES else "openai"
        yield lambda *script, **options: function(*script, api=api, **options)


def asking(path):
    extra = {"stream_options": {"include_usage": True}} if path == CHAT else {}
    return {**({"input": "Héllo"} if path == RESPONSES else HELLO), "stream": True, **extra}, path


def piece(event):
    if not isinstance(event, dict):
        return ""
    delta = (event.get("choices") or [event])[0].get("delta", {})
    return delta if isinstance(delta, str) else delta.get("content") or delta.get("text") or ""


def text_of(events):
    return "".join(map(piece, events))


def without_pings(events):
    return [event for event in events if event != {"type": "ping"}]


def counts(call):
    return call["input_tokens"], call["output_tokens"]


@every_path
def test_a_stream_arrives_whole_and_is_metered_and_recorded(start, path):
    _, gateway = start(ANSWER)
    answer = gateway.post(*asking(path))
    assert without_pings(answer.body) == without_pings(ANSWER.events(path))
    (call,) = gateway.transcript()
    assert (call["status"], counts(call)) == (200, (70, 300))
    assert LONG in map(piece, call["response"]) and len(call["response"]) < 15
    recorded = json.dumps(call["response"])
    assert "c" * 30 in recorded and '"name": "d"' in recorded


@every_path
def test_it_makes_no_difference_how_a_stream_is_spelt_or_cut(start, path):
    events, chance = without_pings(ANSWER.events(path)), random.Random(1)
    _, gateway = start(*[lambda _: Stream(parts)] * 3)
    for ending in (b"\n", b"\r\n", b"\r"):
        data = b"".join(streams.encode(event) + b": note\nid: 1\n\n" for event in events)
        data = data.replace(b'data: {"', b'data:{\ndata: "').replace(b"\n", ending)
        data = b"\xef\xbb\xbf" + data
        cuts = sorted({0, 1, len(data), *chance.sample(range(len(data)), 300)})
        parts = [data[a:b] for a, b in zip(cuts, cuts[1:], strict=False)]
        assert gateway.post(*asking(path)).body == events


@every_path
def test_events_go_on_before_the_end_and_the_end_is_on_record_first(start, path):
    *first, last = ANSWER.events(path)
    seen = threading.Event()

    def parts():
        yield from first
        assert seen.wait(30)
        yield from (last, HANG)

    _, gateway = start(Stream(parts()))
    with gateway.open(*asking(path)) as answer:
        events = streams.decode(answer)
        assert next(filter(piece, events))
        seen.set()
        assert last in events
        assert counts(gateway.transcript()[0]) == (70, 300)


@every_path
def test_the_key_is_masked_across_pieces(start, path):
    spellings = [KEY, urllib.parse.quote(KEY, safe="")]
    texts = [f"{'a' * (100 + n)}{key} or {key}" for n in range(7) for key in spellings]
    _, gateway = start(*texts)
    for text in texts:
        events = gateway.post(*asking(path)).body
        assert text_of(events) == text.rsplit("asample")[0] + "a[secret] or [secret]"
        assert "4f9a" not in repr(events)
    assert "4f9a" not in gateway.output.read_text()


@every_path
@pytest.mark.parametrize(
    "ending, status, words",
    [
        ([], 502, "ended before the answer did"),
        ([DROP], 502, "did not answer"),
        ([b"data: <html>\n\n"], 502, "not a JSON object"),
    ],
)
def test_a_stream_that_breaks_off_ends_in_an_error_and_counts(start, path, ending, status, words):
    first = Say("a" * 7000, tokens=(70, 1)).events(path)[:500]
    _, gateway = start(Stream([*first, *ending]))
    *events, last = gateway.post(*asking(path)).body
    assert text_of(events) == text_of(first) and words in last["error"]["message"]
    (call,) = gateway.transcript()
    assert call["status"] == status and call["output_tokens"] == -(-len(text_of(first)) // 4)
    assert call["input_tokens"] == 70 if path == MESSAGES else call["input_tokens"] > 5


@pytest.mark.parametrize("path", [MESSAGES])
class TestMessages:
    def test_silence_ends_a_stream(self, start, path):
        _, gateway = start(Stream([*ANSWER.events(path)[:9], HANG]), options=["--timeout", "1"])
        assert "within 1 s" in gateway.post(*asking(path)).body[-1]["error"]["message"]

    def test_the_providers_own_failures_go_on(self, start, path):
        busy = error(529, "busy", headers={"retry-after": "1"})
        _, gateway = start(busy, Stream([*ANSWER.events(path)[:30], busy.body]))
        answer = gateway.post(*asking(path))
        assert (answer.status, cause(answer), answer.headers["retry-after"]) == (529, "busy", "1")
        assert gateway.post(*asking(path)).body[-1] == busy.body
        refused, broken = gateway.transcript()
        assert counts(refused) == (0, 0) and broken["output_tokens"] > 40

    def test_a_client_that_hangs_up_pays_what_the_call_cost(self, start, path):
        first, *rest = Say(LONG * 20, tokens=(70, 9000)).events(path)
        gone = threading.Event()

        def parts():
            yield first
            assert gone.wait(30)
            yield from rest

        _, gateway = start(Stream(parts()))
        with gateway.open(*asking(path)):
            pass
        gone.set()
        wait_for(lambda: "status" in gateway.transcript()[0], "the call to end")
        assert counts(gateway.transcript()[0]) == (70, 9000)
        assert gateway.post(HELLO).status == 200

    def test_calls_are_served_side_by_side(self, start, path):
        together = threading.Barrier(8, timeout=30)

        def echo(request):
            together.wait()
            return request.body["system"] * 50

        _, gateway = start(then=echo)
        bodies = [{**asking(path)[0], "system": f"<{n}>"} for n in range(40)]
        with ThreadPoolExecutor(40) as pool:
            answers = list(pool.map(gateway.post, bodies))
        assert [text_of(each.body) for each in answers] == [each["system"] * 50 for each in bodies]
        assert [counts(call) for call in gateway.transcript()] == [(10, 5)] * 40

    def test_counting_tokens_is_free(self, start, path):
        model, gateway = start(Raw(200, {"input_tokens": 900}), tokens=1)
        answer = gateway.post({"messages": HELLO["messages"]}, COUNT_TOKENS + "?beta=true")
        assert (answer.body, model.requests[0].path) == ({"input_tokens": 900}, COUNT_TOKENS)
        assert counts(gateway.transcript()[0]) == (0, 0)


@pytest.mark.parametrize("path", [CHAT])
class TestChat:
    def test_usage_is_always_asked_for_and_shown_only_on_request(self, start, path):
        _, gateway = start(ANSWER)
        answer = gateway.post({**HELLO, "stream": True, "stream_options": {"include_usage": False}})
        assert answer.body == ANSWER.events(path, with_usage=False)
        assert counts(gateway.transcript()[0]) == (70, 300)

    def test_a_finished_stream_needs_neither_usage_nor_a_last_word(self, start, path):
        events = Say("a" * 400).events(path, with_usage=False)[:-1]
        _, gateway = start(Stream(events))
        assert gateway.post(*asking(path)).body == events
        assert gateway.transcript()[0]["output_tokens"] == 100

    def test_a_waiting_call_goes_at_the_last_event_though_the_stream_stays_open(self, start, path):
        _, gateway = start(Stream([*ANSWER.events(path), HANG]), "Next", tokens=5000)
        with ThreadPoolExecutor(2) as pool:
            answers = list(pool.map(gateway.post, [{"stream": True}] * 2))
        assert {text_of(answer.body) for answer in answers} == {LONG, "Next"}


@pytest.mark.parametrize("path", [CHAT])
def test_a_client_that_connects_before_the_gateway_is_up_gets_no_delayed_writes(start):
    _, gateway = start()
    gateway.process.send_signal(signal.SIGSTOP)
    client = http.client.HTTPConnection("127.0.0.1", gateway.port)
    client.request("POST", CHAT, json.dumps(HELLO))
    gateway.process.send_signal(signal.SIGCONT)
    assert b"Hi" in client.getresponse().read()

    pidfd_getfd, process = 438, os.pidfd_open(gateway.process.pid)
    settings = []
    for path in Path(f"/proc/{gateway.process.pid}/fd").iterdir():
        if not path.is_socket():
            continue
        copy = ctypes.CDLL(None).syscall(pidfd_getfd, process, int(path.name), 0)
        with socket.socket(fileno=copy) as each, contextlib.suppress(OSError):
            if each.getpeername() == client.sock.getsockname():
                settings.append(each.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))
    os.close(process)
    client.close()
    assert settings == [1]
