description: For a fault that lies between parts, at a boundary or in a contract.
role: architect
forbidden: [Blaming one part before checking its interfaces, Descending to single instructions]
