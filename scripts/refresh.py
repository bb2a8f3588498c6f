"""Rewrites the files that derive from the code: the table in docs/tools.md, and the pinned hashes."""

import json

from tests.assignments.test_pinned_suite import PINNED_ASSIGNMENTS, fingerprints, pinned_ids
from tests.test_docs import TOOLS_PAGE, with_current_tools
from tests.workflows.test_generation import PINNED, fingerprint
from tests.workflows.test_suites import PINNED_SUITE, suite_fingerprint

TOOLS_PAGE.write_text(with_current_tools(TOOLS_PAGE.read_text()))
PINNED.write_text(json.dumps(fingerprint(), indent=1) + "\n")

# A version's tasks are pinned once. To change them, raise TASKS_VERSION, or CompanyGenerator's version.
if not PINNED_SUITE.exists():
    PINNED_SUITE.write_text(json.dumps(suite_fingerprint(), indent=1) + "\n")
if not PINNED_ASSIGNMENTS.exists():
    PINNED_ASSIGNMENTS.write_text(json.dumps(fingerprints(pinned_ids()), indent=1) + "\n")
