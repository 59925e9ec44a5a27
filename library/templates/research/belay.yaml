# The MCP servers that plans may use. Put your own here, such as a web or document search, and name its tools in
# research.yaml. The `mcpServers` JSON from another program's settings can be pasted as it is.
mcp:
  notes: { command: node, args: [research-sample/server.mjs] }
