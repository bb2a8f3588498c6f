"""What version 1 of the tasks is made of. These lists never change, whatever is added beside them."""

WORKFLOW_NAMES = (
    "contact-onboarding",
    "stage-correction",
    "bounded-quote",
    "quote-replacement",
    "unsigned-contract",
    "document-link",
    "lead-intake",
    "contact-change",
    "renewal-clone",
    "duplicate-cleanup",
    "territory-handover",
    "pipeline-review",
)
"""The workflows of version 1, in the order of the suites."""

TIERS = ("standard", "hard")

TABLES = (
    "employees",
    "files",
    "clients",
    "contacts",
    "opportunities",
    "prices",
    "policies",
    "approvals",
    "quotes",
    "contracts",
    "documents",
    "attachments",
    "notes",
    "requests",
    "replies",
    "permissions",
    "companies",
    "exchange_rates",
    "quote_prefixes",
)
"""The tables that every task starts with, even where they are empty. It has a later table only if it uses it."""

CORE_TOOLS = (
    "hubbench.context.get",
    "desk.requests.search",
    "desk.requests.get",
    "desk.policies.get",
    "desk.approvals.get",
    "desk.permissions.list",
    "desk.prices.list",
    "vault.files.get",
    "arccrm.clients.search",
    "arccrm.clients.get",
    "arccrm.contacts.search",
    "arccrm.contacts.get",
    "arccrm.contacts.create",
    "arccrm.opportunities.search",
    "arccrm.opportunities.get",
    "arccrm.opportunities.update",
    "arccrm.quotes.search",
    "arccrm.quotes.get",
    "arccrm.quotes.create",
    "arccrm.quotes.cancel",
    "arccrm.quotes.compare",
    "arccrm.contracts.search",
    "arccrm.contracts.get",
    "arccrm.contracts.create",
    "arccrm.documents.search",
    "arccrm.documents.get",
    "arccrm.documents.attach",
    "arccrm.attachments.search",
    "arccrm.attachments.get",
    "arccrm.notes.search",
    "arccrm.notes.get",
    "arccrm.notes.create",
)
"""The tools that every task offers. It offers another tool only if its workflow or its tier asks for it."""
