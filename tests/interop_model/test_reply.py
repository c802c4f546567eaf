"""A real model drafts a reply, a merge approves it, and the real Mailpit gets it."""

from support.llama import MODEL, llama_server
from support.mailpit import mailpit
from support.sender import answer_a_question, connect, everything_written, hire_replier

KEY = "sample-model-key"


def test_a_real_model_answers_a_mail(office, tmp_path, capsys):
    with llama_server(KEY) as url, mailpit(tmp_path / "mailpit") as server:
        connect(office, kind="smtp", url=server.url)
        hire_replier(office, url, KEY)
        text = answer_a_question(office, server)
    assert text.strip()
    assert KEY.encode() not in everything_written(office)
    with capsys.disabled():
        print(f"\n{MODEL} replied:\n{text}")
