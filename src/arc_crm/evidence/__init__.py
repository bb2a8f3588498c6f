"""Evidence files: a document model, and its renderers to PDF, XLSX and EML."""
