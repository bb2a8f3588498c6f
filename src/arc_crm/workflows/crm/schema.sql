-- The first column of each table is its key. Dates are ISO text. Money is integer minor units.
-- A column whose name starts with an underscore holds folded text, and no tool shows it.

CREATE TABLE employees (
    employee_id TEXT PRIMARY KEY, name TEXT NOT NULL, email TEXT NOT NULL, role TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE files (
    asset_id TEXT PRIMARY KEY, file_name TEXT NOT NULL, title TEXT NOT NULL, media_type TEXT NOT NULL,
    issued_on TEXT NOT NULL,
    carries TEXT NOT NULL,  -- which fields of which records the text shows
    content TEXT NOT NULL
) STRICT;

CREATE TABLE clients (
    client_id TEXT PRIMARY KEY, name TEXT NOT NULL, former_name TEXT, domain TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('active', 'inactive')),
    territory TEXT NOT NULL, city TEXT NOT NULL, industry TEXT NOT NULL,
    owner_id TEXT NOT NULL REFERENCES employees,
    billing_email TEXT, billing_address TEXT,
    revision INTEGER NOT NULL CHECK (revision > 0),
    _search TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE contacts (
    contact_id TEXT PRIMARY KEY, client_id TEXT NOT NULL REFERENCES clients,
    first_name TEXT NOT NULL, last_name TEXT NOT NULL, email TEXT NOT NULL, title TEXT, phone TEXT,
    revision INTEGER NOT NULL CHECK (revision > 0),
    _search TEXT NOT NULL, _email TEXT NOT NULL UNIQUE
) STRICT, WITHOUT ROWID;

CREATE TABLE opportunities (
    opportunity_id TEXT PRIMARY KEY, client_id TEXT NOT NULL REFERENCES clients, name TEXT NOT NULL,
    stage TEXT NOT NULL CHECK (stage IN
        ('qualification', 'discovery', 'proposal', 'negotiation', 'commit', 'closed_won', 'closed_lost')),
    probability INTEGER NOT NULL CHECK (probability BETWEEN 0 AND 100),
    amount_minor INTEGER NOT NULL CHECK (amount_minor >= 0), currency TEXT NOT NULL, close_date TEXT NOT NULL,
    owner_id TEXT NOT NULL REFERENCES employees, cloned_from TEXT REFERENCES opportunities, deleted_on TEXT,
    revision INTEGER NOT NULL CHECK (revision > 0),
    _search TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE prices (
    price_id TEXT PRIMARY KEY, sku TEXT NOT NULL, product TEXT NOT NULL, currency TEXT NOT NULL,
    unit_price_minor INTEGER NOT NULL CHECK (unit_price_minor > 0),
    valid_from TEXT NOT NULL, valid_until TEXT NOT NULL, asset_id TEXT REFERENCES files,
    UNIQUE (currency, sku, valid_from)
) STRICT, WITHOUT ROWID;

CREATE TABLE policies (
    policy_id TEXT PRIMARY KEY, topic TEXT NOT NULL, title TEXT NOT NULL,
    valid_from TEXT NOT NULL, valid_until TEXT, asset_id TEXT REFERENCES files,
    rules TEXT NOT NULL,  -- the figures that the tools enforce
    text TEXT NOT NULL
) STRICT;

CREATE TABLE approvals (
    approval_id TEXT PRIMARY KEY, opportunity_id TEXT NOT NULL REFERENCES opportunities, approver TEXT NOT NULL,
    max_discount_bps INTEGER NOT NULL CHECK (max_discount_bps BETWEEN 0 AND 10000),
    valid_from TEXT NOT NULL, valid_until TEXT NOT NULL, reason TEXT NOT NULL, asset_id TEXT REFERENCES files
) STRICT, WITHOUT ROWID;
CREATE INDEX approvals_by_deal ON approvals (opportunity_id);

CREATE TABLE quotes (
    quote_id TEXT PRIMARY KEY, client_id TEXT NOT NULL REFERENCES clients,
    opportunity_id TEXT NOT NULL REFERENCES opportunities,
    status TEXT NOT NULL CHECK (status IN ('draft', 'sent', 'approved', 'signed', 'cancelled', 'expired')),
    lines TEXT NOT NULL, currency TEXT NOT NULL,
    discount_bps INTEGER NOT NULL CHECK (discount_bps BETWEEN 0 AND 10000), approval_id TEXT REFERENCES approvals,
    amount_minor INTEGER NOT NULL CHECK (amount_minor >= 0), valid_until TEXT NOT NULL,
    predecessor_id TEXT REFERENCES quotes, number_prefix TEXT,
    created_on TEXT NOT NULL, created_by TEXT NOT NULL REFERENCES employees, deleted_on TEXT,
    version INTEGER NOT NULL CHECK (version > 0),
    _search TEXT NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX quotes_by_deal ON quotes (opportunity_id);
CREATE UNIQUE INDEX one_open_quote ON quotes (opportunity_id) WHERE status IN ('draft', 'sent') AND deleted_on IS NULL;

CREATE TABLE contracts (
    contract_id TEXT PRIMARY KEY, client_id TEXT NOT NULL REFERENCES clients,
    opportunity_id TEXT NOT NULL REFERENCES opportunities, quote_id TEXT NOT NULL REFERENCES quotes,
    value_minor INTEGER NOT NULL CHECK (value_minor >= 0), currency TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('draft', 'signed')), signed_on TEXT, asset_id TEXT REFERENCES files,
    created_on TEXT NOT NULL, created_by TEXT NOT NULL REFERENCES employees,
    _search TEXT NOT NULL,
    CHECK ((status = 'signed') = (signed_on IS NOT NULL))
) STRICT, WITHOUT ROWID;

CREATE TABLE documents (
    document_id TEXT PRIMARY KEY, client_id TEXT NOT NULL REFERENCES clients, title TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('draft', 'approved', 'superseded')), issued_on TEXT NOT NULL,
    document_url TEXT NOT NULL UNIQUE, file_name TEXT NOT NULL, asset_id TEXT REFERENCES files,
    _search TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE attachments (
    attachment_id TEXT PRIMARY KEY, document_id TEXT NOT NULL REFERENCES documents, document_url TEXT NOT NULL,
    entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, file_name TEXT NOT NULL,
    created_on TEXT NOT NULL, created_by TEXT NOT NULL REFERENCES employees,
    _search TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE notes (
    note_id TEXT PRIMARY KEY, entity_type TEXT NOT NULL, entity_id TEXT NOT NULL, content TEXT NOT NULL,
    reference_ids TEXT NOT NULL, evidence_ids TEXT NOT NULL,
    created_on TEXT NOT NULL, created_by TEXT NOT NULL REFERENCES employees,
    _search TEXT NOT NULL
) STRICT;

CREATE TABLE requests (
    request_id TEXT PRIMARY KEY, thread_id TEXT NOT NULL, sent_at TEXT NOT NULL,
    sender TEXT NOT NULL, sender_email TEXT NOT NULL, sender_role TEXT NOT NULL,
    subject TEXT NOT NULL, asset_id TEXT REFERENCES files, body TEXT NOT NULL,
    _search TEXT NOT NULL
) STRICT;
CREATE INDEX requests_by_thread ON requests (thread_id);

CREATE TABLE replies (  -- what the requester says when asked
    reply_id TEXT PRIMARY KEY, topic TEXT NOT NULL UNIQUE, sender TEXT NOT NULL, body TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE permissions (
    permission_id TEXT PRIMARY KEY, employee_id TEXT NOT NULL REFERENCES employees, action TEXT NOT NULL,
    territory TEXT NOT NULL,  -- or 'all'
    valid_from TEXT NOT NULL, valid_until TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE companies (
    company_id TEXT PRIMARY KEY, name TEXT NOT NULL, domain TEXT NOT NULL,
    relationship TEXT NOT NULL CHECK (relationship IN ('partner', 'vendor', 'competitor')),
    _search TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE exchange_rates (
    rate_id TEXT PRIMARY KEY, from_currency TEXT NOT NULL, to_currency TEXT NOT NULL,
    rate TEXT NOT NULL,  -- a decimal, in major units
    valid_from TEXT NOT NULL, valid_until TEXT NOT NULL, asset_id TEXT REFERENCES files
) STRICT, WITHOUT ROWID;

CREATE TABLE quote_prefixes (
    prefix_id TEXT PRIMARY KEY, prefix TEXT NOT NULL, purpose TEXT NOT NULL, territory TEXT NOT NULL,
    valid_from TEXT NOT NULL, valid_until TEXT NOT NULL
) STRICT, WITHOUT ROWID;
