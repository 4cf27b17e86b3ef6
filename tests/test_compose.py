"""What can be checked of compose.yaml without a Docker engine."""

import shlex

import pytest
import yaml
from typer.main import get_command

from evolvenav.main import app
from servers import CHECKOUT

SERVICES = yaml.safe_load((CHECKOUT / "compose.yaml").read_text())["services"]


@pytest.mark.parametrize("name", ["backend", "frontend"])
def test_a_services_command_is_understood_and_listens_where_it_is_published_and_checked(name, monkeypatch):
    service = SERVICES[name]
    for variable, value in service.get("environment", {}).items():
        monkeypatch.setenv(variable, value)
    verb, *arguments = shlex.split(service["command"])
    options = get_command(app).commands[verb].make_context(verb, arguments).params
    assert service["ports"] == [f"127.0.0.1:{options['port']}:{options['port']}"]
    assert f":{options['port']}" in service["healthcheck"]["test"][-1]
    assert options["allow_host"]
    assert options.get("database") == service.get("environment", {}).get("EVOLVENAV_DATABASE")


def test_the_database_has_no_password_and_so_no_network():
    assert SERVICES["database"]["network_mode"] == "none"
