"""What the tests of the sender and its channels share."""

import json

from support.office import item

SENDER = "Sample Shop <shop@example.test>"


def connect(office, **channel):
    """Arms the sender, with these keys for the channel `mail`."""
    if channel["kind"] == "smtp":
        channel = {"from": SENDER, **channel}
    rule = json.dumps(channel, default=str)
    office.commit({"policies/channels.yaml": f"mail: {rule}\n", "arm/sender": ""})


def keep_secret(office, name, value):
    office.reeve("secret", "set", name, input=value + "\n")
    return name


def flag(office, *ids, **headers):
    """Commits an item for each id, with the id as its text."""
    return office.commit({f"outbox/{id}.txt": item(id, **headers) for id in ids})


def send(office, status=0):
    """What `reeve send` says of each item, by id."""
    return {row["id"]: row for row in office.json("send", status=status)}


def states(rows):
    return {id: row["state"] for id, row in rows.items()}


def everything_written(office):
    """The bytes of each file and git object that Reeve could have written, secrets aside."""
    files = [
        path for path in office.home.rglob("*") if path.is_file() and "secrets" not in path.parts
    ]
    objects = office.git("cat-file", "--batch-all-objects", "--batch")
    return b"".join(path.read_bytes() for path in files) + objects.encode()


def hire_replier(office, url, key=None):
    """A drafter that answers each mail in the inbox through the model at `url`."""
    model = {"api": "openai", "url": url, "model": "sample"}
    if key:
        model["key"] = keep_secret(office, "model-key", key)
    office.commit(
        {
            "policies/models.yaml": f"default: {json.dumps(model)}\n",
            "agents/replier.md": """\
                ---
                tier: draft
                model: default
                each: inbox
                channels: [mail]
                ---
                You answer a sample shop's mail in two short sentences.
                It is open Monday to Friday, 9:00 to 17:00.
                """,
        }
    )


def answer_a_question(office, server):
    """Takes one mail from the inbox to Mailpit, checks its threading, and returns its text."""
    office.receive(
        "1.sample",
        """\
        From: Sample Client <client@example.test>
        To: shop@example.test
        Subject: Opening hours
        Message-ID: <second@example.test>
        In-Reply-To: <first@example.test>
        References: <first@example.test>

        Hello, when are you open on Friday?
        """,
    )
    office.run("replier")
    [proposal] = office.proposals("open")
    assert send(office) == {}
    assert server.count() == 0

    office.git("merge", "-q", proposal["branch"])
    assert states(send(office)) == {proposal["id"]: "sent"}
    assert send(office) == {}
    [mail] = server.mails()
    assert mail["From"] == SENDER
    assert [to.addr_spec for to in mail["To"].addresses] == ["client@example.test"]
    assert mail["Subject"] == "Re: Opening hours"
    assert mail["In-Reply-To"] == "<second@example.test>"
    assert mail["References"].split() == ["<first@example.test>", "<second@example.test>"]
    assert mail["Date"].datetime and mail["Message-ID"].endswith("@example.test>")
    text = mail.get_content()
    assert (office.path / f"outbox/{proposal['id']}.txt").read_text().endswith(f"---\n{text}")
    return text
