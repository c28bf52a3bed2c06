"""A network between the browser and the server that breaks just as a chosen answer passes."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


@contextmanager
def link_that_loses(answer, port):
    """Gives its origin. It closes a connection in place of passing on bytes that hold `answer`."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)) as server:
                other = {self.request: server, server: self.request}
                while True:
                    sender = select.select(list(other), [], [])[0][0]
                    data = sender.recv(1 << 16)
                    if not data or (sender is server and answer in data):
                        return
                    other[sender].sendall(data)

    class Link(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 32

    with Link(("127.0.0.1", 0), Relay) as link:
        threading.Thread(target=link.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{link.server_address[1]}"
        finally:
            link.shutdown()
