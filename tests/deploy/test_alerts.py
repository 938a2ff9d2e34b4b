import re

import yaml

from tests.deploy.programs import DEPLOY, ROOT, run

FOLDER = DEPLOY / "prometheus"
RULES = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"][0]["rules"]


def test_promtool_accepts_the_configuration_and_its_rules():
    run("promtool", "check", "config", "--syntax-only", FOLDER / "prometheus.yml")  # its token is a secret
    assert f"{len(RULES)} rules found" in run("promtool", "check", "rules", FOLDER / "alerts.yml")


def test_alerts_fire_when_they_should_and_only_then():
    run("promtool", "test", "rules", FOLDER / "alerts.test.yml")


def test_every_alert_has_a_case_in_which_it_fires():
    cases = yaml.safe_load((FOLDER / "alerts.test.yml").read_text())["tests"]
    checks = [check for case in cases for check in case.get("alert_rule_test", [])]
    assert {check["alertname"] for check in checks if check["exp_alerts"]} == {
        rule["alert"] for rule in RULES
    }


def test_every_alert_links_to_its_own_runbook_entry():
    for rule in RULES:
        page, anchor = rule["annotations"]["runbook_url"].split("#")
        assert anchor == rule["alert"].lower()
        assert re.search(rf"^#+ {rule['alert']}$", (ROOT / page).read_text(), re.MULTILINE)
