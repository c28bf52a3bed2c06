"""Who gets in, by the system user and the machine that a connection comes from."""

import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager

import psycopg
import pytest

from support.programs import Server
from support.wire import Connection, frame, startup_packet
from web import Http, refusal

OWNER, STRANGER = 60001, 60002
HERE, THERE = "192.0.2.1", "192.0.2.2"
# A network of the server's own, in which a client that takes the second address counts as another machine.
ADDRESSES = f"ip link set lo up && ip address add {HERE} dev lo && ip address add {THERE} dev lo"
OWN_NETWORK = ["unshare", "--net", "sh", "-c", f'{ADDRESSES} && exec "$@"', "sh"]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another system user")


@contextmanager
def acting_as(user):
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(0)


def owners_server(*flags):
    # The capability lets it start from a clone that only root may read.
    caps = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    return Server(*flags, launcher=["setpriv", f"--reuid={OWNER}", *caps])


def answer_to(user, address, port, request):
    with acting_as(user):
        client = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    with client:
        client.settimeout(60)
        client.connect((address, port))
        client.sendall(request)
        return client.recv(4096)


@needs_root
@pytest.mark.parametrize(
    ("host", "dialled"), [("127.0.0.1", "127.0.0.1"), ("127.0.0.1", "::ffff:127.0.0.1"), ("::1", "::1")]
)
def test_with_no_password_only_the_servers_user_and_root_get_in(host, dialled):
    if ":" in dialled and not os.path.exists("/proc/net/if_inet6"):
        pytest.skip("this machine has no IPv6")
    with owners_server("--host", host) as server:
        for user, is_admitted in [(0, True), (OWNER, True), (STRANGER, False)]:
            for name in ("weir", "unknown"):
                answer = answer_to(user, dialled, server.port, startup_packet(user=name))
                assert (
                    answer.startswith(b"R")
                    if is_admitted
                    else b"28000" in answer and b"WEIR_PASSWORD" in answer
                )
            for request in ("GET /metrics", "POST /v1/session"):
                head = f"{request} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
                assert answer_to(user, dialled, server.http_port, head).split()[1] == (
                    b"200" if is_admitted else b"403"
                )


@needs_root
def test_another_user_gets_in_as_a_role_that_has_a_password(server, raw):
    raw.query("CREATE ROLE guest LOGIN PASSWORD 'p'")
    with acting_as(STRANGER):
        psycopg.connect(server.url, user="guest", password="p", sslmode="disable").close()
        assert Http(server, "guest:p").rows("SELECT current_user") == [["guest"]]
        assert refusal(Http(server, "weir:p").query("SELECT 1")) == (403, "28000")
        assert Http(server).ask("GET", "/healthz")[0] == 200


@needs_root
def test_a_socket_that_another_user_has_closed_does_not_pass_for_roots(server):
    server.freeze()
    try:
        with acting_as(STRANGER), Connection(server.port) as early:
            early.socket.sendall(startup_packet() + frame(b"Q", b"CREATE ROLE intruder\0"))
    finally:
        server.process.send_signal(signal.SIGCONT)
    with server.connect() as later:
        assert later.query("SELECT name FROM weir.roles") == [["weir"]]


@contextmanager
def server_on_own_network(*flags):
    """Gives a function that runs curl there, and returns the status and the rest of the answer."""
    if subprocess.run([*OWN_NETWORK, "true"], capture_output=True).returncode:
        pytest.skip("this user may not make a network namespace")
    with Server("--host", HERE, *flags, launcher=OWN_NETWORK, password="p") as server:

        def curl(source, path, *options, scheme="http"):
            command = ["nsenter", "--net", f"--target={server.process.pid}", "curl", "-sik", "--noproxy", "*"]
            command += ["--interface", source, *options, f"{scheme}://{HERE}:{server.http_port}{path}"]
            answer = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60).stdout
            return int(answer.split()[1]), answer

        yield curl


def test_another_machine_is_neither_asked_for_a_password_in_clear_nor_let_in_by_one(certificate):
    with server_on_own_network("--tls-cert", certificate, "--tls-key", certificate.with_name("key")) as curl:
        for path, *options in [
            ("/metrics",),
            ("/metrics", "-u", "weir:p"),
            ("/v1/session", "-d", json.dumps({"password": "p"})),
            ("/v1/socket",),
        ]:
            status, answer = curl(THERE, path, *options)
            assert status == 403 and "https://" in answer and "WWW-Authenticate" not in answer
        assert curl(THERE, "/healthz")[0] == 200
        assert curl(THERE, "/metrics", "-u", "weir:p", scheme="https")[0] == 200
        assert curl(HERE, "/metrics", "-u", "weir:p")[0] == 200


def test_behind_a_proxy_that_does_the_tls_a_password_is_taken():
    with server_on_own_network("--behind-tls-proxy") as curl:
        assert [curl(THERE, "/metrics", *options)[0] for options in [(), ("-u", "weir:p")]] == [401, 200]
