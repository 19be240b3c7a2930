"""Usage: cut_scripts.py RUNNER [STRIDE [START]]

Cuts the test scripts short at each token, or at each STRIDE-th, and asks the language server for completion, hover
and signature help there. No request may fail, and the server must end cleanly. It is meant for a sanitized build.
"""
import json
import pathlib
import re
import subprocess
import sys
import tempfile


def cuts():
    for path in sorted((pathlib.Path(__file__).parent.parent / "scripts").rglob("*")):
        if path.suffix in (".d", ".seq"):
            text = path.read_text("utf-8", "replace")
            for token in re.finditer(r"(?://|#).*|\w+|\S", text):
                yield path, text[:token.end()]


def send(server, method, params, **more):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()


def ask(server, method, params):
    send(server, method, params, id=1)
    while True:
        header = server.stdout.readline()
        if not header:
            return {"error": "the server has ended"}
        message = json.loads(server.stdout.read(int(header.split()[1]) + 2))
        if "id" in message:
            return message


def main(runner, stride="1", start="0"):
    server = subprocess.Popen([runner, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    ask(server, "initialize", {})
    count = 0
    with tempfile.TemporaryDirectory() as folder:
        for number, (path, text) in enumerate(cuts()):
            if number % int(stride) != int(start):
                continue
            document = {"uri": (pathlib.Path(folder) / path.name).as_uri()}
            send(server, "textDocument/didOpen", {"textDocument": {**document, "text": text}})
            place = {"textDocument": document, "position": {"line": len(text), "character": 0}}
            for method in ("completion", "hover", "signatureHelp"):
                answer = ask(server, f"textDocument/{method}", place)
                assert "result" in answer, f"{method} in {path} after {text[-60:]!r}: {answer}"
            send(server, "textDocument/didClose", {"textDocument": document})
            count += 1
    ask(server, "shutdown", None)
    send(server, "exit", None)
    assert server.wait() == 0 and count > 0
    print(f"{count} cuts")


main(*sys.argv[1:])
