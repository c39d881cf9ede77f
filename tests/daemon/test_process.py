"""The daemon as a process: signals, systemd, logs, metrics and the on_result command."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import LONG, files_in, letter, put, wait_for


def freeze_workers(pid):
    """Stop those that have started up, so that they cannot notice a closed pipe."""
    frozen = []
    for listed in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(FileNotFoundError, ProcessLookupError):  # idle ones come and go
            for worker in map(int, listed.read_text().split()):
                if os.readlink(f"/proc/{worker}/fd/0") == os.devnull:
                    os.kill(worker, signal.SIGSTOP)
                    frozen.append(worker)
    return frozen


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def log_of(space):
    return (space.root / "daemon.log").read_text()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_stops_it_and_no_worker_outlives_it(space, number):
    with space.process() as daemon:
        workers = wait_for(lambda: freeze_workers(daemon.pid))
        daemon.send_signal(number)
        assert daemon.wait() == (-number if number == signal.SIGKILL else 0)
    wait_for(lambda: not any(map(is_alive, workers)))
    assert not space.status()["running"]
    assert "Traceback" not in log_of(space)


def test_a_second_daemon_is_refused(space):
    with space.process():
        assert "already running" in space.run("run", status=1).stderr
        space.run("run", "--once", status=1)
        assert space.status()["ready"]


def test_a_reload_takes_a_good_config_and_keeps_the_old_over_a_bad_one(space):
    with socket.create_server(("127.0.0.1", 0)) as taken, space.process() as daemon:
        port, no_folder = taken.getsockname()[1], "nbwatch.toml/state"
        bad_ones = [{"action": "cpy"}, {"metrics_port": port}, {"state": no_folder}]
        for refusals, bad in enumerate(bad_ones, 1):
            space.configure(**({"action": "none"} | bad))
            daemon.send_signal(signal.SIGHUP)
            wait_for(lambda n=refusals: log_of(space).count("reload_refused") == n)
        space.drop("a.txt", letter("bills"))
        wait_for(space.rows)
        space.configure(action="copy", metrics_port=0, state=".nbwatch")
        reloads = log_of(space).count("reloaded")
        daemon.send_signal(signal.SIGHUP)
        wait_for(lambda: log_of(space).count("reloaded") > reloads)
        space.drop("b.txt", letter("bills"))
        wait_for(lambda: len(space.rows()) == 2)
    assert files_in(space.inbox) == ["b.txt"]
    assert files_in(space.sorted) == ["bills/a.txt", "bills/b.txt"]


def test_it_tells_systemd_how_it_is_doing(space):
    name = f"nbwatch-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{name}")
        systemd.settimeout(60)

        def hear(wanted):
            heard = []
            while not heard or not heard[-1].startswith(wanted):
                heard.append(systemd.recv(4096).decode())
            return heard

        env = os.environ | {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "3000000"}
        with space.process(env=env, ready=False) as daemon:
            assert any(said.startswith("EXTEND_TIMEOUT_USEC=") for said in hear("READY=1"))
            space.drop("empty.txt", "")
            hear("STATUS=watching; 8 examples; 1 ")
            hear("WATCHDOG=1")
            daemon.send_signal(signal.SIGHUP)
            hear("RELOADING=1\nMONOTONIC_USEC=")
            hear("READY=1")
            daemon.terminate()
            hear("STOPPING=1")


def test_logs_suit_where_they_go(space):
    space.drop("a\nb.txt", b"\0\1\2\xff" * 50)
    with open(space.root / "journal", "w+") as journal:
        stat = os.fstat(journal.fileno())
        env = os.environ | {"JOURNAL_STREAM": f"{stat.st_dev}:{stat.st_ino}"}
        space.run("run", "--once", env=env, capture_output=False, stderr=journal)
        journal.seek(0)
        lines = journal.read().splitlines()
    assert {line[:3] for line in lines} == {"<6>", "<4>"}
    assert any(line.startswith("<4>unreadable file=a\\") for line in lines)
    space.configure(log_format="json")
    logged = [json.loads(line) for line in space.run("run", "--once").stderr.splitlines()]
    assert logged[-1]["event"] == "stopped"


def test_metrics_are_served_on_loopback(space):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    space.configure(metrics_port=port)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    wanted = [
        'nbwatch_rows_total{status="sure"} 1.0',
        "nbwatch_filing_seconds_count 1.0",
        "nbwatch_waiting 1.0",
        "nbwatch_examples 8.0",
    ]

    def scrape():
        with direct.open(f"http://127.0.0.1:{port}/metrics") as page:
            return set(page.read().decode().splitlines())

    with space.process():
        space.drop("a.txt", letter("bills"))
        space.drop("empty.txt", "")
        wait_for(lambda: scrape().issuperset(wanted))
        assert f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()


def test_on_result_gets_the_result_as_text_and_only_from_a_trusted_config(space):
    seen = space.root / "seen"
    script = "import json, os, sys; json.dump(dict(os.environ), open(sys.argv[1], 'w'))"
    space.configure(on_result=[sys.executable, "-c", script, str(seen)])
    space.drop("first.txt", letter("bills"))
    assert "on_result is ignored" in space.run("run", "--once").stderr
    assert not seen.exists()
    space.drop(name := "$(touch owned); a.txt", letter("bills"))
    space.run("run", "--once", "--config", space.root / "nbwatch.toml", cwd=space.root)
    result = json.loads(seen.read_text())
    assert [result[f"NBWATCH_{key}"] for key in ("FILE", "LABEL", "STATUS")] == [
        name,
        "bills",
        "sure",
    ]
    assert Path(result["NBWATCH_PATH"]).exists()
    assert not (space.root / "owned").exists()


@pytest.mark.parametrize(
    ("command", "problem"),
    [(["false"], "exit status 1"), (["sleep", "999"], "killed after"), (["/no/such"], "No such")],
)
def test_a_failing_on_result_harms_nothing(space, command, problem):
    space.configure(on_result=command, on_result_seconds=0.2 if "sleep" in command else 60)
    for name in "ab":
        space.drop(name, letter("bills"))
    log = space.run("run", "--once", "--config", space.root / "nbwatch.toml").stderr
    assert (log.count(problem), len(space.rows())) == (2, 2)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_on_result_runs_for_each_row_whatever_cuts_it_off(space, number):
    script = 'touch started; until [ -e go ]; do sleep 0.02; done; echo "$NBWATCH_FILE" >> seen'
    space.configure(on_result=["sh", "-c", script], on_result_seconds=LONG)
    config = "--config", space.root / "nbwatch.toml"
    with space.process(*config, cwd=space.root) as daemon:
        for name in "abc":
            space.drop(name, letter("bills"))
        wait_for(lambda: len(space.rows()) == 3 and (space.root / "started").exists())
        daemon.send_signal(number)
        wait_for(lambda: daemon.poll() is not None or "reloaded" in log_of(space))
    put(space.root / "go", "")
    space.run("run", "--once", *config, cwd=space.root)
    assert set((space.root / "seen").read_text().split()) == {"a", "b", "c"}


def test_on_result_also_runs_for_a_row_of_a_command_that_has_no_config(space):
    space.configure(on_result=["sh", "-c", 'echo "$NBWATCH_STATUS" >> seen'])
    once = "run", "--once", "--config", space.root / "nbwatch.toml"
    space.drop("a.txt", letter("garden"))
    space.run(*once, cwd=space.root)
    space.teach("garden")
    space.run("retry")
    space.run(*once, cwd=space.root)
    assert (space.root / "seen").read_text().split() == ["unsure", "sure"]


def test_a_module_dropped_in_the_workspace_is_never_imported(space):
    put(space.root / "pickle.py", "open('owned', 'w')")
    space.drop("a.txt", letter("bills"))
    command = [sys.executable, "-P", "-m", "nbwatch", "run", "--once"]
    subprocess.run(command, cwd=space.root, check=True, capture_output=True)
    assert len(space.rows()) == 1
    assert not (space.root / "owned").exists()


@pytest.mark.parametrize("whole_root", [False, True])
def test_it_carries_on_when_its_state_is_removed_or_replaced(space, whole_root):
    space.configure(action="copy")
    with space.process():
        if whole_root:
            space.root.rename(old := space.root.with_name("old"))
            shutil.copytree(old, new := space.root.with_name("new"))
            new.rename(space.root)
        else:
            space.state.rename(space.root / "removed")
        wait_for(lambda: space.status()["ready"])
        space.drop("a.txt", letter("bills"))
        wait_for(space.history)
    space.run("run", "--once")
    assert len(space.rows()) == 1


def test_it_outlives_the_reader_of_its_log(space):
    with space.process(stderr=subprocess.PIPE) as daemon:
        daemon.stderr.close()
        for count, name in enumerate("ab", 1):
            space.drop(name, letter("bills"))
            wait_for(lambda n=count: len(space.rows()) == n)
        daemon.terminate()
        assert daemon.wait() == 0


def test_status_notices_a_config_that_the_daemon_has_not_read(space):
    with space.process():
        assert space.status()["problems"] == []
        space.configure(min_confidence=0.5)
        assert "other settings" in space.run("status").stdout
