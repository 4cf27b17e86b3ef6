"""What a user of the running server is promised: the docs' examples, and no 5xx whatever is sent."""

import re
import subprocess
import sys

from servers import CHECKOUT, COMMAND, Server, connect, serving


def test_the_docs_examples_run_and_schemathesis_finds_no_server_error(root, database, tmp_path):
    blocks = dict(re.findall(r"```(sh|python)\n(.*?)```", (CHECKOUT / "docs" / "api.md").read_text(), re.DOTALL)[:2])
    with Server(f"--data={root}", f"--database={database}", "--no-page", XDG_DATA_HOME=str(tmp_path)) as server:
        for language, runner in (("sh", "sh"), ("python", sys.executable)):
            script = blocks[language].replace("http://localhost:8000", server.url)
            assert "I should" in subprocess.check_output([runner, "-c", script], text=True)
        checks = ["--checks=not_a_server_error,response_schema_conformance", "--max-examples=40", "--seed=1"]
        fuzz = [COMMAND.with_name("schemathesis"), "run", f"{server.url}/openapi.json", *checks]
        subprocess.run(fuzz, cwd=tmp_path, check=True)


def test_make_run_serves_the_page(tmp_path):
    with (
        serving("make", "run", f"ARGS=--port 0 --database sqlite:///{tmp_path}/runs.db") as url,
        connect(url) as client,
    ):
        assert "EvolveNav" in client.get("/").text
