"""A client of the server's HTTP routes."""

import base64
import http.client
import json

LINES, ARRAY, CSV = "application/x-ndjson", "application/json", "text/csv"


class Http:
    """One connection, which opens again if the server has closed it."""

    def __init__(self, server, login=None, tls=None):
        kind = http.client.HTTPSConnection if tls else http.client.HTTPConnection
        self.connection = kind(
            "localhost" if tls else "127.0.0.1",
            server.http_port,
            timeout=60,
            **({"context": tls} if tls else {}),
        )
        self.headers = (
            {"Authorization": "Basic " + base64.b64encode(login.encode()).decode()} if login else {}
        )

    def open(self, method, path, body=None, **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        self.connection.request(
            method, path, body.encode() if isinstance(body, str) else body, self.headers | named
        )
        return self.connection.getresponse()

    def ask(self, method, path, body=None, **headers):
        response = self.open(method, path, body, **headers)
        text = response.read().decode()
        return response.status, json.loads(text) if response.getheader("Content-Type") == ARRAY else text

    def query(self, sql, *params):
        return self.ask("POST", "/v1/query", json.dumps({"sql": sql, "params": params}))

    def rows(self, sql, *params):
        status, answer = self.query(sql, *params)
        assert status == 200, answer
        return answer["rows"]

    def post(self, name, kind, body):
        return self.ask("POST", f"/v1/streams/{name}", body, Content_Type=kind)


def refusal(answer):
    status, body = answer
    return status, body["error"]["code"]
