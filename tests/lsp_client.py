"""An editor's side of LSP, against a real server."""

from harness import SERVER, Server


def position(line, character):
    return {"line": line, "character": character}


class EditorClient(Server):
    def __init__(self, team, flags=("--editor",), capabilities=None, env=None, cwd=None, **options):
        super().__init__(team.spawn([SERVER, *flags], stderr=None, env=env, cwd=cwd))
        given = {"processId": None, "capabilities": capabilities or {}, "initializationOptions": options}
        self.initialized = self.request("initialize", given)["result"]
        self.write({"method": "initialized", "params": {}})

    def open(self, path, text=None):
        self.uri, self.version = path.as_uri(), 1
        document = {"uri": self.uri, "languageId": "yaml", "version": 1, "text": text or path.read_text()}
        self.write({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        return self

    def type(self, text, start=None, end=None):
        """Put text between two places, or with none in place of the whole."""
        self.version += 1
        change = {"range": {"start": position(*start), "end": position(*(end or start))}} if start else {}
        document = {"uri": self.uri, "version": self.version}
        params = {"textDocument": document, "contentChanges": [{"text": text, **change}]}
        self.write({"method": "textDocument/didChange", "params": params})
        return self

    def diagnostics(self):
        """The next ones that are published for the newest version."""
        while True:
            published = self.notification("textDocument/publishDiagnostics")
            if (published["uri"], published["version"]) == (self.uri, self.version):
                return published["diagnostics"]

    def feature(self, name, line=None, character=0, **params):
        if line is not None:
            params["position"] = position(line, character)
        response = self.request(f"textDocument/{name}", {"textDocument": {"uri": self.uri}, **params})
        assert "result" in response, response
        return response["result"]

    def lines(self, first, last):
        return {"start": position(first, 0), "end": position(last, 0)}

    def shown(self):
        return self.notification("window/showMessage")["message"]
