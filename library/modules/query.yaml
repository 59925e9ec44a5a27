description: Looks something up. Give it tools, or the material to search.
ask: Look up what is asked, and name the source of each finding.
output: { results: [{ source: string, finding: string }] }
mind: query
