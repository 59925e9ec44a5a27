# Takes the same fields from each of many documents. A value that is not in its document is refused.
#
# As written, it reads the invoices in extract-sample/. For your own documents, set `files`, and edit `ask`, `output`,
# `examples` and the `assert`. Then:
#   belay run extract.yaml --limit 5            # try a few first
#   belay run extract.yaml --reuse last         # do the rest
#   belay export last rows --out rows.csv       # a row for each document, with its source, status and reason
#   belay retry last --plan extract.yaml        # after an edit: asks again only for the rows that were set aside
name: extract
inputs:
  files: { type: string, default: extract-sample/*.txt }
budget: { usd: 2, hours: 12 }
steps:
  documents:
    read: "{{ inputs.files }}"
  rows:
    each: documents
    key: item.path
    tolerate: true # a document that fails is set aside with the reason, and the rest go on
    ask: Copy from this invoice who issued it, its number, the amount before tax, the tax, and the total with tax.
    with: { document: item.text }
    output: { supplier: string, number: string, net: number, tax: number, total: number } # "number?" may be absent
    examples: # put in them the traps that your documents have
      - with:
          document: "To: Alder Dental, your order 5521\nFrom: Quill & Rule Ltd\nInvoice QR-0388\nPaper 90.00\nToner 150.00\nSubtotal 240.00\nVAT 20% 48.00\nTotal 288.00"
        output: { supplier: Quill & Rule Ltd, number: QR-0388, net: 240, tax: 48, total: 288 }
      - with:
          document: "Tamar Glazing bills Ostrom Cafe $1,365.00 for a new window: $1,300.00 and $65.00 sales tax. Quote Q-71 is now invoice 20417."
        output: { supplier: Tamar Glazing, number: "20417", net: 1300, tax: 65, total: 1365 }
    attempts: 1 # a small model repeats its mistakes; `escalate: [WORKER]` hands them to a stronger one
    gates:
      - cite: document # shows that each value is in the document, not that it is the right one...
      - assert: output.net + output.tax == output.total # ...so tie values together where you can
        message: The amount before tax and the tax must add up to the total.
result:
  accepted: size(rows.filter(row, row != null))
  set_aside: size(rows.filter(row, row == null))
