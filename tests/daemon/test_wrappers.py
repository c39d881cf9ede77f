"""No document is filed, or learned, by its wrapper; and locked ones open with a password."""

import json

import pytest

from tests.reading import makers, wrappers
from tests.support import REPO, TOPICS, files_in, letter, put, wait_for

pytestmark = pytest.mark.anyio

LOCKED = (REPO / "tests/reading/files/locked.pdf").read_bytes()  # it says "locked"
PASSWORD = "secret"
LONG_LETTER = f"{letter('bills')} {TOPICS['bills']}"


async def test_a_mail_whose_attachment_is_not_read_is_neither_sure_nor_learned(space):
    mail = wrappers.mail(LONG_LETTER, LOCKED, "pay.pdf")
    put(space.train / "bills/mail.eml", mail)
    space.drop("long.eml", mail)
    space.drop("short.eml", wrappers.mail("invoice meter tariff debit", LOCKED, "pay.pdf"))
    space.drop("whole.eml", wrappers.mail(LONG_LETTER, makers.pdf(letter("bills")), "pay.pdf"))
    await space.once()
    entries = {entry["file"]: entry for entry in space.history()}
    outcomes = {file: (entry["label"], entry["status"]) for file, entry in entries.items()}
    assert outcomes == {
        "long.eml": ("bills", "unsure"),
        "short.eml": ("", "unreadable"),
        "whole.eml": ("bills", "sure"),
    }
    status = space.status()
    assert status["labels"] == {"bills": 4, "medical": 4}
    reasons = [entries["long.eml"]["reason"], *status["unreadable_examples"].values()]
    assert [reason[:30] for reason in reasons] == ['password: attachment "pay.pdf"'] * 2
    shown = space.run("text", space.unsure / "long.eml")
    assert "invoice" in shown.stdout
    assert "pay.pdf" in shown.stderr


async def test_a_zip_is_filed_whole_unless_its_members_disagree(space):
    bills = {f"{number}.pdf": makers.pdf(letter("bills")) for number in range(60)}
    space.drop("same.zip", makers.archive(bills))
    space.drop("mixed.zip", makers.archive(bills | {"last.txt": letter("medical")}))
    await space.once()
    assert files_in(space.sorted) == ["bills/same.zip"]
    [held] = space.history("--status", "unsure")
    assert held["reason"] == "the files in it disagree: they look like bills and like medical"


def test_a_new_password_opens_examples_and_lets_retry_file(space, tmp_path):
    passwords = put(tmp_path / "passwords", "wrong\n")
    space.configure(password_file=str(passwords))
    config = "--config", space.root / "nbwatch.toml"
    put(space.train / "payslips/1.pdf", LOCKED)
    with space.process(*config):
        space.drop("a.pdf", LOCKED)
        assert [row.status for row in wait_for(space.rows)] == ["unreadable"]
        put(passwords, f"wrong\r\n{PASSWORD} \r\n".encode("utf-16"))
        wait_for(lambda: "payslips" in space.status()["labels"])
        space.run("retry", *config)
        assert (space.sorted / "payslips/a.pdf").read_bytes() == LOCKED
        passwords.unlink()
        wait_for(lambda: "payslips/1.pdf" in space.status()["unreadable_examples"])
    written = [path for path in space.root.rglob("*") if path.is_file()]
    assert not [path for path in written if PASSWORD.encode() in path.read_bytes()]


def test_passwords_are_taken_only_from_a_given_config_and_from_no_document(space, tmp_path):
    file = put(tmp_path / "a.pdf", LOCKED)
    space.configure(password_file=str(put(tmp_path / "passwords", PASSWORD)))
    config = "--config", space.root / "nbwatch.toml"
    assert space.run("text", file, *config).stdout == "locked\n"
    refused = space.run("classify", "--json", file)
    assert "password_file is ignored" in refused.stderr
    assert json.loads(refused.stdout)["reason"].startswith("password")
    space.configure(password_file="inbox/passwords")
    assert "among the documents" in space.run("status", *config, status=2).stderr
