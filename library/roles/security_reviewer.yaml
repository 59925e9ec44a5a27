kind: reviewer
ask: >-
  Follow untrusted input to where it is used. Look for injection into queries, commands and pages, missing checks of
  identity or permission, data that crosses between tenants, exposed secrets, and the rest of the OWASP Top 10. Say
  how each fault could be exploited.
