"""`flagfall doctor`, as the tests read it."""

import json

from support.programs import flagfall

# The steward's rounds are 20 s long.
QUICK_STEWARD = {"STEWARD_ROUND_MS": 1000}


def examine(folder):
    """The findings by code. The exit status must agree with them."""
    result = flagfall("doctor", "--dir", folder, "--json", check=False)
    assert result.stdout, result.stderr
    findings = json.loads(result.stdout)["findings"]
    assert result.returncode == any(finding["severity"] == "problem" for finding in findings)
    assert all(finding["advice"] for finding in findings if finding["severity"] != "ok")
    return {finding["code"]: finding for finding in findings}
