/** The page as one document, which may run its own script and style and load nothing else. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { libraryPath } from "../base/library.js";

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect x="4" y="1.5" width="8" height="13" rx="4" fill="none" stroke="#2f6fed" stroke-width="2.4" transform="rotate(25 8 8)"/></svg>`;

const built = (file: string): string => readFileSync(libraryPath("../dist/viewer", file), "utf8");
const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** With `answers`, by address, it is a report: it shows those, and may not connect to anything. */
export function renderPage(answers?: Record<string, unknown>): string {
  const [script, style] = [built("page.js"), built("page.css")];
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    `connect-src ${answers ? "'none'" : "'self'"}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  const data = answers && JSON.stringify(answers).replaceAll("<", "\\u003c");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Belay</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${style}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
${data ? `<script type="application/json" id="answers">${data}</script>` : ""}
<script>${script}</script>
</body>
</html>
`;
}
