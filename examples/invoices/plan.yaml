# Reads a folder of supplier invoices, checks every figure against its document, and adds them up.
# To try it on your own: belay run examples/invoices/plan.yaml --input folder=PATH
name: invoices
inputs:
  folder: { type: string, default: examples/invoices/inbox }
steps:
  documents:
    read: "{{ inputs.folder }}/*.txt"

  invoices:
    each: documents
    key: item.path
    ask: >-
      This invoice was sent to us, Fernhill Studio. Give the supplier that sent it, the invoice number,
      the total to pay, the tax and the net amount before tax. Keep the cents.
    with: { invoice: item.text }
    output: { supplier: string, invoice_number: string, total: number, tax: number, net: number }
    examples:
      - with:
          invoice: |
            Buyer Fernhill Studio, seller Tallowmere Tools
            Acct. 2290-17 / order 4471 / inv. TT-310
            Drill 980.00; bits 58.15
            Goods 1,038.15; tax 83.05; balance 1,121.20
        output: { supplier: Tallowmere Tools, invoice_number: TT-310, total: 1121.2, tax: 83.05, net: 1038.15 }
      - with:
          invoice: |
            Reminder to Fernhill Studio: bill 5490 for $64.80 is settled, but 5518 is open.
            Deliveries cost $88.00, with $7.04 tax on top, so $95.04 in all.
            -- Quillon Couriers, accounts
        output: { supplier: Quillon Couriers, invoice_number: "5518", total: 95.04, tax: 7.04, net: 88 }
    gates:
      # Every value must be in the document. That shows it was not made up, not that it is the right one...
      - cite: item.text
      # ...so the values must also make sense together.
      - assert: round(output.net + output.tax - output.total, 2) == 0
        message: The total is the amount to pay, and net is the amount before tax.
      - assert: '!output.supplier.contains("Fernhill")'
        message: Fernhill Studio is the customer. The supplier is the other company.

  # Sums are computed, never asked of a model.
  totals:
    value:
      invoices: size(invoices)
      net: round(sum(invoices.map(i, i.net)), 2)
      tax: round(sum(invoices.map(i, i.tax)), 2)
      total: round(sum(invoices.map(i, i.total)), 2)
result: totals
